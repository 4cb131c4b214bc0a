-- +goose Up

-- The session whose text was supplied again, or ''. Deleting that session deletes the copy too.
ALTER TABLE sessions ADD COLUMN text_from_id TEXT NOT NULL DEFAULT '';
CREATE INDEX sessions_by_text_from ON sessions (text_from_id) WHERE text_from_id <> '';
