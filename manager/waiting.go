package manager

import (
	"context"
	"slices"

	"gorm.io/gorm"

	"souk/internal/payment/buyer"
)

// A query may wait a day for a job under escrow. That time does not count against it, and it does not hold up others.

// maxWaiting bounds the waiting queries that Config.MaxQueries does not count.
const maxWaiting = 1000

// admit says whether there was room for one more query.
func (m *Manager) admit(ctx context.Context, id string) bool {
	if m.running.tryAdd(id, m.cfg.MaxQueries) {
		return true
	}
	waiting, _ := buyer.Waiting(m.cfg.DB.Read(ctx)) // If the read fails, they count.
	return m.running.tryAdd(id, m.cfg.MaxQueries+min(m.running.among(waiting), maxWaiting))
}

// withoutWaiting leaves out the sessions that wait for a job under escrow.
func withoutWaiting(db *gorm.DB, ids []string) ([]string, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	waiting, err := buyer.Waiting(db)
	return slices.DeleteFunc(ids, func(id string) bool { return slices.Contains(waiting, id) }), err
}
