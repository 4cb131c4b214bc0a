package manager

import (
	"context"
	"fmt"
	"slices"
	"time"

	"gorm.io/gorm"

	"souk/internal/market/hire"
	"souk/internal/market/journal"
	"souk/internal/model/money"
	"souk/internal/model/session"
	"souk/internal/payment/budget"
	"souk/internal/payment/buyer"
	"souk/internal/platform/store"
	"souk/manager/internal/plan"
)

const cancelledReason = "the query was cancelled"

// runStep hires a worker for one step, whose dependencies have ended. After an error the step is run again later.
func (m *Manager) runStep(ctx context.Context, id string, step plan.Step, deadline time.Time) error {
	row, query := stepRow{SessionID: id, ID: step.ID}, sessionRow{ID: id}
	readStep := func(db *gorm.DB) error { return db.Take(&row).Error }
	if step.Each != nil {
		if err := readStep(m.cfg.DB.Read(ctx)); err != nil {
			return err
		}
		return m.runRows(ctx, row, step)
	}
	err := store.Together(m.cfg.DB.Read(ctx), readStep, func(db *gorm.DB) error { return db.Select("text", "choice", "cancelled").Take(&query).Error })
	stored := row.Status
	if err == nil && row.Status == session.StepPlanned {
		err = m.prepare(ctx, &row, step, query)
	}
	if err != nil {
		return err
	}
	// The step's start and end are stored in the hire's own commits, where it has them.
	setStatus := func(status session.StepStatus) func(*store.Tx) error {
		return func(tx *store.Tx) error {
			if stored == status {
				return nil
			}
			changed := row
			changed.Status = status
			tx.AfterCommit(func() { stored = status })
			return m.writeStep(tx, changed)
		}
	}
	if row.Status == session.StepRunning {
		result, err := m.cfg.Hirer.Hire(ctx, hire.Job{
			Key: jobKey(id, step.ID), SessionID: id, StepID: step.ID, Wallet: m.cfg.Wallet,
			Capability: step.Capability, Input: row.Input, Limits: m.limits(id, step.ID, deadline),
			Terms: termsOf(query.Choice, step), Barred: onlySeller(step),
			Deciding: setStatus(session.StepRunning), Delivered: setStatus(session.StepDone),
		})
		if err != nil {
			return err
		}
		row.Status, row.Error = session.StepDone, result.Failure
		if result.Output == nil {
			row.Status = session.StepFailed
		}
	}
	if row.Status == stored {
		return nil
	}
	return m.saveStep(ctx, row)
}

// prepare works out a step's input and sets it running, or else says why it cannot run.
func (m *Manager) prepare(ctx context.Context, row *stepRow, step plan.Step, query sessionRow) error {
	if query.Cancelled {
		row.Status, row.Error = session.StepSkipped, cancelledReason
		return nil
	}
	outputs, returned, err := m.results(ctx, row.SessionID, step.Needs)
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(step.Needs, func(need string) bool { return outputs[need] == nil }); i >= 0 {
		row.Status, row.Error = session.StepSkipped, fmt.Sprintf("it needs step %s, which was not done", step.Needs[i])
		return nil
	}
	row.Status = session.StepRunning
	row.Input, err = step.Resolve(ctx, plan.Materials{
		Text: query.Text, Outputs: outputs, Fetch: m.fetchPage,
		File: func(r plan.Reference) (string, error) { return m.encodedFile(ctx, row.SessionID, returned, r) },
	})
	if err != nil {
		row.Status, row.Error = session.StepFailed, err.Error()
	}
	return ctx.Err()
}

func (m *Manager) saveStep(ctx context.Context, row stepRow) error {
	return m.cfg.DB.Write(ctx, func(tx *store.Tx) error { return m.writeStep(tx, row) })
}

func (m *Manager) writeStep(tx *store.Tx, row stepRow) error {
	if err := m.cfg.Journal.Append(tx, row.SessionID, session.Event{Type: session.EventStep, StepID: row.ID, Status: row.Status, Error: row.Error}); err != nil {
		return err
	}
	return tx.Later().Updates(&row).Error
}

// limits gives the spending limits for one step. The step may use the session's budget, less the cheapest prices of the
// other steps that are still unpaid, so that it cannot starve them. It also stops the hire if the query was cancelled,
// is too old, or now belongs to another node.
func (m *Manager) limits(id, stepID string, deadline time.Time) buyer.Limits {
	return func(db *gorm.DB) ([]budget.Limit, error) {
		// A payment is held under the session's lock, so it comes wholly before or after a cancellation or another step's.
		if err := journal.Lock(db, id); err != nil {
			return nil, err
		}
		var (
			row       = sessionRow{ID: id}
			shortage  string
			forOthers money.Amount
		)
		err := store.Together(db,
			func(db *gorm.DB) error {
				return db.Select("caller", "caller_cap", "node", "budget", "cancelled").Take(&row).Error
			},
			func(db *gorm.DB) (err error) { shortage, err = m.cfg.Fees.Shortage(db); return err },
			func(db *gorm.DB) (err error) { forOthers, err = keptForOthers(db, id, stepID); return err })
		switch {
		case err != nil:
			return nil, err
		case row.Node != m.cfg.DB.Node():
			return nil, fmt.Errorf("session %s now belongs to the node %s", id, row.Node)
		case row.Cancelled:
			return nil, &hire.Stop{Reason: cancelledReason}
		case isTooOld(db, id, deadline):
			return nil, &hire.Stop{Reason: fmt.Sprintf("the query ran for over %s", signingWindow)}
		case shortage != "":
			return nil, &hire.Stop{Reason: shortage}
		}
		all := []budget.Limit{{Scope: "session/" + id, Max: row.Budget.Minus(forOthers), Name: "the budget"}}
		return append(all, budget.OfCaller(row.Caller, row.CallerCap)...), nil
	}
}

// keptForOthers is the sum of the cheapest prices of a session's other steps that are still unpaid.
func keptForOthers(db *gorm.DB, id, stepID string) (kept money.Amount, err error) {
	var others []stepRow
	err = db.Select("id", "cheapest").Find(&others, "session_id = ? AND id <> ? AND cheapest > 0 AND status IN ('planned', 'running')", id, stepID).Error
	if err != nil {
		return 0, err
	}
	jobs := make([]string, len(others))
	for i, other := range others {
		jobs[i] = jobKey(id, other.ID)
	}
	purchases, err := buyer.BriefsOf(db, jobs)
	for i, other := range others {
		if !slices.ContainsFunc(purchases[jobs[i]], buyer.Purchase.Covers) {
			kept += other.Cheapest
		}
	}
	return kept, err
}
