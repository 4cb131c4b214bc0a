// Package journal stores each session's numbered events and wakes their readers.
package journal

import (
	"context"
	"encoding/json"
	"fmt"
	"sync"
	"time"

	"souk/internal/model/session"
	"souk/internal/platform/ctxsync"
	"souk/internal/platform/store"
)

// pollEvery is how late a reader may hear of an event that another node has stored.
const pollEvery = 50 * time.Millisecond

// Journal is safe for concurrent use. Readers fetch from the database at their own pace, so a slow one holds up nobody.
type Journal struct {
	db *store.DB

	mu       sync.Mutex
	watchers map[chan struct{}]string
}

// New makes a Journal.
func New(db *store.DB) *Journal {
	return &Journal{db: db, watchers: map[chan struct{}]string{}}
}

type eventRow struct {
	SessionID string
	Seq       int64
	Data      string
}

func (eventRow) TableName() string { return "events" }

// Append adds an event in the transaction that makes it true.
func (j *Journal) Append(tx *store.Tx, sessionID string, event session.Event) error {
	event.At = store.Now().Time()
	data, err := json.Marshal(event)
	if err != nil {
		return fmt.Errorf("encode a %s event: %w", event.Type, err)
	}
	tx.AfterCommit(func() { j.wake(sessionID) })
	return tx.Exec("INSERT INTO events (session_id, seq, data) SELECT ?, COALESCE(MAX(seq), 0) + 1, ? FROM events WHERE session_id = ?",
		sessionID, string(data), sessionID).Error
}

// Delete removes a session's events.
func (j *Journal) Delete(tx *store.Tx, sessionID string) error {
	return tx.Exec("DELETE FROM events WHERE session_id = ?", sessionID).Error
}

// After reads a session's events with an id above the given one.
func (j *Journal) After(ctx context.Context, sessionID string, id int64) ([]session.Event, error) {
	var rows []eventRow
	if err := j.db.Read(ctx).Where("session_id = ? AND seq > ?", sessionID, id).Order("seq").Find(&rows).Error; err != nil {
		return nil, err
	}
	events := make([]session.Event, len(rows))
	for i, row := range rows {
		if err := json.Unmarshal([]byte(row.Data), &events[i]); err != nil {
			return nil, fmt.Errorf("decode event %d: %w", row.Seq, err)
		}
		events[i].ID = row.Seq
	}
	return events, nil
}

// Watch signals after each new event of a session, or of any session if the id is "". Signals that pile up are merged.
func (j *Journal) Watch(sessionID string) (changed <-chan struct{}, stop func()) {
	watcher := make(chan struct{}, 1)
	j.mu.Lock()
	defer j.mu.Unlock()
	j.watchers[watcher] = sessionID
	return watcher, func() {
		j.mu.Lock()
		defer j.mu.Unlock()
		delete(j.watchers, watcher)
	}
}

// FollowOthers wakes the readers of sessions that other nodes run, until ctx ends. It asks the database, so no outage can
// lose a signal, and only while there are readers.
func (j *Journal) FollowOthers(ctx context.Context) {
	for seen := map[string]int64{}; ctxsync.Sleep(ctx, pollEvery) == nil; {
		watched := j.watched()
		if len(watched) == 0 {
			continue
		}
		var latest []eventRow
		if j.db.Read(ctx).Select("session_id, MAX(seq) AS seq").Where("session_id IN ?", watched).Group("session_id").Find(&latest).Error != nil {
			continue
		}
		before := seen
		seen = make(map[string]int64, len(latest))
		for _, row := range latest {
			if seen[row.SessionID] = row.Seq; row.Seq != before[row.SessionID] {
				j.wake(row.SessionID)
			}
		}
	}
}

func (j *Journal) watched() (sessionIDs []string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, id := range j.watchers {
		if id != "" {
			sessionIDs = append(sessionIDs, id)
		}
	}
	return sessionIDs
}

func (j *Journal) wake(sessionID string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	for watcher, wanted := range j.watchers {
		if wanted == sessionID || wanted == "" {
			select {
			case watcher <- struct{}{}:
			default:
			}
		}
	}
}
