package manager

import (
	"errors"
	"log/slog"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"souk/internal/market/journal"
	"souk/internal/model/session"
	"souk/internal/platform/engine"
	"souk/internal/platform/store"
	"souk/internal/testkit/expect"
	"souk/manager/internal/plan"
)

// withOpenQuery starts a manager on books that hold one open query and no workflow, after a change to the books.
func withOpenQuery(t *testing.T, planned plan.Plan, change string) (*Manager, func() session.Session) {
	db := expect.Must(store.Open(t.Context(), filepath.Join(t.TempDir(), "souk.db")))
	t.Cleanup(func() { _ = db.Close() })
	log := slog.New(slog.DiscardHandler)
	workflows := engine.New(db, log)
	m := New(Config{DB: db, Engine: workflows, Journal: journal.New(db), Log: log})
	expect.NoError(t, workflows.Start(t.Context()))
	t.Cleanup(func() { _ = workflows.Close() })
	expect.NoError(t, db.Write(t.Context(), func(tx *store.Tx) error {
		err := tx.Create(&sessionRow{ID: "query", Node: db.Node(), Status: session.Running, Plan: &planned}).Error
		for _, step := range planned.Steps {
			err = errors.Join(err, tx.Create(&stepRow{SessionID: "query", ID: step.ID, Status: session.StepPlanned}).Error)
		}
		return errors.Join(err, tx.Exec(change).Error)
	}))
	expect.NoError(t, m.Start(t.Context()))
	return m, func() session.Session {
		time.Sleep(time.Minute)
		s, _, err := m.Session(t.Context(), "query")
		expect.NoError(t, err)
		return s
	}
}

func TestAQueryGoesOnAfterAFullDisk(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		// Neither the query's end can be stored, nor its failure, nor the engine's note of that.
		m, aMinuteLater := withOpenQuery(t, plan.Plan{Declined: "No."}, `
			CREATE TRIGGER ours BEFORE UPDATE ON sessions BEGIN SELECT RAISE(ABORT, 'the disk is full'); END;
			CREATE TRIGGER engines BEFORE UPDATE ON workflow_status BEGIN SELECT RAISE(ABORT, 'the disk is full'); END`)
		expect.Equal(t, "while the disk is full", aMinuteLater().Status, session.Running)
		expect.Must(m.cfg.DB.Pool().ExecContext(t.Context(), "DROP TRIGGER ours; DROP TRIGGER engines"))
		expect.Equal(t, "once there is room", aMinuteLater().Status, session.Declined)
	})
}

func TestAQueryThatCannotGoOnFailsWithTheCause(t *testing.T) {
	const refuse = " BEGIN SELECT RAISE(ABORT, 'a lasting fault'); END"
	oneStep := plan.Plan{Steps: []plan.Step{{ID: "s1", Capability: "math", Input: []byte(`{"expression":"2 + 2"}`)}}}
	twoSteps := plan.Plan{Steps: append(oneStep.Steps, plan.Step{ID: "s2", Capability: "math", Input: []byte(`{}`), Needs: []string{"s1"}})}
	const skip = "UPDATE steps SET status = 'failed' WHERE id = 's1'; " // So the second is skipped, with no hire.
	for name, c := range map[string]struct {
		plan          plan.Plan
		change, cause string
	}{
		"in one step":   {twoSteps, skip + "CREATE TRIGGER fault BEFORE UPDATE ON steps WHEN NEW.status = 'skipped'" + refuse, "a lasting fault"},
		"in every step": {twoSteps, skip + "CREATE TRIGGER fault BEFORE UPDATE ON steps" + refuse, "a lasting fault"},
		"in its answer": {plan.Plan{Declined: "No."}, "CREATE TRIGGER fault BEFORE INSERT ON declined_sessions" + refuse, "a lasting fault"},
		"a panic":       {oneStep, "SELECT 1", "panic"}, // The manager has no hirer.
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				m, aMinuteLater := withOpenQuery(t, c.plan, c.change)
				s := aMinuteLater()
				expect.Equal(t, "status", s.Status, session.Failed)
				expect.Contains(t, s.Answer, c.cause)
				events := expect.Must(m.cfg.Journal.After(t.Context(), s.ID, 0))
				expect.Equal(t, "the last event", events[len(events)-1].Type, session.EventComplete)
				expect.Equal(t, "queries running", m.Running(), 0)
			})
		})
	}
}

func TestAPlanFromAnOlderReleaseKeepsItsDocumentsPrivate(t *testing.T) {
	stored := &plan.Plan{Steps: []plan.Step{
		{ID: "s1", Capability: "summarize", Input: []byte(`{"text":"{{text}}"}`), Templates: []string{"text"}},
		{ID: "s2", Capability: "sentiment", Input: []byte(`{"text":"{{s1}}"}`), Templates: []string{"text"}, Needs: []string{"s1"}},
		{ID: "s3", Capability: "math", Input: []byte(`{"expression":"2 + 2"}`)},
	}}
	row := sessionRow{ID: "query", Query: "summarize this, its mood, and 2 + 2", Text: "We sell in May.", Status: session.Running, Plan: stored}
	resumed := expect.Must(New(Config{}).plan(t.Context(), row))
	for i, want := range []bool{true, true, false} {
		expect.Equal(t, "private: "+resumed.Steps[i].Capability, termsOf(session.Choice{}, resumed.Steps[i]).Private, want)
	}
}
