package journal

import (
	"context"
	"slices"

	"souk/internal/model/session"
)

// maxBuffered bounds the events that are kept for a reader. One that falls further behind reads them from the database.
const maxBuffered = 32

// Reader follows one session. This node's events are handed to it as they commit, so it seldom asks the database.
type Reader struct {
	journal   *Journal
	sessionID string
	changed   chan struct{}

	// buffered holds the events since the last read, and complete says that there are no others. The journal's mutex guards both.
	buffered []eventRow
	complete bool
}

// Follow begins to read a session. With the id "", the Reader only signals, after the events of any session on this node.
func (j *Journal) Follow(sessionID string) *Reader {
	r := &Reader{journal: j, sessionID: sessionID, changed: make(chan struct{}, 1)}
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.readers[sessionID] == nil {
		j.readers[sessionID] = map[*Reader]bool{}
	}
	j.readers[sessionID][r] = true
	return r
}

// Close ends the signals.
func (r *Reader) Close() {
	j := r.journal
	j.mu.Lock()
	defer j.mu.Unlock()
	if delete(j.readers[r.sessionID], r); len(j.readers[r.sessionID]) == 0 {
		delete(j.readers, r.sessionID)
	}
}

// Changed signals after each new event. Signals that pile up are merged.
func (r *Reader) Changed() <-chan struct{} {
	return r.changed
}

// Recheck makes the next read ask the database, in case a notification was lost, as behind a connection pooler.
func (r *Reader) Recheck() {
	r.journal.mu.Lock()
	defer r.journal.mu.Unlock()
	r.buffered, r.complete = nil, false
}

// receive takes a row with no number to mean that there are events which only the database has.
func (r *Reader) receive(row eventRow) {
	if r.buffered = append(r.buffered, row); row.Seq == 0 || len(r.buffered) > maxBuffered {
		r.buffered, r.complete = nil, false
	}
	select {
	case r.changed <- struct{}{}:
	default:
	}
}

// After gives the events with an id above the given one, which must not be below the last that it gave.
func (r *Reader) After(ctx context.Context, id int64) ([]session.Event, error) {
	r.journal.mu.Lock()
	rows, complete := r.buffered, r.complete
	r.buffered, r.complete = nil, true
	r.journal.mu.Unlock()

	rows = slices.DeleteFunc(rows, func(row eventRow) bool { return row.Seq <= id })
	for i, row := range rows {
		complete = complete && row.Seq == id+int64(i)+1
	}
	if complete {
		return decode(rows)
	}
	events, err := r.journal.After(ctx, r.sessionID, id)
	if err != nil {
		r.Recheck()
	}
	return events, err
}
