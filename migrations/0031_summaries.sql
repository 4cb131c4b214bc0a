-- +goose Up
-- The first number of the transaction's records, if they go as summaries: one for each agent. Otherwise 0.
ALTER TABLE records ADD COLUMN batch BIGINT NOT NULL DEFAULT 0;
CREATE INDEX records_by_batch ON records (batch, agent) WHERE batch > 0;

-- What a summary counted and, if it is this node's, the number of its first record.
ALTER TABLE agent_changes ADD COLUMN done BIGINT NOT NULL DEFAULT 0;
ALTER TABLE agent_changes ADD COLUMN failed BIGINT NOT NULL DEFAULT 0;
ALTER TABLE agent_changes ADD COLUMN first_record BIGINT NOT NULL DEFAULT 0;
CREATE INDEX agent_changes_by_record ON agent_changes (first_record) WHERE first_record > 0;
