package manager

import (
	"context"
	"slices"
	"time"

	"gorm.io/gorm"

	"souk/internal/payment/buyer"
	"souk/internal/platform/store"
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

// among counts the queries of a list, which may repeat them, that are in the set.
func (s *runningSet) among(ids []string) (count int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, id := range slices.Compact(slices.Sorted(slices.Values(ids))) {
		if _, running := s.ids[id]; running {
			count++
		}
	}
	return count
}

// withoutWaiting leaves out the sessions that wait for a job under escrow.
func withoutWaiting(db *gorm.DB, ids []string) ([]string, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	waiting, err := buyer.Waiting(db)
	return slices.DeleteFunc(ids, func(id string) bool { return slices.Contains(waiting, id) }), err
}

// isTooOld says whether a query may sign no more payments. Its window begins anew when a job under escrow ends.
func isTooOld(db *gorm.DB, id string, deadline time.Time) bool {
	if time.Now().Before(deadline) {
		return false
	}
	waited, _ := buyer.WaitedSince(db, id, store.Now().Add(-signingWindow)) // If the read fails, nothing is signed.
	return !waited
}
