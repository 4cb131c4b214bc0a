package hire

import (
	"context"

	"souk/internal/chain/registry"
	"souk/internal/platform/store"
)

// Withheld is the sequence number given to a job result that must never be sent to the registry, because the registry
// may already have it under another number.
const Withheld = -1

// Gap is the range of job results that the registry has from this node, but the node's database lacks. It shows that
// the database was restored from an older copy.
type Gap struct {
	First, Last int64
}

// FindGap gives nil if the database knows every result that the registry has from a recorder, or has noted the gap.
func FindGap(ctx context.Context, db *store.DB, contract *registry.Contract, recorder string) (*Gap, error) {
	// Read the chain first. A number is stored before it is sent, so another node's work between the two reads cannot look
	// like a gap.
	onChain, err := contract.LastRecord(ctx, recorder)
	if err != nil {
		return nil, err
	}
	var known struct{ Numbered, Skipped int64 }
	err = db.Read(ctx).Raw(`SELECT (SELECT COALESCE(MAX(number), 0) FROM records WHERE number > 0) AS numbered,
		(SELECT COALESCE(MAX(last_number), 0) FROM record_gaps) AS skipped`).Scan(&known).Error
	if last := max(known.Numbered, known.Skipped); err == nil && onChain > last {
		return &Gap{First: last + 1, Last: onChain}, nil
	}
	return nil, err
}

// Close notes the gap, and withholds the results that are waiting, since they may be among those in it.
func (g Gap) Close(ctx context.Context, db *store.DB) error {
	return db.Write(ctx, func(tx *store.Tx) error {
		if err := tx.Exec("UPDATE records SET number = ?, recorded = TRUE WHERE NOT recorded AND number = 0", Withheld).Error; err != nil {
			return err
		}
		return tx.Exec("INSERT INTO record_gaps (first_number, last_number, found) VALUES (?, ?, ?)", g.First, g.Last, store.Now()).Error
	})
}
