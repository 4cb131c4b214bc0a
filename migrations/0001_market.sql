-- +goose Up

-- How much of each budget and daily cap is spent or held.
CREATE TABLE allowances (
    scope TEXT PRIMARY KEY,
    used  BIGINT NOT NULL CHECK (used >= 0)
);

CREATE TABLE sessions (
    id           TEXT PRIMARY KEY,
    caller       TEXT NOT NULL,    -- Who may read its text: an API key's id, or '' for the node's owner.
    caller_cap   BIGINT NOT NULL,  -- That key's daily cap, or 0.
    request_key  TEXT NOT NULL,    -- The idempotency key, or ''.
    request_hash TEXT NOT NULL,
    node         TEXT NOT NULL,    -- The only node that may sign for it.
    query        TEXT NOT NULL,
    text         TEXT NOT NULL,
    budget       BIGINT NOT NULL,
    choice       TEXT NOT NULL DEFAULT '{}', -- JSON: the agents pinned and excluded.
    status       TEXT NOT NULL,
    cancelled    BOOLEAN NOT NULL,
    plan         TEXT,             -- JSON.
    answer       TEXT NOT NULL,
    created      BIGINT NOT NULL,
    finished     BIGINT NOT NULL
);
CREATE UNIQUE INDEX sessions_by_request_key ON sessions (caller, request_key) WHERE request_key <> '';
CREATE INDEX sessions_running ON sessions (created) WHERE status = 'running';

CREATE TABLE steps (
    session_id TEXT NOT NULL REFERENCES sessions (id),
    id         TEXT NOT NULL,
    status     TEXT NOT NULL,
    cheapest   BIGINT NOT NULL,    -- What the other steps must leave for it.
    input      BYTEA,
    error      TEXT NOT NULL,
    PRIMARY KEY (session_id, id)
);

CREATE TABLE events (
    session_id TEXT NOT NULL REFERENCES sessions (id),
    seq        BIGINT NOT NULL,
    data       TEXT NOT NULL,      -- JSON.
    PRIMARY KEY (session_id, seq)
);

-- The ranking behind each attempt at a job.
CREATE TABLE decisions (
    job        TEXT NOT NULL,
    attempt    INTEGER NOT NULL,
    session_id TEXT NOT NULL,
    capability TEXT NOT NULL,
    ledger     BIGINT NOT NULL,    -- Of the registry snapshot.
    price_unit BIGINT NOT NULL,
    chosen     TEXT NOT NULL,      -- '' if no one could be hired.
    candidates TEXT NOT NULL,      -- JSON.
    created    BIGINT NOT NULL,
    PRIMARY KEY (job, attempt)
);
CREATE INDEX decisions_by_session ON decisions (session_id);
CREATE INDEX decisions_by_capability ON decisions (capability, created);

-- One attempt to buy, with at most one signed payment. The row is stored before that payment is sent.
CREATE TABLE purchases (
    job          TEXT NOT NULL,
    attempt      INTEGER NOT NULL,
    session_id   TEXT NOT NULL,
    step_id      TEXT NOT NULL,
    parent_claim TEXT NOT NULL,    -- For a sub-hire, the payment that the hirer was given.
    wallet       TEXT NOT NULL,
    agent        TEXT NOT NULL,
    capability   TEXT NOT NULL,
    endpoint     TEXT NOT NULL,
    payee        TEXT NOT NULL,
    price        BIGINT NOT NULL,
    hirers       TEXT,             -- JSON.
    timeout      BIGINT NOT NULL,  -- Nanoseconds.
    body         BYTEA,            -- Kept while the request may be sent again.
    body_hash    TEXT NOT NULL,    -- SHA-256, in hex. It and the size outlast the body, for receipts.
    body_bytes   INTEGER NOT NULL,
    payment      TEXT,             -- JSON.
    claim_key    TEXT NOT NULL,
    scopes       TEXT,             -- JSON: the allowances that hold its price.
    state        TEXT NOT NULL,    -- What the chain says of the payment; '' if none was signed.
    verdict      TEXT NOT NULL,    -- What the seller did.
    reason       TEXT NOT NULL,
    output       BYTEA,
    tx           TEXT NOT NULL,
    void_tx      TEXT NOT NULL,
    fee          BIGINT NOT NULL,
    trace        TEXT,             -- JSON.
    created      BIGINT NOT NULL,
    closed       BIGINT NOT NULL,  -- 0 while its price is held.
    PRIMARY KEY (job, attempt)
);
CREATE INDEX purchases_by_session ON purchases (session_id) WHERE session_id <> '';
CREATE INDEX purchases_by_claim ON purchases (claim_key);
CREATE INDEX purchases_by_parent ON purchases (parent_claim) WHERE parent_claim <> '';
CREATE INDEX purchases_open ON purchases (created) WHERE closed = 0;

-- Results on their way to the registry.
CREATE TABLE records (
    job_hash TEXT NOT NULL,
    outcome  TEXT NOT NULL,
    agent    TEXT NOT NULL,
    tx       TEXT NOT NULL,        -- The payment behind a success.
    number   BIGINT NOT NULL,      -- The recorder's own count; 0 until it is first sent.
    recorded BOOLEAN NOT NULL,
    chain_tx TEXT NOT NULL,        -- The transaction that recorded it, where we saw it.
    created  BIGINT NOT NULL,
    PRIMARY KEY (job_hash, outcome)
);
CREATE UNIQUE INDEX records_by_number ON records (number) WHERE number > 0;
CREATE INDEX records_waiting ON records (created) WHERE NOT recorded;

-- What this node has seen of agents that let it down.
CREATE TABLE standings (
    agent         TEXT PRIMARY KEY,
    failures      INTEGER NOT NULL, -- In a row.
    losses        INTEGER NOT NULL, -- Payments cashed for nothing.
    benched_until BIGINT NOT NULL,
    reason        TEXT NOT NULL
);

-- The seller's side: one payment buys one request.
CREATE TABLE claims (
    claim_key   TEXT PRIMARY KEY,  -- Network, payer and nonce.
    payer       TEXT NOT NULL,
    identifier  TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    path        TEXT NOT NULL,
    payee       TEXT NOT NULL,
    amount      BIGINT NOT NULL,
    payment     TEXT NOT NULL,     -- JSON.
    reply       TEXT,              -- JSON.
    state       TEXT NOT NULL,
    tx          TEXT NOT NULL,
    created     BIGINT NOT NULL,
    closed      BIGINT NOT NULL
);
CREATE UNIQUE INDEX claims_by_identifier ON claims (payer, identifier) WHERE identifier <> '';
CREATE INDEX claims_open ON claims (created) WHERE closed = 0;
