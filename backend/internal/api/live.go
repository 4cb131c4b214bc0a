package api

import (
	"time"

	"github.com/gin-gonic/gin"

	"souk/internal/audit/report"
)

const (
	// maxWatchers bounds the open streams. A page that is turned away says that it is not live, and tries again.
	maxWatchers = 1024
	// heartbeatEvery keeps the catalog's age that a page shows up to date.
	heartbeatEvery = 2 * time.Second
)

// heartbeat tells a page whether to fetch itself again. It says nothing of queries, not even that one is running, since a
// worker could tell trials from users' jobs by that.
type heartbeat struct {
	Version  int64     `json:"version"`
	Ledger   uint32    `json:"ledger"`
	SyncedAt time.Time `json:"syncedAt"`
	Now      time.Time `json:"now"`
}

// live streams heartbeats. Each reader takes the latest at its own pace, so a slow one holds up nobody.
func (s *MarketRoutes) live(follower *report.Follower) gin.HandlerFunc {
	return func(c *gin.Context) {
		startStream(c.Writer)
		for {
			version, changed := follower.Version()
			snapshot := s.Catalog.Snapshot()
			if sendEvent(c.Writer, version, heartbeat{version, snapshot.Ledger, snapshot.SyncedAt, time.Now()}) != nil {
				return
			}
			select {
			case <-changed:
			case <-time.After(heartbeatEvery):
			case <-s.Life.Done():
				return
			case <-c.Request.Context().Done():
				return
			}
		}
	}
}
