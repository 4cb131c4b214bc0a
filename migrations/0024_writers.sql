-- +goose Up

-- A node has a row here for each write that it can have in progress. A write holds its row until it commits, and the rows
-- go when the node is evicted, so that it can write no more. It stays empty unless several nodes share the database.
CREATE TABLE writers (
    node      TEXT NOT NULL REFERENCES nodes (id) ON DELETE CASCADE,
    slot      INTEGER NOT NULL,
    latest    BIGINT NOT NULL, -- The number of the last write that was committed or given up.
    committed BIGINT NOT NULL, -- That of the last one committed, which tells whether one that got no answer landed.
    PRIMARY KEY (node, slot)
);
ALTER TABLE nodes DROP COLUMN writes;

-- A lock is released a moment after its use ends. The turn keeps that from undoing its next use.
ALTER TABLE locks ADD COLUMN turn BIGINT NOT NULL DEFAULT 0;
