package backend

import (
	"context"
	"time"

	"souk/backend/internal/chat"
	"souk/internal/payment/seller"
	"souk/internal/platform/store"
	"souk/manager"
)

// startTrials judges the trials that were left open. A server then also runs those that fall due.
func (t *trader) startTrials() {
	t.inBackground(t.resumeTrials)
	if !t.runTrials {
		return
	}
	t.inBackground(func(ctx context.Context) {
		unlock, err := t.db.Lock(t.accepting, "trials") // Two nodes would each run every trial that is due.
		if err != nil {
			return
		}
		defer unlock()
		t.trials.Run(ctx, t.accepting)
	})
}

func (t *trader) resumeTrials(ctx context.Context) {
	if err := t.trials.Resume(ctx); err != nil && ctx.Err() == nil {
		t.Log.Error("open trials could not be judged", "error", err)
	}
}

// arbitrationSyncs is how many of the catalog's pauses a server rests between two looks at disputes.
const arbitrationSyncs = 3

// arbitrate leaves the last of the day's network fees to the node's own queries, since anyone can name its arbiter.
func (t *trader) arbitrate(ctx context.Context) {
	t.disputes.Arbitrate(ctx, func() time.Duration { return arbitrationSyncs * t.syncPause() },
		func(ctx context.Context) bool { return t.fees.CheckOutsiders(ctx, 1) == nil })
}

// keepWorkflows leaves an operator time to look into the engine's record of a query that went wrong.
const keepWorkflows = time.Hour

// prune deletes rows that are past their retention, until ctx ends.
func (t *trader) prune(ctx context.Context) {
	t.db.KeepSweeping(ctx, t.Log, seller.OldReplies(t.db), chat.OldRecords(t.db), t.manager.Expiry(), manager.IndexBacklog(t.db),
		store.Retention{What: "workflows", Keep: keepWorkflows, Prune: t.engine.Prune})
}
