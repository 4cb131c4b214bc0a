-- +goose Up

-- The declined sessions that may be trimmed or deleted. They cost their callers nothing, so what they store is bounded.
CREATE TABLE declined_sessions (
    session_id TEXT PRIMARY KEY REFERENCES sessions (id),
    caller     TEXT NOT NULL,
    finished   BIGINT NOT NULL,
    long_text  BIGINT NOT NULL -- The bytes of its supplied text while that is long and still stored, or 0.
);
CREATE INDEX declined_by_caller ON declined_sessions (caller, finished);
CREATE INDEX declined_with_long_text ON declined_sessions (finished) WHERE long_text > 0;

-- What a receipt needs of a supplied text that is no longer stored.
ALTER TABLE sessions ADD COLUMN dropped_sha256 TEXT NOT NULL DEFAULT '';
ALTER TABLE sessions ADD COLUMN dropped_bytes BIGINT NOT NULL DEFAULT 0;

-- For what a worker that hires others has lately lost on jobs that were not paid for.
CREATE INDEX sub_hires_by_wallet ON purchases (wallet, created) WHERE parent_claim <> '';
