package manager

import (
	"cmp"
	"context"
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

// signingWindow is how long after it starts, or resumes, a query may sign new payments.
const signingWindow = 5 * time.Minute

// run is a query's workflow. Its first try is no step of the engine's, since a checkpoint would cost a commit and add
// nothing: each part of a query stores its own result, and looks for it first.
func (m *Manager) run(ctx dbos.Context, id string) error {
	if stored, waiting := m.storing.Load(id); waiting {
		<-stored.(chan struct{})
	}
	defer m.running.remove(id)
	err := m.advance(ctx, id)
	if err == nil || ctx.Err() != nil || m.cfg.DB.Membership().Err() != nil {
		return err
	}
	return m.retry(ctx, id, err)
}

// holdWorkflow makes a query's workflow wait at its start, until its session has been stored and release is called.
func (m *Manager) holdWorkflow(id string) (release func()) {
	stored := make(chan struct{})
	m.storing.Store(id, stored)
	return func() {
		close(stored)
		m.storing.Delete(id)
	}
}

// advance takes a query from wherever it stands to its end: plan, run the steps, answer.
func (m *Manager) advance(ctx context.Context, id string) error {
	ctx, deadline := logs.WithSession(ctx, id), time.Now().Add(signingWindow)
	var row sessionRow
	// There is no row if Submit was interrupted, or found the request to be a repeat.
	if err := m.cfg.DB.Read(ctx).Limit(1).Find(&row, "id = ?", id).Error; err != nil {
		return err
	} else if row.Status != session.Running {
		return m.notify(ctx, row)
	}
	m.running.add(id)
	if err := m.takeOver(ctx, row); err != nil {
		return err
	}
	return m.recovering(func() error {
		planned, err := m.plan(ctx, row)
		if err != nil {
			return err
		}
		if err := m.runSteps(ctx, id, planned.Steps, deadline); err != nil {
			return err
		}
		if err := m.finish(ctx, id); err != nil {
			return err
		}
		return m.notify(ctx, row)
	})
}

// takeOver makes this node the only one that may sign for a session whose workflow it has taken over.
func (m *Manager) takeOver(ctx context.Context, row sessionRow) error {
	if row.Node == m.cfg.DB.Node() {
		return nil
	}
	return m.cfg.DB.Write(ctx, func(tx *store.Tx) error {
		tx.AfterCommit(func() { m.cfg.Log.InfoContext(ctx, "took over a query", "from", row.Node) })
		return tx.Model(&sessionRow{ID: row.ID}).Update("node", m.cfg.DB.Node()).Error
	})
}

func (m *Manager) plan(ctx context.Context, row sessionRow) (plan.Plan, error) {
	id := row.ID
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
	return d.plan.WithoutRows(), m.cfg.DB.Write(ctx, func(tx *store.Tx) error {
		if err := tx.Later().Select("plan", "budget").Updates(&sessionRow{ID: id, Plan: &d.plan, Budget: d.budget}).Error; err != nil {
			return err
		}
		for i, step := range d.plan.Steps {
			if err := tx.Later().Create(&stepRow{SessionID: id, ID: step.ID, Status: session.StepPlanned, Cheapest: d.cheapest[i]}).Error; err != nil {
				return err
			}
		}
		if err := storeTable(tx, id, d.plan); err != nil {
			return err
		}
		return m.cfg.Journal.Append(tx, id, session.Event{Type: session.EventPlanned, Steps: plannedSteps(d.plan)})
	})
}

// runSteps starts all steps at once, and each waits for the steps that it depends on.
func (m *Manager) runSteps(ctx context.Context, id string, steps []plan.Step, deadline time.Time) error {
	ended, place := make(map[string]chan struct{}, len(steps)), make(map[string]int, len(steps))
	for i, step := range steps {
		ended[step.ID], place[step.ID] = make(chan struct{}), i
	}
	failures := make([]error, len(steps))
	var group sync.WaitGroup
	for i, step := range steps {
		group.Go(func() {
			defer close(ended[step.ID])
			for _, need := range step.Needs {
				<-ended[need]
				if failures[i] = failures[place[need]]; failures[i] != nil {
					return // The dependency will be tried again, so this step is not skipped.
				}
			}
			failures[i] = m.recovering(func() error { return m.runStep(ctx, id, step, deadline) })
		})
	}
	group.Wait()
	return cmp.Or(failures...)
}

func (m *Manager) finish(ctx context.Context, id string) error {
	s, row, err := m.read(ctx, id, false)
	if err != nil || s.Status != session.Running {
		return err
	}
	s.Status = finalStatus(s.Steps, row.Plan.Partial, row.Cancelled)
	s.Answer = row.Plan.Declined
	if row.Plan.IsForRows() {
		if s.Answer, err = m.answerRows(ctx, s, *row.Plan); err != nil {
			return err
		}
	} else if s.Status != session.Declined {
		s.Answer = answer.Compose(ctx, m.cfg.Model, s, row.Plan.Figures...)
	}
	return m.cfg.DB.Write(ctx, func(tx *store.Tx) error {
		if err := tx.Later().Updates(&sessionRow{ID: id, Status: s.Status, Answer: s.Answer, Finished: store.Now()}).Error; err != nil {
			return err
		}
		if s.Status == session.Declined {
			err = m.trimDeclined(tx, row)
		} else if row.Lineage.EarlierID != "" { // Its own follow-ups will need what it followed.
			err = exemptFromTrimming(tx, row.Lineage.EarlierID, row.Lineage.DocumentID)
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
	case slices.ContainsFunc(steps, session.Step.HasResult):
		return session.Partial
	}
	return session.Failed
}
