-- +goose Up

-- The amount that counts as a price of 1 in a bucket's scores. A row never changes.
CREATE TABLE price_units (
    capability TEXT PRIMARY KEY,
    unit       BIGINT NOT NULL CHECK (unit > 0)
);

-- When a user last paid for a job there, and how much of the newcomers' allowance was used as of a time.
ALTER TABLE trial_buckets ADD COLUMN last_bought BIGINT NOT NULL DEFAULT 0;
ALTER TABLE trial_buckets ADD COLUMN allowance_used BIGINT NOT NULL DEFAULT 0;
ALTER TABLE trial_buckets ADD COLUMN allowance_as_of BIGINT NOT NULL DEFAULT 0;

-- Whether a dispute has earned it a spot check.
ALTER TABLE trial_scores ADD COLUMN disputed BOOLEAN NOT NULL DEFAULT FALSE;

-- A caller's claim that a paid answer was wrong, and what the node made of it.
CREATE TABLE answer_disputes (
    job_hash   TEXT PRIMARY KEY,  -- As in records.
    session_id TEXT NOT NULL,
    step_id    TEXT NOT NULL,
    agent      TEXT NOT NULL,
    tx         TEXT NOT NULL,
    caller     TEXT NOT NULL,     -- An API key's id, or '' for the node's owner.
    verdict    TEXT NOT NULL,     -- 'upheld', 'rejected' or 'unchecked'.
    reason     TEXT NOT NULL,
    heeded     BOOLEAN NOT NULL,  -- Whether it is the one unchecked dispute of its caller that had an effect.
    counted    BOOLEAN NOT NULL,  -- Whether the registry gets a record of it.
    created    BIGINT NOT NULL
);
CREATE INDEX answer_disputes_by_session ON answer_disputes (session_id);
CREATE INDEX answer_disputes_heeded ON answer_disputes (caller, agent, created) WHERE heeded;
