package manager

import (
	"log/slog"
	"slices"
	"testing"

	"souk/internal/market/journal"
	"souk/internal/model/session"
	"souk/internal/platform/store/storetest"
	"souk/internal/testkit/expect"
)

func TestAStoredQueryThatCannotStartStillGivesItsID(t *testing.T) {
	db := storetest.Open(t)
	m := New(Config{DB: db, Journal: journal.New(db), MaxQueries: 1, Log: slog.New(slog.DiscardHandler)})
	m.engine = expect.Must(m.newEngine(t.Context())) // It has not been launched, so it starts nothing.
	defer m.Close()
	id, err := m.Submit(t.Context(), session.Request{Query: "what is 2 + 2"})
	if open := expect.Must(m.OpenSessions(t.Context())); err != nil || !slices.Equal(open, []string{id}) || m.Running() != 0 {
		t.Errorf("got %q and %v, with %v open and %d running", id, err, open, m.Running())
	}
}
