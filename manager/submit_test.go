package manager

import (
	"log/slog"
	"testing"

	"souk/internal/market/journal"
	"souk/internal/model/session"
	"souk/internal/platform/engine"
	"souk/internal/platform/store/storetest"
	"souk/internal/testkit/expect"
)

func TestAQueryThatGetsNoWorkflowIsNotStored(t *testing.T) {
	db, log := storetest.Open(t), slog.New(slog.DiscardHandler)
	m := New(Config{DB: db, Engine: engine.New(db, log), Journal: journal.New(db), MaxQueries: 1, Log: log}) // The engine has not started.
	id, err := m.Submit(t.Context(), session.Request{Query: "what is 2 + 2"})
	if open := expect.Must(m.OpenSessions(t.Context())); err == nil || len(open) > 0 || m.Running() != 0 {
		t.Errorf("got %q and %v, with %v open and %d running", id, err, open, m.Running())
	}
}
