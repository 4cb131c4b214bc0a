-- +goose Up

-- The start of a trial's output, and the id of its payment. Both are '' if nothing was bought.
ALTER TABLE trials ADD COLUMN answer TEXT NOT NULL DEFAULT '';
ALTER TABLE trials ADD COLUMN payment TEXT NOT NULL DEFAULT '';

-- The market's timeline. Like payments, it has no user's text.
CREATE TABLE market_events (
    id          TEXT PRIMARY KEY, -- Made from what it tells of, so that every node gives an event the same one.
    at          BIGINT NOT NULL,
    kind        TEXT NOT NULL,
    capability  TEXT NOT NULL,
    in_city     BOOLEAN NOT NULL, -- The city's firms change too often for the front page.
    agent       TEXT NOT NULL,
    text        TEXT NOT NULL,
    payment     TEXT NOT NULL,    -- With replacement and tx, its evidence, or ''.
    replacement TEXT NOT NULL,
    tx          TEXT NOT NULL,
    change_id   TEXT NOT NULL     -- For a new leader, its place among the bucket's agent_changes.
);
CREATE INDEX market_events_by_time ON market_events (in_city, at, id);
CREATE INDEX market_events_by_capability ON market_events (capability, at, id);
CREATE INDEX market_events_by_kind ON market_events (capability, kind, at);

-- The manager's pick, as the timeline last saw it.
CREATE TABLE bucket_leaders (
    capability TEXT PRIMARY KEY,
    agent      TEXT NOT NULL
);

-- The hires of the jobs that needed more than one, or got no output.
CREATE INDEX payments_of_troubled_jobs ON payments (job) WHERE attempt > 1 OR verdict <> 'delivered';
