-- +goose Up

-- Set for a session that had work left in a backup, and so may have been paid for since. It never goes on.
ALTER TABLE sessions ADD COLUMN restored BOOLEAN NOT NULL DEFAULT FALSE;
