package manager

import (
	"context"
	"fmt"
	"slices"
	"time"

	"gorm.io/gorm"

	"souk/internal/market/hire"
	"souk/internal/model/session"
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
			Terms: termsOf(query.Choice, step), Barred: barredFor(step),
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
	needed, err := m.results(ctx, row.SessionID, step.Needs)
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(step.Needs, func(need string) bool { return needed[need].output == nil }); i >= 0 {
		row.Status, row.Error = session.StepSkipped, fmt.Sprintf("it needs step %s, which was not done", step.Needs[i])
		return nil
	}
	row.Status = session.StepRunning
	row.Input, err = m.resolve(ctx, row.SessionID, step, query.Text, needed)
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
