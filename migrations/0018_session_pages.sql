-- +goose Up

-- The id orders the sessions of one millisecond, so that a page of them can end anywhere.
DROP INDEX sessions_by_caller;
CREATE INDEX sessions_by_caller ON sessions (caller, created, id);
