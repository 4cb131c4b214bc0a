-- +goose Up

-- The example requests in an endpoint's latest 402, as a JSON array; '' if it had none.
ALTER TABLE input_schemas ADD COLUMN example_requests TEXT NOT NULL DEFAULT '';
