package manager

import "sync"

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

func (s *seats) has(id string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.taken[id]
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
