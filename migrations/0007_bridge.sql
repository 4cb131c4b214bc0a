-- +goose Up

-- For the limits on what one payer may reserve in the city and leave unpaid.
CREATE INDEX claims_unpaid ON claims (payer, created) WHERE state <> 'settled';
