package manager

import (
	"context"
	"sync"
	"time"

	"souk/internal/session"
)

// seats counts the queries that this node is running. It is in memory, so that a refusal waits for no database.
type seats struct {
	mu    sync.Mutex
	taken map[string]bool
}

// take seats a new query, unless the most are running.
func (s *seats) take(id string, most int) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.taken) >= most {
		return false
	}
	s.add(id)
	return true
}

// hold seats a query that was accepted earlier, even if that makes too many.
func (s *seats) hold(id string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.add(id)
}

func (s *seats) add(id string) {
	if s.taken == nil {
		s.taken = map[string]bool{}
	}
	s.taken[id] = true
}

func (s *seats) free(id string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.taken, id)
}

// Running counts the queries that this node is running.
func (m *Manager) Running() int {
	m.seats.mu.Lock()
	defer m.seats.mu.Unlock()
	return len(m.seats.taken)
}

// ended runs once a query's last status is stored, before its readers hear of it, so they may ask again at once.
func (m *Manager) ended(ctx context.Context, s session.Session) {
	m.seats.free(s.ID)
	took := max(time.Since(s.CreatedAt), 0)
	m.cfg.Log.InfoContext(ctx, "a query ended", "status", s.Status, "steps", len(s.Steps), "spent", s.Spent.String(), "ms", took.Milliseconds())
	if m.cfg.Ended != nil {
		m.cfg.Ended(s.Status, took)
	}
}
