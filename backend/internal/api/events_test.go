package api

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/gin-gonic/gin"

	"souk/backend/internal/access"
	"souk/internal/market/journal"
	"souk/internal/model/session"
	"souk/internal/platform/store"
	"souk/internal/platform/store/storetest"
	"souk/manager"
)

// stalledReader is a connection whose buffers are full: a write of an event does not return.
type stalledReader struct {
	*httptest.ResponseRecorder
	stalled func()
}

func (r stalledReader) Write(data []byte) (int, error) {
	if len(data) > 0 {
		r.stalled()
	}
	return len(data), nil
}

func TestReadersWhoHaveStoppedReadingHoldUpNobody(t *testing.T) {
	const stalled, events = 32, 50 // More readers than the database has connections.
	db := storetest.Open(t)
	s := testRouter(t, db).MountMarket(Market{Journal: journal.New(db), Manager: manager.New(manager.Config{DB: db})})
	add := func(kind session.EventType, statement string) {
		err := db.Write(t.Context(), func(tx *store.Tx) error {
			if err := tx.Exec(statement).Error; err != nil {
				return err
			}
			return s.Journal.Append(tx, "s", session.Event{Type: kind})
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	read := func(w http.ResponseWriter) {
		c, _ := gin.CreateTestContext(w)
		c.Request = httptest.NewRequestWithContext(context.WithValue(t.Context(), callerKey{}, access.Caller{MaySpend: true}), http.MethodGet, "/", nil)
		c.AddParam("sessionId", "s")
		if err := s.events(c); err != nil {
			t.Error(err)
		}
	}
	add(session.EventAccepted, `INSERT INTO sessions (id, caller, caller_cap, request_key, request_hash, node, query, text, budget, status,
		cancelled, answer, created, finished) VALUES ('s', '', 0, '', '', '', 'q', '', 1, 'running', FALSE, '', 1, 0)`)

	var readers, stuck sync.WaitGroup
	release := make(chan struct{})
	defer readers.Wait()
	defer close(release)
	for range stalled {
		stuck.Add(1)
		readers.Go(func() { read(stalledReader{httptest.NewRecorder(), sync.OnceFunc(func() { stuck.Done(); <-release })}) })
	}
	stuck.Wait()

	var following sync.WaitGroup
	healthy := httptest.NewRecorder()
	following.Go(func() { read(healthy) })
	for range events - 2 {
		add(session.EventStep, "UPDATE sessions SET answer = ''")
	}
	add(session.EventComplete, "UPDATE sessions SET status = 'done'")
	following.Wait()
	if got := strings.Count(healthy.Body.String(), "\ndata: "); got != events {
		t.Errorf("the reader who kept up got %d events, want %d", got, events)
	}
}
