package backend

import (
	"context"
	"time"

	"souk/backend/internal/chat"
	"souk/internal/payment/seller"
	"souk/internal/platform/store"
	"souk/manager"
)

// keepWorkflows leaves an operator time to look into the engine's record of a query that went wrong.
const keepWorkflows = time.Hour

// prune deletes rows that are past their retention, until ctx ends.
func (t *trader) prune(ctx context.Context) {
	t.db.KeepSweeping(ctx, t.Log, seller.OldReplies(t.db), chat.OldRecords(t.db), t.manager.Expiry(), manager.IndexBacklog(t.db),
		store.Retention{What: "workflows", Keep: keepWorkflows, Prune: t.engine.Prune})
}
