-- +goose Up

-- These tables stay empty unless several nodes share the database.

-- The processes that may write. One whose row is gone never writes again.
CREATE TABLE nodes (
    id     TEXT PRIMARY KEY, -- New at each start.
    url    TEXT NOT NULL,    -- Where the others reach it; '' until it says.
    beats  BIGINT NOT NULL,
    writes BIGINT NOT NULL   -- Its commits so far, which tells it whether one that got no answer landed.
);

CREATE TABLE locks (
    name TEXT PRIMARY KEY,
    node TEXT NOT NULL REFERENCES nodes (id) ON DELETE CASCADE
);

-- What all nodes must agree on: the network, the registry, the listings and the keys' addresses.
CREATE TABLE agreements (
    name  TEXT PRIMARY KEY,
    value TEXT NOT NULL
);
