-- +goose Up

-- The payment channels into which this node has deposited.
CREATE TABLE channels (
    id         TEXT PRIMARY KEY,
    contract   TEXT NOT NULL,
    wallet     TEXT NOT NULL,
    payee      TEXT NOT NULL,
    number     BIGINT NOT NULL,
    agent      TEXT NOT NULL,   -- The worker for which it was opened.
    state      TEXT NOT NULL,
    wanted     BIGINT NOT NULL, -- All deposits, with any that is on its way. It is stored before one is sent.
    deposited  BIGINT NOT NULL, -- All deposits that the chain has shown.
    step       BIGINT NOT NULL, -- The latest deposit.
    price      BIGINT NOT NULL, -- Of the latest job.
    held       BIGINT NOT NULL, -- For open purchases.
    total      BIGINT NOT NULL, -- The highest that was signed.
    adopted    BIGINT NOT NULL, -- The part of the total that no purchase here explains, as after a restore.
    remitted   BIGINT NOT NULL, -- A total that the seller is known to have.
    paid_out   BIGINT NOT NULL, -- To the payee.
    ledger     BIGINT NOT NULL, -- From which its events are still to be read.
    funded_at  BIGINT NOT NULL,
    used_at    BIGINT NOT NULL,
    adopted_at BIGINT NOT NULL,
    closes_at  BIGINT NOT NULL
);
CREATE INDEX channels_by_payee ON channels (payee, number);
CREATE INDEX channels_live ON channels (id) WHERE state <> 'closed';

ALTER TABLE purchases ADD COLUMN channel TEXT NOT NULL DEFAULT '';
-- The voucher that paid it: the channel's total with this purchase, and its signature.
ALTER TABLE purchases ADD COLUMN channel_total BIGINT NOT NULL DEFAULT 0;
ALTER TABLE purchases ADD COLUMN channel_signature BYTEA;
CREATE INDEX purchases_by_channel ON purchases (channel, channel_total) WHERE channel_total > 0;

DROP INDEX purchases_delivered;
CREATE INDEX purchases_delivered ON purchases (agent, created) WHERE verdict = 'delivered';

-- The transactions that paid a channel's payee, each for the totals in (above, up_to].
CREATE TABLE cashings (
    channel  TEXT NOT NULL,
    up_to    BIGINT NOT NULL,
    above    BIGINT NOT NULL,
    contract TEXT NOT NULL,
    tx       TEXT NOT NULL,
    PRIMARY KEY (channel, up_to)
);

-- The voucher that paid a sale.
ALTER TABLE claims ADD COLUMN channel TEXT NOT NULL DEFAULT '';
ALTER TABLE claims ADD COLUMN channel_total BIGINT NOT NULL DEFAULT 0;

ALTER TABLE payments ADD COLUMN channel TEXT NOT NULL DEFAULT '';
ALTER TABLE payments ADD COLUMN channel_total BIGINT NOT NULL DEFAULT 0;

-- A seller's side of each channel, with its best voucher.
CREATE TABLE channel_accounts (
    channel TEXT PRIMARY KEY,
    account TEXT NOT NULL -- JSON, with a version of its own.
);
