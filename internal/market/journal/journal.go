// Package journal stores each session's numbered events and wakes their readers.
package journal

import (
	"context"
	"encoding/json"
	"fmt"
	"sync"

	"gorm.io/gorm"

	"souk/internal/model/session"
	"souk/internal/platform/store"
)

// Journal is safe for concurrent use. Readers go at their own pace, so a slow one holds up nobody.
type Journal struct {
	db *store.DB

	mu sync.Mutex
	// readers are by session. Those under "" are woken by any session on this node.
	readers map[string]map[*Reader]bool
}

// New makes a Journal.
func New(db *store.DB) *Journal {
	return &Journal{db: db, readers: map[string]map[*Reader]bool{}}
}

type eventRow struct {
	SessionID string
	Seq       int64
	Data      string
}

func (eventRow) TableName() string { return "events" }

// Lock makes the transactions of one session take turns. Call it before touching a row that sessions share, such as a
// daily cap, so that all take their locks in one order. Outside a transaction it does nothing.
func Lock(db *gorm.DB, sessionID string) error {
	return store.LockRow(db, "sessions", sessionID)
}

// Append adds an event in the transaction that makes it true.
func (j *Journal) Append(tx *store.Tx, sessionID string, event session.Event) error {
	event.At = store.Now().Time()
	data, err := json.Marshal(event)
	if err != nil {
		return fmt.Errorf("encode a %s event: %w", event.Type, err)
	}
	if err := Lock(tx.DB, sessionID); err != nil { // Events are numbered in the order of their commits, with no gap.
		return err
	}
	row := &eventRow{SessionID: sessionID, Data: string(data)}
	tx.AfterCommit(func() {
		j.publish(sessionID, *row)
		j.publish("", eventRow{})
		j.db.Notify(sessionID)
	})
	return tx.NumberLater(&row.Seq,
		"INSERT INTO events (session_id, seq, data) SELECT ?, COALESCE(MAX(seq), 0) + 1, ? FROM events WHERE session_id = ? RETURNING seq",
		sessionID, row.Data, sessionID)
}

// Delete removes a session's events.
func (j *Journal) Delete(tx *store.Tx, sessionID string) error {
	return tx.Later().Exec("DELETE FROM events WHERE session_id = ?", sessionID).Error
}

// Reopen takes back the last event of a session that had ended and now goes on, since readers stop at that one.
func (j *Journal) Reopen(tx *store.Tx, sessionID string) error {
	return tx.Exec("DELETE FROM events WHERE session_id = ? AND seq = (SELECT MAX(seq) FROM events WHERE session_id = ?)", sessionID, sessionID).Error
}

// After reads a session's events with an id above the given one.
func (j *Journal) After(ctx context.Context, sessionID string, id int64) ([]session.Event, error) {
	var rows []eventRow
	if err := j.db.Read(ctx).Where("session_id = ? AND seq > ?", sessionID, id).Order("seq").Find(&rows).Error; err != nil {
		return nil, err
	}
	return decode(rows)
}

func decode(rows []eventRow) ([]session.Event, error) {
	events := make([]session.Event, len(rows))
	for i, row := range rows {
		if err := json.Unmarshal([]byte(row.Data), &events[i]); err != nil {
			return nil, fmt.Errorf("decode event %d: %w", row.Seq, err)
		}
		events[i].ID = row.Seq
	}
	return events, nil
}

// FollowOthers wakes the readers of sessions that other nodes run, until ctx ends.
func (j *Journal) FollowOthers(ctx context.Context) {
	j.db.Listen(ctx, func(sessionID string) {
		if sessionID != store.Anything {
			j.publish(sessionID, eventRow{})
			return
		}
		j.mu.Lock()
		defer j.mu.Unlock()
		for _, readers := range j.readers {
			for reader := range readers {
				reader.receive(eventRow{})
			}
		}
	})
}

func (j *Journal) publish(sessionID string, row eventRow) {
	j.mu.Lock()
	defer j.mu.Unlock()
	for reader := range j.readers[sessionID] {
		reader.receive(row)
	}
}
