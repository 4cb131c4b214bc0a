-- +goose Up

-- Closed purchases and sales are copied once into payments, and added to the tallies in the same transaction.
ALTER TABLE purchases ADD COLUMN reported BOOLEAN NOT NULL DEFAULT FALSE;
ALTER TABLE claims ADD COLUMN reported BOOLEAN NOT NULL DEFAULT FALSE;
CREATE INDEX purchases_unreported ON purchases (closed) WHERE closed > 0 AND NOT reported;
CREATE INDEX claims_unreported ON claims (closed) WHERE closed > 0 AND NOT reported;

CREATE INDEX sessions_by_caller ON sessions (caller, created);

-- What anyone may know of a payment. It has no user's text and no worker's words.
CREATE TABLE payments (
    seq        BIGINT PRIMARY KEY,
    id         TEXT NOT NULL UNIQUE, -- The job's hash, as the registry's records have it.
    job        TEXT NOT NULL,        -- With attempt, the key of its decision. Never shown: it holds a session's id.
    attempt    INTEGER NOT NULL,
    payer      TEXT NOT NULL,        -- An agent's id, or a name that starts with '@'.
    seller     TEXT NOT NULL,        -- The same.
    capability TEXT NOT NULL,
    wallet     TEXT NOT NULL,
    payee      TEXT NOT NULL,
    price      BIGINT NOT NULL,
    status     TEXT NOT NULL,
    verdict    TEXT NOT NULL,
    spent      BOOLEAN NOT NULL,
    tx         TEXT NOT NULL,        -- The transaction that settled or voided it.
    fee        BIGINT NOT NULL,
    trace      TEXT NOT NULL,        -- JSON.
    created    BIGINT NOT NULL,
    closed     BIGINT NOT NULL
);
CREATE INDEX payments_by_payer ON payments (payer, seq);
CREATE INDEX payments_by_seller ON payments (seller, seq);
CREATE INDEX payments_by_capability ON payments (capability, seq);
CREATE INDEX payments_by_tx ON payments (tx);

-- Running totals of payments.
CREATE TABLE tallies (
    kind      TEXT NOT NULL,   -- market, capability, payer, seller or flow.
    name      TEXT NOT NULL,
    seller    TEXT NOT NULL,   -- For a flow, whose name is its payer.
    hires     BIGINT NOT NULL,
    paid      BIGINT NOT NULL, -- Hires whose money moved,
    amount    BIGINT NOT NULL, -- and how much.
    delivered BIGINT NOT NULL, -- Hires that gave an output,
    millis    BIGINT NOT NULL, -- and how long they took together.
    PRIMARY KEY (kind, name, seller)
);
CREATE INDEX tallies_by_amount ON tallies (kind, amount);

-- The registry's events, kept for longer than an RPC server keeps them.
CREATE TABLE agent_changes (
    event_id    TEXT PRIMARY KEY, -- Sorts in the order of events.
    agent       TEXT NOT NULL,
    capability  TEXT NOT NULL,
    kind        TEXT NOT NULL,
    outcome     TEXT NOT NULL,    -- With job_hash, '' unless it records a job.
    job_hash    TEXT NOT NULL,
    reputation  BIGINT NOT NULL,
    price_micro BIGINT NOT NULL,
    ledger      BIGINT NOT NULL,
    tx          TEXT NOT NULL,
    at          BIGINT NOT NULL
);
CREATE INDEX agent_changes_by_agent ON agent_changes (agent, event_id);
CREATE INDEX agent_changes_by_capability ON agent_changes (capability, event_id);
CREATE INDEX agent_changes_by_job ON agent_changes (job_hash, event_id);
