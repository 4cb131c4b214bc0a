package backend

import (
	"fmt"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"souk/internal/ops/datadir"
	"souk/internal/platform/store"
)

const (
	// probeBytes is about what a few queries add to the databases' logs. probeEvery bounds the cost of a flood of checks.
	probeBytes = 1 << 20
	probeEvery = time.Second
	// failureMemory is how long a failed write counts. It must end by itself, as a balancer then sends no more writes.
	failureMemory = 30 * time.Second
)

func (l *listener) serveHealth(w http.ResponseWriter, r *http.Request) {
	switch {
	case l.accepting.Err() != nil:
		askToRetry(w, r, "the node is stopping")
	case !l.guards.Load().storage.works():
		askToRetry(w, r, "the node cannot write to its disk, which may be full")
	default:
		fmt.Fprintln(w, "ok")
	}
}

// storageCheck finds a full disk, even on a node that is idle.
type storageCheck struct {
	dir datadir.Dir
	db  *store.DB
	log *slog.Logger

	mu       sync.Mutex
	probed   time.Time
	probeErr error
}

func (s *storageCheck) works() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if time.Since(s.probed) >= probeEvery {
		err := s.dir.TryWrite(probeBytes)
		if err != nil && s.probeErr == nil {
			s.log.Error("the data folder cannot be written to", "error", err)
		}
		s.probed, s.probeErr = time.Now(), err
	}
	return s.probeErr == nil && time.Since(s.db.LastDiskFailure()) > failureMemory
}
