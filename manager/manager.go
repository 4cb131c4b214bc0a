// Package manager turns a query into a plan, hires a worker for each step, and answers. Each query is a durable
// workflow: after a crash it goes on by itself.
//
// It is part of the souk program, and no promised Go API.
package manager

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"github.com/dbos-inc/dbos-transact-golang/dbos"
	_ "github.com/dbos-inc/dbos-transact-golang/dbos/driver/sqlite" // Lets DBOS use the node's database.

	"souk/internal/market/hire"
	"souk/internal/market/journal"
	"souk/internal/model/session"
	"souk/internal/payment/budget"
	"souk/internal/platform/document"
	"souk/internal/platform/llm"
	"souk/internal/platform/logs"
	"souk/internal/platform/store"
)

const (
	// workflowVersion is pinned, so that a new binary picks up the queries that an old one left open.
	workflowVersion = "1"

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
	WalletLimits func(wallet string) []budget.Limit
	Fees         *budget.FeeMeter
	// Model is nil if none is set.
	Model *llm.Model
	// Pages fetches the URLs that queries name, and Documents reads those and their files.
	Pages     *http.Client
	Documents *document.Reader
	// NoSources says that the node's own workers can reach no source of prices, news or articles.
	NoSources bool
	// MaxQueries bounds the queries that run at once. Backlogged, if set, is backpressure: while it returns true, new
	// queries are refused.
	MaxQueries int
	Backlogged func() bool
	// Ended, if set, is told of each query that ends on this node.
	Ended func(status session.Status, took time.Duration)
	Log   *slog.Logger
}

// Manager is safe for concurrent use.
type Manager struct {
	cfg       Config
	engine    dbos.Context
	resuming  sync.WaitGroup
	roleCache roleCache
	running   runningSet
	// stalled holds the ids of the queries that an error has stopped. The engine may still show them as pending, since the
	// same fault, such as a full disk, can keep it from recording the failure.
	stalled sync.Map
}

// New makes a Manager that can quote and read sessions. It runs none until Start.
func New(cfg Config) *Manager {
	return &Manager{cfg: cfg}
}

// Start resumes the open queries and lets new ones run. Call it before any concurrent use.
func (m *Manager) Start(ctx context.Context) error {
	departure := m.cfg.DB.Departure()
	engine, err := m.newEngine(ctx)
	if err != nil {
		return fmt.Errorf("start the workflow engine: %w", err)
	}
	// A query may have money in flight, so it is resumed however often the process dies.
	dbos.RegisterWorkflow(engine, m.run, dbos.WithWorkflowName("query"), dbos.WithMaxRecoveryAttempts(1<<30))
	if err := dbos.Launch(engine); err != nil {
		return fmt.Errorf("start the workflow engine: %w", err)
	}
	m.engine = engine
	m.resuming.Go(func() { m.resumeLoop(departure) })
	return m.resumeAll(ctx)
}

func (m *Manager) newEngine(ctx context.Context) (dbos.Context, error) {
	db := m.cfg.DB
	config := dbos.Config{AppName: "souk", ApplicationVersion: workflowVersion, ExecutorID: db.Node(), Logger: logs.WarningsOnly(m.cfg.Log)}
	if db.Shared() {
		config.SystemDBPool = db.Postgres()
	} else {
		config.SQLiteSystemDB = db.Pool()
	}
	unlock, err := db.Lock(ctx, "engine") // It migrates its own tables, with no lock of its own.
	if err != nil {
		return nil, err
	}
	defer unlock()
	engine, err := dbos.NewContext(context.WithoutCancel(ctx), config)
	if err == nil && !db.Shared() {
		// The engine looks for queued workflows every second. SQLite cannot use the engine's own index for that, and
		// would read every workflow while it holds the one writing connection.
		_, err = db.Pool().ExecContext(ctx,
			"CREATE INDEX IF NOT EXISTS workflows_queued ON workflow_status (queue_name, status) WHERE queue_name IS NOT NULL")
	}
	return engine, err
}

// Close interrupts the running queries, which the next Start, or another node, resumes.
func (m *Manager) Close() error {
	if m.engine == nil {
		return nil
	}
	defer m.resuming.Wait()
	return dbos.Shutdown(m.engine, shutdownWait)
}
