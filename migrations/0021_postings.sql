-- +goose Up

-- The movements of each purchase's price. A row is never changed or deleted.
CREATE TABLE postings (
    job     TEXT NOT NULL,
    attempt INTEGER NOT NULL,
    kind    TEXT NOT NULL CHECK (kind IN ('hold', 'spend', 'release', 'refund')),
    amount  BIGINT NOT NULL CHECK (amount >= 0),
    created BIGINT NOT NULL,
    PRIMARY KEY (job, attempt, kind)
);

INSERT INTO postings SELECT job, attempt, 'hold', price, created FROM purchases WHERE state <> '';
INSERT INTO postings SELECT job, attempt, CASE WHEN state IN ('settled', 'unclear') THEN 'spend' ELSE 'release' END, price, closed
    FROM purchases WHERE state <> '' AND closed <> 0;

-- The x402 scheme of its payment; '' if none was signed.
ALTER TABLE purchases ADD COLUMN scheme TEXT NOT NULL DEFAULT '';
UPDATE purchases SET scheme = 'exact' WHERE state <> '';
