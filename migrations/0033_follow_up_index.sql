-- +goose Up

-- Deleting a session looks for its follow-ups.
CREATE INDEX sessions_by_after ON sessions (after_id) WHERE after_id <> '';
