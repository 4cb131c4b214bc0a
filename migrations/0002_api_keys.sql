-- +goose Up

CREATE TABLE api_keys (
    id        TEXT PRIMARY KEY,
    hash      TEXT NOT NULL UNIQUE, -- SHA-256 of the key, which is random and so needs no salt.
    name      TEXT NOT NULL,
    per_query BIGINT NOT NULL,
    per_day   BIGINT NOT NULL,
    created   BIGINT NOT NULL,
    revoked   BOOLEAN NOT NULL
);
