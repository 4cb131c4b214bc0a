-- +goose Up

-- A paid job whose answer can be checked. Its hire is the purchase with the same job.
CREATE TABLE trials (
    job        TEXT PRIMARY KEY,  -- Starts with 'trial/'.
    request    TEXT NOT NULL,     -- The request for rounds that it is part of, or ''.
    panel      TEXT NOT NULL,     -- Shared by the trials that are judged together.
    agent      TEXT NOT NULL,
    capability TEXT NOT NULL,
    cause      TEXT NOT NULL,
    witness    BOOLEAN NOT NULL,  -- Whether its answer may show another's to be wrong.
    input      TEXT NOT NULL,     -- JSON.
    expected   TEXT NOT NULL,     -- What the checker needs beside the input.
    verdict    TEXT NOT NULL,     -- '' until it is judged.
    reason     TEXT NOT NULL,
    spent      BIGINT NOT NULL,
    tx         TEXT NOT NULL,
    created    BIGINT NOT NULL,
    closed     BIGINT NOT NULL    -- 0 until it is judged. Until then, show it to no one.
);
CREATE INDEX trials_by_time ON trials (created);
CREATE INDEX trials_by_agent ON trials (agent, created);
CREATE INDEX trials_by_capability ON trials (capability, created);
CREATE INDEX trials_by_request ON trials (request) WHERE request <> '';
CREATE INDEX trials_open ON trials (panel) WHERE closed = 0;

-- What trials have shown of an agent. Its clock is the count of its bucket's jobs.
CREATE TABLE trial_scores (
    capability        TEXT NOT NULL,
    agent             TEXT NOT NULL,
    passed            BIGINT NOT NULL,
    wrong             BIGINT NOT NULL,
    failed            BIGINT NOT NULL, -- Errors and time-outs.
    strikes           BIGINT NOT NULL,
    streak            BIGINT NOT NULL, -- Passes toward the clearing of a strike.
    owed              BIGINT NOT NULL, -- Passes that it needs before it is hired again.
    benched_until     BIGINT NOT NULL,
    misses            BIGINT NOT NULL, -- Trials in a row that brought no answer to check.
    dodges            BIGINT NOT NULL, -- Trials in a row that it declined while it did users' jobs.
    served            BIGINT NOT NULL, -- Users' jobs that it has done.
    last_tried        BIGINT NOT NULL,
    served_when_tried BIGINT NOT NULL,
    PRIMARY KEY (capability, agent)
);

CREATE TABLE trial_buckets (
    capability TEXT PRIMARY KEY,
    jobs       BIGINT NOT NULL,   -- Users' jobs so far, sub-hires included.
    challenged BIGINT NOT NULL    -- The job at which a challenger last had a trial.
);
