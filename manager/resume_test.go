package manager

import (
	"log/slog"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"souk/internal/market/journal"
	"souk/internal/model/session"
	"souk/internal/platform/store"
	"souk/internal/testkit/expect"
	"souk/manager/internal/plan"
)

func TestAQueryGoesOnAfterAFullDisk(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		db := expect.Must(store.Open(t.Context(), filepath.Join(t.TempDir(), "souk.db")))
		defer db.Close()
		m := New(Config{DB: db, Journal: journal.New(db), Log: slog.New(slog.DiscardHandler)})
		expect.NoError(t, m.Start(t.Context()))
		defer m.Close()
		// Neither the query's end can be stored, nor the engine's note that its workflow failed.
		expect.Must(db.Pool().ExecContext(t.Context(), `
			CREATE TRIGGER ours BEFORE UPDATE ON sessions BEGIN SELECT RAISE(ABORT, 'the disk is full'); END;
			CREATE TRIGGER engines BEFORE UPDATE ON workflow_status BEGIN SELECT RAISE(ABORT, 'the disk is full'); END`))
		expect.NoError(t, db.Write(t.Context(), func(tx *store.Tx) error {
			return tx.Create(&sessionRow{ID: "query", Node: db.Node(), Status: session.Running, Plan: &plan.Plan{Declined: "No."}}).Error
		}))
		open := func() int {
			time.Sleep(3 * resumeEvery)
			return len(expect.Must(m.OpenSessions(t.Context())))
		}
		expect.Equal(t, "open while the disk is full", open(), 1)
		expect.Must(db.Pool().ExecContext(t.Context(), "DROP TRIGGER ours; DROP TRIGGER engines"))
		expect.Equal(t, "open once there is room", open(), 0)
	})
}

func TestAPlanFromAnOlderReleaseKeepsItsDocumentsPrivate(t *testing.T) {
	db := expect.Must(store.Open(t.Context(), filepath.Join(t.TempDir(), "souk.db")))
	defer db.Close()
	stored := &plan.Plan{Steps: []plan.Step{
		{ID: "s1", Capability: "summarize", Input: []byte(`{"text":"{{text}}"}`), Templates: []string{"text"}},
		{ID: "s2", Capability: "sentiment", Input: []byte(`{"text":"{{s1}}"}`), Templates: []string{"text"}, Needs: []string{"s1"}},
		{ID: "s3", Capability: "math", Input: []byte(`{"expression":"2 + 2"}`)},
	}}
	expect.NoError(t, db.Write(t.Context(), func(tx *store.Tx) error {
		return tx.Create(&sessionRow{ID: "query", Query: "summarize this, its mood, and 2 + 2", Text: "We sell in May.", Status: session.Running, Plan: stored}).Error
	}))
	resumed := expect.Must(New(Config{DB: db}).plan(t.Context(), "query"))
	for i, want := range []bool{true, true, false} {
		expect.Equal(t, "private: "+resumed.Steps[i].Capability, termsOf(session.Choice{}, resumed.Steps[i]).Private, want)
	}
}
