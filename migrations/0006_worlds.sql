-- +goose Up

CREATE TABLE worlds (
    name       TEXT PRIMARY KEY,
    rules      TEXT NOT NULL,
    sealed     BOOLEAN NOT NULL, -- Its log holds secrets of play, and is not public yet.
    checkpoint TEXT NOT NULL,    -- With snapshot, a cache of what the events give.
    snapshot   TEXT NOT NULL,
    created    BIGINT NOT NULL
);
CREATE INDEX worlds_by_rules ON worlds (rules, sealed, created);

-- The key is also the fence between nodes: of two that write the same position, one fails.
CREATE TABLE world_events (
    world    TEXT NOT NULL REFERENCES worlds (name),
    position BIGINT NOT NULL,
    event    TEXT NOT NULL, -- The exact bytes that are hashed.
    hash     TEXT NOT NULL,
    PRIMARY KEY (world, position)
);

-- Players who hold a token, and whose key the node derives from the handle.
CREATE TABLE world_players (
    realm      TEXT NOT NULL,
    actor      TEXT NOT NULL,
    handle     TEXT NOT NULL,
    token_hash TEXT NOT NULL UNIQUE,
    created    BIGINT NOT NULL,
    PRIMARY KEY (realm, actor)
);
