package journal_test

import (
	"errors"
	"reflect"
	"sync"
	"testing"

	"souk/internal/market/journal"
	"souk/internal/model/session"
	"souk/internal/platform/store"
	"souk/internal/platform/store/storetest"
)

func TestEventsAreNumberedBySessionAndWakeOnlyOnCommit(t *testing.T) {
	db := storetest.Open(t)
	j := journal.New(db)
	write := func(id string, outcome error) error {
		return db.Write(t.Context(), func(tx *store.Tx) error {
			err := tx.Exec(`INSERT INTO sessions (id, caller, caller_cap, request_key, request_hash, node, query, text, budget, status,
				cancelled, answer, created, finished) VALUES (?, '', 0, '', '', '', '', '', 0, 'running', false, '', 0, 0)
				ON CONFLICT DO NOTHING`, id).Error
			return errors.Join(err, j.Append(tx, id, session.Event{Type: session.EventStep, StepID: id}), outcome)
		})
	}
	reader, all := j.Follow("a"), j.Follow("")
	defer all.Close()
	ofA, ofAll := reader.Changed(), all.Changed()
	if events, err := reader.After(t.Context(), 0); err != nil || len(events) > 0 {
		t.Fatalf("got %v and %v before any event", events, err)
	}

	if write("a", errors.New("rolled back")) == nil || len(ofA)+len(ofAll) > 0 {
		t.Fatal("an event that was rolled back woke a reader")
	}
	if err := write("b", nil); err != nil || len(ofA) != 0 || len(ofAll) != 1 {
		t.Fatalf("an event of b woke %d readers of a and %d of all (%v)", len(ofA), len(ofAll), err)
	}
	var group sync.WaitGroup
	for range 10 {
		group.Go(func() {
			if err := write("a", nil); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	events, err := reader.After(t.Context(), 4)
	if stored, _ := j.After(t.Context(), "a", 4); !reflect.DeepEqual(events, stored) {
		t.Errorf("the reader got %+v, and %+v is stored", events, stored)
	}
	if err != nil || len(events) != 6 || len(ofA) != 1 {
		t.Fatalf("got %d events and %d signals (%v)", len(events), len(ofA), err)
	}
	for i, event := range events {
		if event.ID != int64(5+i) || event.StepID != "a" || event.At.IsZero() {
			t.Errorf("event %d is %+v", 5+i, event)
		}
	}
	<-ofA
	reader.Close()
	if err := write("a", nil); err != nil || len(ofA) != 0 {
		t.Errorf("a reader that had stopped was woken (%v)", err)
	}
}
