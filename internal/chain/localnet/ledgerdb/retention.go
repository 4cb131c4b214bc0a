package ledgerdb

import (
	"context"
	"database/sql"

	protocol "github.com/stellar/go-stellar-sdk/protocols/rpc"

	"souk/internal/chain/localnet/ledger"
)

// Retention bounds the history. Whole ledgers leave it once either bound is passed.
type Retention struct {
	Ledgers      uint32
	Transactions int64
}

// maxPrunedRows keeps the first commit after a long pause short. It is more than a busy ledger adds.
const maxPrunedRows = 10_000

// oldest returns the first ledger to keep.
func (r Retention) oldest(ctx context.Context, tx *sql.Tx, head Head) (ledger.Info, error) {
	var byCount uint32
	err := tx.QueryRowContext(ctx, "SELECT coalesce(min(sequence), ?) FROM ledgers WHERE earlier_transactions >= ?",
		head.Sequence, head.TotalTransactions-r.Transactions).Scan(&byCount)
	if err != nil {
		return ledger.Info{}, err
	}
	byAge := head.Sequence - min(head.Sequence, r.Ledgers) + 1
	sequence := max(byCount, byAge)
	if sequence <= head.Oldest.Sequence {
		return head.Oldest, nil
	}

	// Skipped empty ledgers have no row, so interpolate the close time between the nearest rows.
	var before, after ledger.Info
	err = tx.QueryRowContext(ctx, `SELECT * FROM
		(SELECT sequence, close_time FROM ledgers WHERE sequence <= ?1 ORDER BY sequence DESC LIMIT 1),
		(SELECT sequence, close_time FROM ledgers WHERE sequence >= ?1 ORDER BY sequence LIMIT 1)`, sequence).
		Scan(&before.Sequence, &before.CloseTime, &after.Sequence, &after.CloseTime)
	if err != nil || before == after {
		return before, err
	}
	elapsed := (after.CloseTime - before.CloseTime) * int64(sequence-before.Sequence) / int64(after.Sequence-before.Sequence)
	return ledger.Info{Sequence: sequence, CloseTime: before.CloseTime + elapsed}, nil
}

// prune deletes up to maxPrunedRows of the history that is older than head.Oldest.
func prune(ctx context.Context, tx *sql.Tx, head Head) error {
	start := position(protocol.Cursor{Ledger: head.Oldest.Sequence})
	for _, deletion := range []struct {
		query  string
		before int64
	}{
		{`DELETE FROM transactions WHERE position IN
			(SELECT position FROM transactions WHERE position < ? ORDER BY position LIMIT ?)`, start},
		{`DELETE FROM events WHERE position IN
			(SELECT position FROM events WHERE position < ? ORDER BY position LIMIT ?)`, start},
		{`DELETE FROM entries WHERE rowid IN
			(SELECT rowid FROM entries WHERE temporary AND live_until < ? LIMIT ?)`, int64(head.Sequence)},
		// The last row before the history stays, to date the ledgers after it.
		{`DELETE FROM ledgers WHERE sequence IN (SELECT sequence FROM ledgers
			WHERE sequence < (SELECT max(sequence) FROM ledgers WHERE sequence <= ?) ORDER BY sequence LIMIT ?)`, int64(head.Oldest.Sequence)},
	} {
		if _, err := tx.ExecContext(ctx, deletion.query, deletion.before, maxPrunedRows); err != nil {
			return err
		}
	}
	return nil
}
