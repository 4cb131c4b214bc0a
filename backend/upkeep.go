package backend

import (
	"context"
	"fmt"
	"time"

	"souk/backend/internal/chat"
	"souk/internal/ops/backup"
	"souk/internal/payment/seller"
	"souk/internal/platform/store"
)

// keepWorkflows leaves an operator time to look into the engine's record of a query that went wrong.
const keepWorkflows = time.Hour

func (n *Node) prune(ctx context.Context) {
	n.parts.DB.KeepSweeping(ctx, n.Log, seller.OldReplies(n.parts.DB), chat.OldRecords(n.parts.DB),
		store.Retention{What: "workflows", Keep: keepWorkflows, Prune: n.parts.Manager.PruneWorkflows})
}

// catchUpOlderBooks makes books that are an older copy safe to go on from, before any query is resumed or result sent.
// An embedded chain is copied with its books.
func (n *Node) catchUpOlderBooks(ctx context.Context) error {
	if n.Settings.Embedded() {
		return nil
	}
	unlock, err := n.parts.DB.Lock(ctx, "older-books")
	if err != nil {
		return err
	}
	defer unlock()
	gap, err := backup.FindGap(ctx, n.parts.DB, n.parts.Contract, n.parts.Wallet)
	if err != nil {
		return fmt.Errorf("compare the books with the registry: %w", err)
	} else if gap == nil {
		return nil
	}
	cancelled, err := backup.CancelQueries(ctx, n.parts.DB)
	if err != nil {
		return err
	}
	n.Notify("These books are older than the chain, which has this node's records %d to %d that they lack. Open queries are cancelled (%d), "+
		"and results from before now are not recorded, so that nothing is paid or counted twice. souk audit lists what is missing.",
		gap.First, gap.Last, cancelled)
	// What is open ends first, since its results too may be in the gap.
	if err := n.parts.Hirer.Resume(ctx); err != nil {
		return err
	}
	if err := n.parts.Trials.Resume(ctx); err != nil {
		return err
	}
	return gap.Close(ctx, n.parts.DB)
}
