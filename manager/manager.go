// Package manager turns a query into a plan, hires a worker for each step, and answers. Each query is a durable
// workflow: after a crash it goes on by itself.
//
// The package is the node's own wiring, not an API for other programs; they use HTTP.
package manager

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"github.com/dbos-inc/dbos-transact-golang/dbos"
	_ "github.com/dbos-inc/dbos-transact-golang/dbos/driver/sqlite" // Lets DBOS use the node's database.

	"souk/internal/allowance"
	"souk/internal/hire"
	"souk/internal/journal"
	"souk/internal/llm"
	"souk/internal/pace"
	"souk/internal/session"
	"souk/internal/store"
)

const (
	// workflowVersion is pinned, so that a new binary picks up the queries that an old one left open.
	workflowVersion = "1"
	// nodeID names the one node that a data folder has.
	nodeID = "local"

	reviveEvery  = 5 * time.Second
	shutdownWait = 10 * time.Second
)

// Config is what a Manager works with.
type Config struct {
	DB      *store.DB
	Journal *journal.Journal
	Hirer   *hire.Hirer
	// Wallet is the account that pays.
	Wallet string
	// WalletLimits gives the caps on that wallet, and Fees the one on the node's network fees.
	WalletLimits func(wallet string) []allowance.Limit
	Fees         *allowance.FeeMeter
	// Model is nil if none is set.
	Model *llm.Model
	// Pages fetches the URLs that queries name.
	Pages *http.Client
	Log   *slog.Logger
}

// Manager is safe for concurrent use.
type Manager struct {
	cfg      Config
	engine   dbos.Context
	reviving sync.WaitGroup
}

// New makes a Manager that can quote and read sessions. It runs none until Start.
func New(cfg Config) *Manager {
	return &Manager{cfg: cfg}
}

// Start resumes the open queries and lets new ones run. Call it before any concurrent use.
func (m *Manager) Start(ctx context.Context) error {
	engine, err := dbos.NewContext(context.WithoutCancel(ctx), dbos.Config{
		AppName: "souk", ApplicationVersion: workflowVersion, ExecutorID: nodeID,
		SQLiteSystemDB: m.cfg.DB.Pool(), Logger: m.cfg.Log,
	})
	if err != nil {
		return fmt.Errorf("start the workflow engine: %w", err)
	}
	// However often the process dies, a query that may hold money is never given up.
	dbos.RegisterWorkflow(engine, m.run, dbos.WithWorkflowName("query"), dbos.WithMaxRecoveryAttempts(1<<30))
	if err := dbos.Launch(engine); err != nil {
		return fmt.Errorf("start the workflow engine: %w", err)
	}
	m.engine = engine
	m.reviving.Go(func() {
		for pace.Sleep(engine, reviveEvery) == nil {
			if err := m.reviveAll(engine); err != nil && engine.Err() == nil {
				m.cfg.Log.Warn("open queries could not be checked on", "error", err)
			}
		}
	})
	return m.reviveAll(ctx)
}

func (m *Manager) reviveAll(ctx context.Context) error {
	open, err := m.Open(ctx)
	for _, id := range open {
		err = errors.Join(err, m.revive(id))
	}
	return err
}

// Open lists the sessions that are running.
func (m *Manager) Open(ctx context.Context) ([]string, error) {
	var ids []string
	err := m.cfg.DB.Read(ctx).Model(&sessionRow{}).Where(isRunning).Pluck("id", &ids).Error
	return ids, err
}

// revive covers the open sessions that the engine does not resume: one that was stored just before a crash, and one
// whose workflow ended in an error. Every step finds its own earlier work, so starting again repeats none of it.
func (m *Manager) revive(id string) error {
	if handle, err := dbos.RetrieveWorkflow[session.Status](m.engine, id); err == nil {
		state, err := handle.GetStatus()
		if err != nil || state.Status == dbos.WorkflowStatusPending || state.Status == dbos.WorkflowStatusEnqueued ||
			state.Status == dbos.WorkflowStatusSuccess {
			return err
		}
		if err := dbos.DeleteWorkflows(m.engine, []string{id}); err != nil {
			return err
		}
	}
	return m.launch(id)
}

func (m *Manager) launch(id string) error {
	_, err := dbos.RunWorkflow(m.engine, m.run, id, dbos.WithWorkflowID(id))
	return err
}

// Close interrupts the running queries, which the next Start resumes.
func (m *Manager) Close() error {
	if m.engine == nil {
		return nil
	}
	defer m.reviving.Wait()
	return dbos.Shutdown(m.engine, shutdownWait)
}
