-- +goose Up

ALTER TABLE purchases ADD COLUMN escrow TEXT; -- JSON: its job in the escrow contract, as last seen.
-- Whether the contract still has some of the buyer's money, or may give it back. This can outlast the purchase.
ALTER TABLE purchases ADD COLUMN in_escrow BOOLEAN NOT NULL DEFAULT FALSE;
CREATE INDEX purchases_in_escrow ON purchases (closed) WHERE in_escrow;

-- Whether an agent has ever delivered to this node.
CREATE INDEX purchases_delivered ON purchases (agent) WHERE verdict = 'delivered';

ALTER TABLE claims ADD COLUMN data BYTEA; -- What a scheme other than exact keeps of the sale.
