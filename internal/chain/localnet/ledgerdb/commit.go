package ledgerdb

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"souk/internal/chain/localnet/ledger"
)

// Head describes the latest state of the chain.
type Head struct {
	ledger.Info                 // The latest ledger.
	Tick              time.Time // The clock's reading from which the next ledger is timed.
	Transactions      uint32    // In the latest ledger.
	TotalTransactions int64
	Oldest            ledger.Info // Where the history starts.
}

// Head returns the last head committed, or the zero head before genesis.
func (s *Store) Head(ctx context.Context) (Head, error) {
	var h Head
	var tick int64
	err := s.readers.QueryRowContext(ctx, `SELECT sequence, close_time, tick_microseconds, transactions,
		total_transactions, oldest_sequence, oldest_close_time FROM head`).
		Scan(&h.Sequence, &h.CloseTime, &tick, &h.Transactions, &h.TotalTransactions, &h.Oldest.Sequence, &h.Oldest.CloseTime)
	if errors.Is(err, sql.ErrNoRows) {
		return Head{}, nil
	}
	if err != nil {
		return Head{}, fmt.Errorf("read the latest ledger: %w", err)
	}
	h.Tick = time.UnixMicro(tick)
	return h, nil
}

// Batch is everything that happened between two heads.
type Batch struct {
	From, To     Head
	Ledgers      []Head // Each new ledger, as it stood before its first transaction.
	Entries      *ledger.Overlay
	Transactions []Transaction
	Events       []Event
}

// Commit stores a batch whole or not at all, and returns once it is on disk. The head that it returns is the batch's,
// with the start of the history moved on.
func (s *Store) Commit(ctx context.Context, batch *Batch) (Head, error) {
	h := batch.To
	err := s.transact(ctx, func(tx *sql.Tx) error {
		if err := s.writeEntries(ctx, tx, batch.Entries); err != nil {
			return err
		}
		if err := s.writeHistory(ctx, tx, batch); err != nil {
			return err
		}
		if len(batch.Ledgers) > 0 {
			var err error
			if h.Oldest, err = s.retention.oldest(ctx, tx, h); err != nil {
				return err
			}
			// Prune by the previous head, whose readers may still need the rows that the new head drops.
			if err := prune(ctx, tx, batch.From); err != nil {
				return err
			}
		}
		_, err := tx.StmtContext(ctx, s.putHead).ExecContext(ctx,
			h.Sequence, h.CloseTime, h.Tick.UnixMicro(), h.Transactions, h.TotalTransactions, h.Oldest.Sequence, h.Oldest.CloseTime)
		return err
	})
	if err != nil {
		return Head{}, fmt.Errorf("store ledger %d: %w", h.Sequence, err)
	}
	return h, nil
}

func (s *Store) writeEntries(ctx context.Context, tx *sql.Tx, entries *ledger.Overlay) error {
	put, remove := tx.StmtContext(ctx, s.putEntry), tx.StmtContext(ctx, s.deleteEntry)
	for key, entry := range entries.Writes() {
		var err error
		if entry.Exists() {
			_, err = put.ExecContext(ctx, []byte(key), entry.XDR, entry.LiveUntil, key.Temporary())
		} else {
			_, err = remove.ExecContext(ctx, []byte(key))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) writeHistory(ctx context.Context, tx *sql.Tx, batch *Batch) error {
	for _, l := range batch.Ledgers {
		if _, err := tx.ExecContext(ctx, "INSERT INTO ledgers VALUES (?, ?, ?)", l.Sequence, l.CloseTime, l.TotalTransactions); err != nil {
			return err
		}
	}
	insert := tx.StmtContext(ctx, s.insertTransaction)
	for _, t := range batch.Transactions {
		if _, err := insert.ExecContext(ctx, position(t.At), t.Hash, t.InnerHash, t.CloseTime, t.Envelope, t.Result, t.Meta); err != nil {
			return err
		}
	}
	insert = tx.StmtContext(ctx, s.insertEvent)
	for _, e := range batch.Events {
		if _, err := insert.ExecContext(ctx, position(e.At), e.At.Event, e.Contract, e.Hash, e.CloseTime, e.XDR); err != nil {
			return err
		}
	}
	return nil
}
