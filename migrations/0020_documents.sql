-- +goose Up

-- The files that a query came with, as JSON: each one's name, digest and place in the session's text.
ALTER TABLE sessions ADD COLUMN documents TEXT;
