-- +goose Up

ALTER TABLE payments ADD COLUMN refunded BIGINT NOT NULL DEFAULT 0; -- From escrow.
