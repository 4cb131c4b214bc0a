package engine

import (
	"context"
	"errors"
	"math"
	"time"

	"github.com/dbos-inc/dbos-transact-golang/dbos"
)

// Workflow is one kind of durable work. Each run of it has an id, which is also its only input: what else it needs is
// in its owner's tables.
type Workflow struct {
	engine *Engine
	name   string
	body   func(ctx dbos.Context, id string) error
}

// Register adds a kind of workflow, before Start. The name is stored, so it must never change. After a restart or a
// takeover, body runs again from its start, and only its steps and sleeps that had ended are skipped.
func (e *Engine) Register(name string, body func(ctx dbos.Context, id string) error) *Workflow {
	w := &Workflow{engine: e, name: name, body: body}
	e.registrations = append(e.registrations, func() {
		// Money may be in flight, so a workflow is resumed however often its node stops.
		dbos.RegisterWorkflow(e.dbos, w.run, dbos.WithWorkflowName(name), dbos.WithInstance(w), dbos.WithMaxRecoveryAttempts(math.MaxInt32-1))
	})
	return w
}

// ConfigName implements dbos.ConfiguredInstance, by which DBOS tells the kinds apart.
func (w *Workflow) ConfigName() string {
	return w.name
}

func (w *Workflow) run(ctx dbos.Context, id string) (struct{}, error) {
	err := w.body(ctx, id)
	w.engine.holdIfEvicted(ctx)
	return struct{}{}, err
}

// holdIfEvicted keeps DBOS from recording a failure that is only this node's. The workflow stays open for another.
func (e *Engine) holdIfEvicted(ctx context.Context) {
	if e.db.Membership().Err() != nil {
		<-ctx.Done()
	}
}

// Start stores a run and begins it here, unless one with that id is stored: open, or ended and not yet pruned.
func (w *Workflow) Start(id string) error {
	if w.engine.dbos == nil {
		return errors.New("this node runs no workflows")
	}
	_, err := dbos.RunWorkflow(w.engine.dbos, w.run, id, dbos.WithWorkflowID(w.name+"/"+id), dbos.WithRunInstance(w))
	w.engine.db.NoteFailure(err)
	return err
}

// Restart is Start that also replaces a run that has ended.
func (w *Workflow) Restart(id string) error {
	ended, err := w.engine.list(dbos.WithFilterWorkflowIDs(w.name+"/"+id), dbos.WithFilterStatus(endedStatuses...))
	if err == nil && len(ended) > 0 {
		err = dbos.DeleteWorkflows(w.engine.dbos, ended)
	}
	if err != nil {
		return err
	}
	return w.Start(id)
}

// IsOpen says whether a run is stored, and has not ended.
func (w *Workflow) IsOpen(id string) (bool, error) {
	open, err := w.engine.list(dbos.WithFilterWorkflowIDs(w.name+"/"+id), dbos.WithFilterStatus(dbos.WorkflowStatusPending, dbos.WorkflowStatusEnqueued))
	return len(open) > 0, err
}

// Retries bounds the tries of a step. The pause between them doubles from First to Longest.
type Retries struct {
	Most           int
	First, Longest time.Duration
}

// Step runs do until it succeeds or has no retries left, and records how it ended. A body must call its steps in the
// same order each time that it runs.
func (w *Workflow) Step(ctx dbos.Context, name string, retries Retries, do func(context.Context) error) error {
	_, err := dbos.RunAsStep(ctx, func(ctx context.Context) (struct{}, error) {
		defer w.engine.holdIfEvicted(ctx)
		return struct{}{}, do(ctx)
	}, dbos.WithStepName(name), dbos.WithStepMaxRetries(retries.Most), dbos.WithStepBaseInterval(retries.First), dbos.WithStepMaxInterval(retries.Longest))
	return err
}
