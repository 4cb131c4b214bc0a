// Package engine runs durable workflows on DBOS, in the node's database. DBOS stores them, resumes them after a restart,
// and retries their steps. This package adds what several nodes need: it hands a dead node's workflows back to DBOS.
package engine

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/dbos-inc/dbos-transact-golang/dbos"
	_ "github.com/dbos-inc/dbos-transact-golang/dbos/driver/sqlite" // Lets DBOS use the node's database.

	"souk/internal/platform/logs"
	"souk/internal/platform/store"
)

const (
	// version is pinned, so that a new binary resumes the workflows that an old one left open. Those of firstVersion are
	// never resumed: they were all queries, which the manager starts again from their sessions.
	version, firstVersion = "2", "1"

	shutdownWait = 10 * time.Second
)

// Engine is safe for concurrent use once it has started.
type Engine struct {
	db  *store.DB
	log *slog.Logger
	// registrations wait for Start, since a node that only reads never touches DBOS.
	registrations []func()

	dbos dbos.Context
	// schema holds DBOS's tables on PostgreSQL.
	schema     string
	background sync.WaitGroup
}

// New makes an Engine that runs nothing until Start.
func New(db *store.DB, log *slog.Logger) *Engine {
	return &Engine{db: db, log: log}
}

// Start resumes the open workflows, and lets new ones start.
func (e *Engine) Start(ctx context.Context) error {
	if err := e.start(ctx); err != nil {
		return fmt.Errorf("start the workflow engine: %w", err)
	}
	return nil
}

func (e *Engine) start(ctx context.Context) error {
	departure := e.db.Departure()
	if err := e.connect(ctx); err != nil {
		return err
	}
	for _, register := range e.registrations {
		register()
	}
	if e.db.Shared() {
		if err := e.takeOver(ctx); err != nil {
			return err
		}
		e.background.Go(func() { e.keepTakingOver(departure) })
	}
	return dbos.Launch(e.dbos)
}

func (e *Engine) connect(ctx context.Context) error {
	config := dbos.Config{AppName: "souk", ApplicationVersion: version, ExecutorID: e.db.Node(), Logger: logs.WarningsOnly(e.log)}
	if e.db.Shared() {
		err := e.db.Read(ctx).Raw("SELECT " + SchemaSQL).Scan(&e.schema).Error
		if err != nil {
			return err
		}
		config.SystemDBPool, config.DatabaseSchema = e.db.Postgres(), e.schema
	} else {
		config.SQLiteSystemDB = e.db.Pool()
	}
	unlock, err := e.db.Lock(ctx, "engine") // DBOS migrates its own tables, with no lock of its own.
	if err != nil {
		return err
	}
	defer unlock()
	if e.dbos, err = dbos.NewContext(context.WithoutCancel(ctx), config); err != nil || e.db.Shared() {
		return err
	}
	// DBOS looks for queued workflows every second. SQLite cannot use DBOS's own index for that, and would read every
	// workflow while it holds the one writing connection.
	_, err = e.db.Pool().ExecContext(ctx,
		"CREATE INDEX IF NOT EXISTS workflows_queued ON workflow_status (queue_name, status) WHERE queue_name IS NOT NULL")
	return err
}

// Close interrupts the running workflows, which the next Start, or another node, resumes.
func (e *Engine) Close() error {
	if e.dbos == nil {
		return nil
	}
	defer e.background.Wait()
	return dbos.Shutdown(e.dbos, shutdownWait)
}

// Prune deletes the records of up to limit workflows that began before a time and will not run again.
func (e *Engine) Prune(_ context.Context, before time.Time, limit int) (int, error) {
	old := []dbos.ListWorkflowsOption{dbos.WithFilterCreatedBefore(before), dbos.WithFilterLimit(limit)}
	ids, err := e.list(append(old, dbos.WithFilterAppVersion(firstVersion))...)
	if err == nil && len(ids) < limit {
		var ended []string
		ended, err = e.list(append(old, dbos.WithFilterAppVersion(version), dbos.WithFilterStatus(endedStatuses...))...)
		ids = append(ids, ended[:min(len(ended), limit-len(ids))]...)
	}
	if err != nil || len(ids) == 0 {
		return 0, err
	}
	return len(ids), dbos.DeleteWorkflows(e.dbos, ids)
}

var endedStatuses = []dbos.WorkflowStatusType{
	dbos.WorkflowStatusSuccess, dbos.WorkflowStatusError, dbos.WorkflowStatusCancelled, dbos.WorkflowStatusMaxRecoveryAttemptsExceeded,
}

func (e *Engine) list(filters ...dbos.ListWorkflowsOption) (ids []string, err error) {
	found, err := dbos.ListWorkflows(e.dbos, append(filters, dbos.WithFilterLoadInput(false), dbos.WithFilterLoadOutput(false))...)
	for _, workflow := range found {
		ids = append(ids, workflow.ID)
	}
	return ids, err
}
