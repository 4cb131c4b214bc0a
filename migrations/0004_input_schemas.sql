-- +goose Up

-- What each operator's endpoint last said of its input. It is only a cache.
CREATE TABLE input_schemas (
    agent         TEXT PRIMARY KEY,
    endpoint      TEXT NOT NULL,
    answered      BOOLEAN NOT NULL, -- It has given a 402 at some time.
    input_schema  TEXT NOT NULL,    -- JSON, from the latest 402; '' if that had none that can be used.
    slow          BOOLEAN NOT NULL, -- The latest try took too long to wait for.
    failing_since BIGINT NOT NULL,  -- 0 if the latest try got a 402.
    checked       BIGINT NOT NULL
);
