package manager

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"time"

	"github.com/dbos-inc/dbos-transact-golang/dbos"

	"souk/internal/chain/stellarrpc"
	"souk/internal/model/session"
	"souk/internal/platform/engine"
	"souk/internal/platform/logs"
	"souk/internal/platform/plaintext"
	"souk/internal/platform/store"
)

const (
	// A query fails at its maxFaults-th error, after about 20 s. Errors that pass by themselves, as when the chain or the
	// database is away, end it only once it has been tried maxTries times, in about a quarter of an hour.
	maxFaults = 8
	maxTries  = 180

	maxCauseLength = 300
)

// retries go on past maxTries only while the failure cannot be stored either, as on a full disk. After an hour of that
// the query is left to the node's next start.
var retries = engine.Retries{Most: 4 * maxTries, First: 500 * time.Millisecond, Longest: 5 * time.Second}

// retry has the engine try a query again, and ends the query as failed if it cannot go on.
func (m *Manager) retry(ctx dbos.Context, id string, first error) error {
	if !store.IsOutage(first) {
		m.cfg.Log.Error("a query has stalled, and will be tried again", "session", id, "error", first)
	}
	tries, faults := 1, 1
	return m.queries.Step(ctx, "retry", retries, func(ctx context.Context) error {
		err := m.advance(ctx, id)
		if err == nil || ctx.Err() != nil {
			return err
		}
		if tries++; !store.IsOutage(err) && !errors.Is(err, stellarrpc.ErrUnreachable) {
			faults++
		}
		if faults < maxFaults && tries < maxTries {
			return err
		}
		if err := m.fail(logs.WithSession(ctx, id), id, err); err != nil {
			return err
		}
		return m.advance(ctx, id) // Only its webhook is left.
	})
}

// fail ends a query with the cause. Payments that it has sent are still followed by the buyer.
func (m *Manager) fail(ctx context.Context, id string, cause error) error {
	reason := "could not go on: " + plaintext.Line(cause.Error(), maxCauseLength)
	// The usual ending keeps the answers of the steps that were done, but the fault may lie in just that.
	if m.failOpenSteps(ctx, id, "the query "+reason) != nil || m.recovering(func() error { return m.finish(ctx, id) }) != nil {
		if err := m.failOutright(ctx, id, "The query "+reason+"."); err != nil {
			return errors.Join(cause, err)
		}
	}
	m.cfg.Log.ErrorContext(ctx, "a query could not go on", "error", cause)
	return nil
}

func (m *Manager) failOpenSteps(ctx context.Context, id, reason string) error {
	var open []stepRow
	err := m.cfg.DB.Read(ctx).Select("session_id", "id").Find(&open, "session_id = ? AND status IN ('planned', 'running')", id).Error
	if err == nil && len(open) == 0 {
		return errors.New("no step is open")
	}
	for _, step := range open {
		step.Status, step.Error = session.StepFailed, reason
		err = errors.Join(err, m.saveStep(ctx, step))
	}
	return err
}

func (m *Manager) failOutright(ctx context.Context, id, answer string) error {
	return m.cfg.DB.Write(ctx, func(tx *store.Tx) error {
		var created []store.Millis
		err := tx.Raw("UPDATE sessions SET status = ?, answer = ?, finished = ? WHERE id = ? AND "+isRunning+" RETURNING created",
			session.Failed, answer, store.Now(), id).Scan(&created).Error
		if err != nil || len(created) == 0 {
			return err
		}
		tx.AfterCommit(func() { m.ended(ctx, session.Session{ID: id, Status: session.Failed, CreatedAt: created[0].Time()}) })
		return m.cfg.Journal.Append(tx, id, session.Event{Type: session.EventComplete})
	})
}

// recovering turns a panic into an error. Otherwise one query would bring down every node that resumed it.
func (m *Manager) recovering(do func() error) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = fmt.Errorf("panic: %v", value)
			m.cfg.Log.Error("a query panicked", "error", err, "stack", string(debug.Stack()))
		}
	}()
	return do()
}
