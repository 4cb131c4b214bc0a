package manager

import (
	"slices"
	"sync"
)

// runningSet holds the ids of the queries that this node is running, to limit how many run at once. It is in memory,
// so that an overloaded node can refuse a query without waiting for the database.
type runningSet struct {
	mu  sync.Mutex
	ids map[string]bool
}

// tryAdd admits a new query, unless limit are already running.
func (s *runningSet) tryAdd(id string, limit int) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.ids) >= limit {
		return false
	}
	s.addLocked(id)
	return true
}

// add ignores the limit: it is for a query that was accepted earlier and is being resumed.
func (s *runningSet) add(id string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.addLocked(id)
}

func (s *runningSet) addLocked(id string) {
	if s.ids == nil {
		s.ids = map[string]bool{}
	}
	s.ids[id] = true
}

func (s *runningSet) remove(id string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.ids, id)
}

// Running counts the queries that this node is running.
func (m *Manager) Running() int {
	m.running.mu.Lock()
	defer m.running.mu.Unlock()
	return len(m.running.ids)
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
