-- +goose Up

-- The table that a session works on, as it was read.
CREATE TABLE table_rows (
    session_id TEXT NOT NULL REFERENCES sessions (id),
    number     INTEGER NOT NULL,   -- From 1.
    cells      TEXT NOT NULL,      -- JSON.
    PRIMARY KEY (session_id, number)
);

-- One row's job, in a step that has one for each. Its purchases have the job key SESSION/STEP/NUMBER.
CREATE TABLE step_rows (
    session_id TEXT NOT NULL REFERENCES sessions (id),
    step_id    TEXT NOT NULL,
    number     INTEGER NOT NULL,
    status     TEXT NOT NULL,
    input      BYTEA,
    amount     TEXT NOT NULL,      -- What the row holds of the coin that is priced, or ''.
    cells      TEXT,               -- JSON: the new cells, by column.
    error      TEXT NOT NULL,
    PRIMARY KEY (session_id, step_id, number)
);
CREATE INDEX step_rows_by_status ON step_rows (session_id, step_id, status, number);

ALTER TABLE steps ADD COLUMN new_columns TEXT; -- JSON.
