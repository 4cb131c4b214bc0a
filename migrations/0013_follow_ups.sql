-- +goose Up

-- The session that a follow-up named, or ''.
ALTER TABLE sessions ADD COLUMN after_id TEXT NOT NULL DEFAULT '';
-- The session whose results it works on: the one named or, if that was declined, the one before.
ALTER TABLE sessions ADD COLUMN earlier_id TEXT NOT NULL DEFAULT '';
-- The latest session of its chain that was supplied with a text, or ''.
ALTER TABLE sessions ADD COLUMN document_id TEXT NOT NULL DEFAULT '';
