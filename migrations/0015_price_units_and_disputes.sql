-- +goose Up

-- The amount that counts as a price of 1 in a bucket's scores. A row never changes.
CREATE TABLE price_units (
    capability TEXT PRIMARY KEY,
    unit       BIGINT NOT NULL CHECK (unit > 0)
);
