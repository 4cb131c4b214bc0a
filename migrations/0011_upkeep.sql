-- +goose Up

-- A closed claim's reply is replaced by a refusal once it is too old to be asked for again.
ALTER TABLE claims ADD COLUMN reply_dropped BOOLEAN NOT NULL DEFAULT FALSE;
CREATE INDEX claims_with_reply ON claims (closed) WHERE closed > 0 AND NOT reply_dropped;

-- Records that the chain has from this node and its books do not, since they were restored from an older copy.
CREATE TABLE record_gaps (
    first_number BIGINT NOT NULL,
    last_number  BIGINT PRIMARY KEY,
    found        BIGINT NOT NULL
);

CREATE INDEX worlds_sealed ON worlds (created) WHERE sealed;
