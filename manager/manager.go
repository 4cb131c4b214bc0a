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

	"golang.org/x/sync/semaphore"

	"souk/internal/market/hire"
	"souk/internal/market/journal"
	"souk/internal/model/session"
	"souk/internal/payment/budget"
	"souk/internal/platform/document"
	"souk/internal/platform/engine"
	"souk/internal/platform/llm"
	"souk/internal/platform/store"
	"souk/internal/platform/webhook"
)

// Config is what a Manager works with.
type Config struct {
	DB      *store.DB
	Engine  *engine.Engine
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
	// Webhooks calls the URLs that queries give. New ones are taken only if Lasts is set: a command's own node
	// would not stay to retry them.
	Webhooks *webhook.Sender
	Lasts    bool
	// Retention is how long a new session's documents and files are kept. Zero is until their owner deletes them.
	Retention time.Duration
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
	queries   *engine.Workflow
	webhooks  *engine.Workflow
	roleCache roleCache
	running   runningSet
	// storing maps the id of each query that Submit is storing to a channel that is closed when it is done.
	storing  sync.Map
	rowSlots *semaphore.Weighted
}

// New makes a Manager that can quote and read sessions. It runs none until its engine has started.
func New(cfg Config) *Manager {
	m := &Manager{cfg: cfg, rowSlots: semaphore.NewWeighted(nodeRows)}
	if cfg.Engine != nil {
		m.queries = cfg.Engine.Register("query", m.run)
		m.webhooks = cfg.Engine.Register("webhook", m.deliver)
	}
	return m
}

// Start gives a workflow to each open session that has none, as after an upgrade or a move to another database. Call it
// once the engine has started.
func (m *Manager) Start(ctx context.Context) error {
	var ids []string
	if err := m.cfg.DB.Read(ctx).Model(&sessionRow{}).Where(isRunning).Pluck("id", &ids).Error; err != nil {
		return err
	}
	for _, id := range ids {
		if err := m.queries.Restart(id); err != nil {
			return fmt.Errorf("resume the query %s: %w", id, err)
		}
	}
	return m.resumeWebhooks(ctx)
}

// OpenSessions lists the sessions that this node is running, but for those that wait for a job under escrow.
func (m *Manager) OpenSessions(ctx context.Context) ([]string, error) {
	var ids []string
	err := m.cfg.DB.Read(ctx).Model(&sessionRow{}).Where(isRunning).Where("node = ?", m.cfg.DB.Node()).Pluck("id", &ids).Error
	if err != nil {
		return nil, err
	}
	return withoutWaiting(m.cfg.DB.Read(ctx), ids)
}
