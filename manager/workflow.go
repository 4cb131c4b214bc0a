package manager

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/dbos-inc/dbos-transact-golang/dbos"

	"souk/internal/model/session"
	"souk/internal/platform/logs"
	"souk/internal/platform/store"
	"souk/manager/internal/answer"
	"souk/manager/internal/plan"
	"souk/manager/internal/planner"
)

const (
	// signingWindow is how long after it starts, or resumes, a query may sign new payments.
	signingWindow = 5 * time.Minute
	maxOutages    = 5
)

// run is a query's workflow: plan, run the steps, answer. The engine may run any part again after a crash, so each
// first looks for its own stored result. Planning and answering are one commit each, so they need no engine checkpoint.
func (m *Manager) run(ctx dbos.Context, id string) (session.Status, error) {
	m.running.add(id)
	defer m.running.remove(id)
	deadline := time.Now().Add(signingWindow)
	planned, err := retryOnOutage(ctx, m.cfg.DB, func() (plan.Plan, error) { return m.plan(ctx, id) })
	if err == nil {
		err = m.runSteps(ctx, id, planned.Steps, deadline)
	}
	var status session.Status
	if err == nil {
		status, err = retryOnOutage(ctx, m.cfg.DB, func() (session.Status, error) { return m.finish(ctx, id) })
	}
	if err != nil && ctx.Err() == nil && m.cfg.DB.Membership().Err() == nil {
		m.stalled.Store(id, true)
		m.cfg.Log.Error("a query has stalled, and will be tried again", "session", id, "error", err)
	}
	return status, err
}

// retryOnOutage runs a step again if PostgreSQL failed in the middle of a read. It needs no back-off: the store's next
// call waits until the database is back.
func retryOnOutage[T any](ctx context.Context, db *store.DB, step func() (T, error)) (T, error) {
	for try := 1; ; try++ {
		result, err := step()
		if !db.Shared() || !store.IsOutage(err) || try == maxOutages || ctx.Err() != nil {
			return result, err
		}
	}
}

func (m *Manager) plan(ctx context.Context, id string) (plan.Plan, error) {
	ctx = logs.WithSession(ctx, id)
	row := sessionRow{ID: id}
	if err := m.cfg.DB.Read(ctx).Take(&row).Error; err != nil {
		return plan.Plan{}, err
	}
	if row.Plan != nil {
		if !row.Choice.IsDirect() { // A plan that an older release stored has no flags.
			row.Plan.Steps = planner.MarkDocuments(row.Plan.Steps, plan.Request{Query: row.Query, Text: row.Text})
		}
		return *row.Plan, nil
	}
	d, err := m.draft(ctx, row)
	if err != nil {
		return plan.Plan{}, err
	}
	return d.plan, m.cfg.DB.Write(ctx, func(tx *store.Tx) error {
		if err := tx.Select("plan", "budget").Updates(&sessionRow{ID: id, Plan: &d.plan, Budget: d.budget}).Error; err != nil {
			return err
		}
		for i, step := range d.plan.Steps {
			if err := tx.Create(&stepRow{SessionID: id, ID: step.ID, Status: session.StepPlanned, Cheapest: d.cheapest[i]}).Error; err != nil {
				return err
			}
		}
		return m.cfg.Journal.Append(tx, id, session.Event{Type: session.EventPlanned, Steps: plannedSteps(d.plan)})
	})
}

// runSteps starts all steps at once, and each waits for the steps that it depends on. The order of the calls must not
// change, since the engine numbers its checkpoints by it.
func (m *Manager) runSteps(ctx dbos.Context, id string, steps []plan.Step, deadline time.Time) error {
	ended, place := make(map[string]chan struct{}, len(steps)), make(map[string]int, len(steps))
	for i, step := range steps {
		ended[step.ID], place[step.ID] = make(chan struct{}), i
	}
	failures := make([]error, len(steps))
	var group sync.WaitGroup
	for i, step := range steps {
		outcome, err := dbos.Go(ctx, func(ctx context.Context) (session.StepStatus, error) {
			for _, need := range step.Needs {
				select {
				case <-ended[need]:
					if err := failures[place[need]]; err != nil {
						return "", err // The dependency will be retried, so do not mark this step as skipped.
					}
				case <-ctx.Done():
					return "", ctx.Err()
				}
			}
			return retryOnOutage(ctx, m.cfg.DB, func() (session.StepStatus, error) { return m.runStep(ctx, id, step, deadline) })
		}, dbos.WithStepName(step.ID))
		group.Go(func() {
			defer close(ended[step.ID])
			if failures[i] = err; err == nil {
				failures[i] = (<-outcome).Err
			}
		})
	}
	group.Wait()
	return errors.Join(failures...)
}

func (m *Manager) finish(ctx context.Context, id string) (session.Status, error) {
	ctx = logs.WithSession(ctx, id)
	s, row, err := m.read(ctx, id, false)
	if err != nil || s.Status != session.Running {
		return s.Status, err
	}
	s.Status = finalStatus(s.Steps, row.Plan.Partial, row.Cancelled)
	s.Answer = row.Plan.Declined
	if s.Status != session.Declined {
		s.Answer = answer.Compose(ctx, m.cfg.Model, s, row.Plan.Figures...)
	}
	return s.Status, m.cfg.DB.Write(ctx, func(tx *store.Tx) error {
		if err := tx.Updates(&sessionRow{ID: id, Status: s.Status, Answer: s.Answer, Finished: store.Now()}).Error; err != nil {
			return err
		}
		if s.Status == session.Declined {
			err = m.trimDeclined(tx, row)
		} else if row.Lineage.EarlierID != "" { // Its own follow-ups will need what it followed.
			err = keepForGood(tx, row.Lineage.EarlierID, row.Lineage.DocumentID)
		}
		if err != nil {
			return err
		}
		tx.AfterCommit(func() { m.ended(ctx, s) })
		return m.cfg.Journal.Append(tx, id, session.Event{Type: session.EventComplete})
	})
}

// ended runs after a query's final status is committed and before its followers are notified. So a caller who asks
// again at once is not refused on account of the query that just ended.
func (m *Manager) ended(ctx context.Context, s session.Session) {
	m.running.remove(s.ID)
	took := max(time.Since(s.CreatedAt), 0)
	m.cfg.Log.InfoContext(ctx, "a query ended", "status", s.Status, "steps", len(s.Steps), "spent", s.Spent.String(), "ms", took.Milliseconds())
	if m.cfg.Ended != nil {
		m.cfg.Ended(s.Status, took)
	}
}

func finalStatus(steps []session.Step, leftSomeOut, cancelled bool) session.Status {
	done := func(step session.Step) bool { return step.Status == session.StepDone }
	switch {
	case len(steps) == 0:
		return session.Declined
	case !leftSomeOut && !slices.ContainsFunc(steps, func(step session.Step) bool { return !done(step) }):
		return session.Done
	case cancelled:
		return session.Cancelled
	case slices.ContainsFunc(steps, done):
		return session.Partial
	}
	return session.Failed
}
