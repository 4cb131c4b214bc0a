-- +goose Up

-- An index of the orders in the city's log, which can be made again from it.
CREATE TABLE city_orders (
    order_key   TEXT PRIMARY KEY,
    position    BIGINT NOT NULL, -- Of its reservation.
    business_id TEXT NOT NULL,
    payer       TEXT NOT NULL,
    product     TEXT NOT NULL,
    quantity    BIGINT NOT NULL,
    amount      BIGINT NOT NULL,
    tx          TEXT NOT NULL    -- '' unless it was paid.
);
CREATE INDEX city_orders_by_firm ON city_orders (business_id, position, amount) WHERE tx <> '';
CREATE INDEX city_orders_by_tx ON city_orders (tx) WHERE tx <> '';

-- One row: the last event that the index has.
CREATE TABLE city_orders_indexed (
    id       INTEGER PRIMARY KEY,
    position BIGINT NOT NULL
);

CREATE INDEX world_events_orders ON world_events (world, position) WHERE event LIKE '%"type":"order%';
