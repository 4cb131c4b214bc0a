-- Format 1. Times are Unix seconds unless named otherwise.

CREATE TABLE head (
    only_row           INTEGER PRIMARY KEY CHECK (only_row = 1),
    sequence           INTEGER NOT NULL,
    close_time         INTEGER NOT NULL,
    tick_microseconds  INTEGER NOT NULL, -- the clock's reading from which the next ledger is timed
    transactions       INTEGER NOT NULL, -- in this ledger
    total_transactions INTEGER NOT NULL,
    oldest_sequence    INTEGER NOT NULL,
    oldest_close_time  INTEGER NOT NULL
) STRICT;

-- The key of the account that holds the network's XLM and signs for USDC's issuer.
CREATE TABLE root (seed TEXT NOT NULL) STRICT;

CREATE TABLE entries (
    key        BLOB PRIMARY KEY, -- LedgerKey
    entry      BLOB    NOT NULL, -- LedgerEntry
    live_until INTEGER NOT NULL, -- 0 for an entry that pays no rent
    temporary  INTEGER NOT NULL
) STRICT;
CREATE INDEX temporary_entries ON entries (live_until) WHERE temporary;

-- Only the ledgers that somebody looked at or used. Those between them were empty.
CREATE TABLE ledgers (
    sequence             INTEGER PRIMARY KEY,
    close_time           INTEGER NOT NULL,
    earlier_transactions INTEGER NOT NULL
) STRICT;

-- A position is Stellar's total order: ledger << 32 | transaction << 12 | operation.
CREATE TABLE transactions (
    position   INTEGER PRIMARY KEY,
    hash       BLOB    NOT NULL UNIQUE,
    inner_hash BLOB,             -- of a fee bump
    close_time INTEGER NOT NULL,
    envelope   BLOB    NOT NULL, -- TransactionEnvelope
    result     BLOB    NOT NULL, -- TransactionResult
    meta       BLOB    NOT NULL  -- TransactionMeta
) STRICT;
CREATE INDEX inner_hashes ON transactions (inner_hash) WHERE inner_hash IS NOT NULL;

CREATE TABLE events (
    position   INTEGER NOT NULL,
    number     INTEGER NOT NULL, -- within the operation
    contract   BLOB,
    hash       BLOB    NOT NULL, -- of the transaction
    close_time INTEGER NOT NULL,
    event      BLOB    NOT NULL, -- ContractEvent
    PRIMARY KEY (position, number)
) STRICT, WITHOUT ROWID;
