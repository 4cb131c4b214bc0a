package backend

import (
	"context"
	"fmt"

	"souk/internal/market/hire"
	"souk/manager"
)

// recoverFromRestore detects a database that is older than the chain, as after a restore from a backup, and ends the
// work that it would repeat. It runs before any query is resumed or result recorded.
func (t *trader) recoverFromRestore(ctx context.Context) error {
	unlock, err := t.db.Lock(ctx, "older-books")
	if err != nil {
		return err
	}
	defer unlock()
	gap, err := hire.FindGap(ctx, t.db, t.contract, t.wallet())
	if err != nil {
		return fmt.Errorf("compare the books with the registry: %w", err)
	} else if gap == nil {
		return nil
	}
	cancelled, err := manager.CancelRestored(ctx, t.db)
	if err != nil {
		return err
	}
	t.Notify("These books are older than the chain, which has this node's records %d to %d that they lack. Open queries are cancelled (%d), "+
		"and results from before now are not recorded, so that nothing is paid or counted twice. souk audit lists what is missing.",
		gap.First, gap.Last, cancelled)
	// Open payments and trials end first, since the chain may already have their results too.
	if err := t.hirer.Resume(ctx); err != nil {
		return err
	}
	if err := t.trials.Resume(ctx); err != nil {
		return err
	}
	return gap.Close(ctx, t.db)
}
