-- +goose Up

-- Each file is stored once, under its hash, for as long as something holds it.
CREATE TABLE files (
    sha256 TEXT PRIMARY KEY, -- In hex.
    bytes  BIGINT NOT NULL
);

CREATE TABLE file_chunks (
    sha256 TEXT NOT NULL REFERENCES files (sha256) ON DELETE CASCADE,
    seq    INTEGER NOT NULL,
    data   BYTEA NOT NULL,
    PRIMARY KEY (sha256, seq)
);

CREATE TABLE file_holders (
    holder TEXT NOT NULL, -- As a rule, a session's id.
    sha256 TEXT NOT NULL REFERENCES files (sha256),
    PRIMARY KEY (holder, sha256)
);
CREATE INDEX file_holders_by_file ON file_holders (sha256);
