-- +goose Up

-- The files that were taken out of the reply, as JSON. The session holds their bytes.
ALTER TABLE purchases ADD COLUMN files TEXT;
-- What a receipt needs of an output that is no longer stored.
ALTER TABLE purchases ADD COLUMN dropped_sha256 TEXT NOT NULL DEFAULT '';
ALTER TABLE purchases ADD COLUMN dropped_bytes BIGINT NOT NULL DEFAULT 0;

-- When its documents and results are to be deleted, or 0 for never, and when they were.
ALTER TABLE sessions ADD COLUMN expires BIGINT NOT NULL DEFAULT 0;
ALTER TABLE sessions ADD COLUMN deleted BIGINT NOT NULL DEFAULT 0;
CREATE INDEX sessions_expiring ON sessions (expires) WHERE expires > 0;
