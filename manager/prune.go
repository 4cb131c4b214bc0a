package manager

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/dbos-inc/dbos-transact-golang/dbos"
)

// PruneWorkflows deletes up to limit of the engine's records of queries that began before a time and have ended. Nothing
// reads those: sessions, receipts and idempotency keys are all in our own tables.
func (m *Manager) PruneWorkflows(ctx context.Context, before time.Time, limit int) (int, error) {
	var running []string
	if err := m.cfg.DB.Read(ctx).Model(&sessionRow{}).Where(isRunning).Pluck("id", &running).Error; err != nil {
		return 0, err
	}
	// Do not filter by workflow status: a node killed just after it stored an answer leaves that workflow pending for
	// ever.
	old, err := dbos.ListWorkflows(m.engine, dbos.WithFilterCreatedBefore(before), dbos.WithFilterLimit(limit+len(running)),
		dbos.WithFilterLoadInput(false), dbos.WithFilterLoadOutput(false))
	if err != nil {
		return 0, err
	}
	var dead []string
	for _, workflow := range old {
		if id, _, _ := strings.Cut(workflow.ID, "@"); len(dead) < limit && !slices.Contains(running, id) {
			dead = append(dead, workflow.ID)
		}
	}
	if len(dead) == 0 {
		return 0, nil
	}
	return len(dead), dbos.DeleteWorkflows(m.engine, dead)
}
