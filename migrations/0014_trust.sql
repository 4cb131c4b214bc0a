-- +goose Up

-- The agents and owners that this node's owner trusts, or has banned.
CREATE TABLE trust_entries (
    subject TEXT PRIMARY KEY, -- An agent's id, or an owner's address.
    list    TEXT NOT NULL,    -- 'trust' or 'ban'.
    created BIGINT NOT NULL
);

-- Why the agent was believed when it was chosen, or 'unproven'. It is '' for a purchase that no ranking chose.
ALTER TABLE purchases ADD COLUMN proof TEXT NOT NULL DEFAULT '';
CREATE INDEX purchases_lost ON purchases (created)
    WHERE proof = 'unproven' AND verdict <> 'delivered' AND state IN ('settled', 'unclear');

-- The terms that bind the chosen worker's own hires, if this node hosts it.
ALTER TABLE decisions ADD COLUMN private BOOLEAN NOT NULL DEFAULT FALSE;
ALTER TABLE decisions ADD COLUMN excluded TEXT; -- JSON.

ALTER TABLE standings ADD COLUMN owner TEXT NOT NULL DEFAULT '';
-- The jobs in a row for which it gave no output, and until when it goes last for them.
ALTER TABLE standings ADD COLUMN misses INTEGER NOT NULL DEFAULT 0;
ALTER TABLE standings ADD COLUMN last_until BIGINT NOT NULL DEFAULT 0;
