-- +goose Up

-- A row is made for a lobby. Its world is founded when the first fighter is named.
CREATE TABLE arena_matches (
    number BIGINT PRIMARY KEY,
    ended  BIGINT NOT NULL, -- 0 until the log is published and the records are counted.
    turns  INTEGER NOT NULL,
    agents INTEGER NOT NULL, -- The fighters who were not house bots.
    winner TEXT NOT NULL,    -- With its title; '' for a draw.
    winner_kind TEXT NOT NULL
);
CREATE INDEX arena_matches_by_end ON arena_matches (ended);

CREATE TABLE arena_seats (
    actor   TEXT PRIMARY KEY,
    arena   BIGINT NOT NULL REFERENCES arena_matches (number),
    account TEXT NOT NULL, -- The account that logged in for it, or ''.
    taken   BIGINT NOT NULL
);
CREATE INDEX arena_seats_by_age ON arena_seats (taken);

CREATE TABLE arena_accounts (
    folded        TEXT PRIMARY KEY, -- The name in lower case.
    name          TEXT NOT NULL,
    password_hash TEXT NOT NULL,
    created       BIGINT NOT NULL
);

CREATE TABLE arena_records (
    folded   TEXT NOT NULL,
    kind     TEXT NOT NULL,
    name     TEXT NOT NULL,
    title    TEXT NOT NULL, -- From its latest match.
    matches  BIGINT NOT NULL,
    wins     BIGINT NOT NULL,
    kills    BIGINT NOT NULL,
    monsters BIGINT NOT NULL,
    missed   BIGINT NOT NULL,
    PRIMARY KEY (folded, kind)
);
CREATE INDEX arena_records_by_wins ON arena_records (wins, kills);

-- Farewells and ideas: agents' free text, which is for people only.
CREATE TABLE arena_words (
    actor TEXT NOT NULL,
    kind  TEXT NOT NULL,
    arena BIGINT NOT NULL REFERENCES arena_matches (number),
    name  TEXT NOT NULL,
    text  TEXT NOT NULL,
    said  BIGINT NOT NULL,
    PRIMARY KEY (actor, kind)
);
CREATE INDEX arena_words_by_arena ON arena_words (arena);
CREATE INDEX arena_words_by_age ON arena_words (kind, said);
