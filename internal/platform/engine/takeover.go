package engine

import (
	"context"
	"time"

	"github.com/dbos-inc/dbos-transact-golang/dbos"
	"github.com/jackc/pgx/v5"

	"souk/internal/platform/store"
)

// recheckEvery is for a node that was evicted while frozen. DBOS knows no fencing, so on waking that node may take a
// workflow off the queue before it learns of its eviction.
const recheckEvery = 4 * time.Second

func (e *Engine) keepTakingOver(departure <-chan struct{}) {
	for {
		select {
		case <-e.dbos.Done():
			return
		case <-departure:
			departure = e.db.Departure()
		case <-time.After(recheckEvery):
		}
		if err := e.takeOver(e.dbos); err != nil && e.dbos.Err() == nil && e.db.Membership().Err() == nil {
			e.log.Warn("other nodes' workflows could not be checked on", "error", err)
		}
	}
}

// takeOver puts the workflows of nodes that have no lease on DBOS's queue, from which any node takes them.
func (e *Engine) takeOver(ctx context.Context) error {
	if orphans, err := e.orphans(ctx); err != nil || len(orphans) == 0 {
		return err
	}
	unlock, err := e.db.Lock(ctx, "takeover") // A second resume would take a workflow from the node that has just got it.
	if err != nil {
		return err
	}
	defer unlock()
	orphans, err := e.orphans(ctx)
	if err != nil || len(orphans) == 0 {
		return err
	}
	_, err = dbos.ResumeWorkflows[struct{}](e.dbos, orphans)
	return err
}

// orphans reads DBOS's table beside ours, so that a node that joins meanwhile is not taken for a dead one.
func (e *Engine) orphans(ctx context.Context) (ids []string, err error) {
	err = e.db.Read(ctx).Raw("SELECT workflow_uuid FROM "+pgx.Identifier{e.schema, "workflow_status"}.Sanitize()+
		" WHERE status = 'PENDING' AND application_version = ? AND executor_id NOT IN ("+store.LiveNodesSQL+")", version).Scan(&ids).Error
	return ids, err
}
