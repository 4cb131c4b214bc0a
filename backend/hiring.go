package backend

import (
	"context"

	"souk/backend/internal/api"
	"souk/backend/internal/hosting"
	"souk/internal/chain/registry"
	"souk/internal/market/disputes"
	"souk/internal/market/hire"
	"souk/internal/market/journal"
	"souk/internal/market/trials"
	"souk/internal/payment/budget"
	"souk/internal/payment/buyer"
	"souk/internal/platform/document"
	"souk/internal/platform/engine"
	"souk/internal/platform/safehttp"
	"souk/internal/platform/webhook"
	"souk/manager"
	"souk/x402/stellar"
)

// hiring is the manager, and what it ranks, hires and judges workers with.
type hiring struct {
	*market
	engine   *engine.Engine
	journal  *journal.Journal
	outbox   *hire.Outbox
	hirer    *hire.Hirer
	trials   *trials.Runner
	disputes *disputes.Service
	manager  *manager.Manager
}

// hiringOptions are what a trader adds. Without them, the manager can plan and quote, but not pay.
type hiringOptions struct {
	hosted []hosting.Hosted
	buyer  buyer.Config
	route  func(buyer.Order) buyer.Route
	admit  func(context.Context, buyer.Order) (release func(), err error)
	// backlogged makes the manager refuse new queries.
	backlogged func() bool
	// runTrials says that the node runs trials by itself, and not only on request.
	runTrials bool
}

func newHiring(ctx context.Context, m *market, options hiringOptions) (*hiring, error) {
	h := &hiring{
		market: m, engine: engine.New(m.db, m.Log), journal: journal.New(m.db),
		outbox: hire.NewOutbox(m.db, m.contract, m.funder.Treasury, m.Log),
	}
	h.disputes = m.newDisputes(options.buyer.Channels)
	own := hosting.Owns(options.hosted, m.bridgeOwner())
	vetter := trials.NewVetter(own)
	h.hirer = hire.New(hire.Config{
		DB: m.db, Catalog: m.catalog, Registry: m.contract, Journal: h.journal, Outbox: h.outbox, PriceUnit: m.Settings.PriceUnit,
		Buyer: options.buyer, Route: options.route, Admit: options.admit, Own: own, LossCap: m.Settings.LossCap,
		Vetter: observedVetter{vetter, m.Node}, WalletLimits: m.walletLimits, Log: m.Log,
	})
	h.trials = trials.New(trials.Config{
		DB: m.db, Vetter: vetter, Catalog: m.catalog, Hirer: h.hirer, Outbox: h.outbox,
		Wallet: m.wallet(), Budget: m.Settings.TrialBudget, Automatic: options.runTrials, Builtin: m.builtin,
		Web: safehttp.Guarded(m.Settings.Guard()), Log: m.Log,
	})
	h.manager = manager.New(manager.Config{
		DB: m.db, Engine: h.engine, Journal: h.journal, Hirer: h.hirer, Wallet: m.wallet(), Model: m.model,
		WalletLimits: m.walletLimits, Fees: m.fees, Pages: safehttp.Guarded(m.Settings.Guard()), Log: m.Log,
		Retention: m.Settings.Retention, MaxQueries: m.Settings.MaxQueries, Backlogged: options.backlogged, Ended: m.metrics.QueryEnded,
		Webhooks: webhook.NewSender(m.Settings.Guard(), func() string { return m.funder.Treasury.Seed() }), Lasts: m.Role.Lasts(),
		NoSources: m.Settings.Offline && len(m.Settings.Sources) == 0, Documents: document.NewReader(m.cacheDir()),
	})
	m.stoppers = append(m.stoppers, h.engine.Close)
	return h, h.hirer.SetPriceUnits(ctx, m.activeListings(options.hosted))
}

func (m *market) activeListings(hosted []hosting.Hosted) (rows []registry.Agent) {
	for _, w := range hosted {
		if row, _ := m.catalog.Snapshot().Agent(w.ID); row.Active && row.Owner == w.Key.Address() {
			rows = append(rows, row)
		}
	}
	return rows
}

// newReadOnlyHiring builds everything from the chain up to a manager that cannot pay.
func newReadOnlyHiring(ctx context.Context, n *Node, mayDeploy bool) (*hiring, error) {
	c, err := joinChain(ctx, n, 0)
	if err != nil {
		return nil, err
	}
	if n.Settings.Embedded() {
		if err := c.openFirstAccounts(ctx, mayDeploy, commandListings(n.Settings)); err != nil {
			return nil, err
		}
	}
	m, err := openMarket(ctx, c, mayDeploy, commandListings(n.Settings))
	if err != nil {
		return nil, err
	}
	var hosted []hosting.Hosted
	if n.Settings.Embedded() { // Listings cost nothing on the node's own chain, and even a first look should find a market.
		hosted, err = m.setUpWorkers(ctx)
	} else { // A quote must still know the node's own workers.
		m.listings.register = false
		hosted, _, err = m.classifyWorkers()
	}
	if err != nil {
		return nil, err
	}
	return newHiring(ctx, m, hiringOptions{hosted: hosted, buyer: buyer.Config{DB: m.db, Chain: stellar.ChainOf(m.rpc), RPC: m.rpc, Log: m.Log}})
}

func (n *Node) walletLimits(wallet string) []budget.Limit {
	return []budget.Limit{budget.Daily("wallet/"+wallet, n.Settings.DailyCap, "the wallet's cap for today (--daily-cap)")}
}

// forRoutes gives what the market's routes work with. hosts says whether this node's paywall sells an agent's work.
func (h *hiring) forRoutes(hosts func(agentID string) bool) api.Market {
	return api.Market{
		Dir: h.Dir, Chain: h.rpc, Contract: h.contract, Catalog: h.catalog, Hirer: h.hirer, Journal: h.journal,
		Manager: h.manager, Trials: h.trials, Disputes: h.disputes, Wallet: h.wallet(), Hosts: hosts,
	}
}

func hostsNone(string) bool { return false }

func (m *market) newDisputes(via *stellar.Channels) *disputes.Service {
	return disputes.New(disputes.Config{
		Chain: stellar.ChainOf(m.rpc), Via: via, Registry: m.contract, Catalog: m.catalog, Keys: m.folderKeys,
		HTTP: safehttp.Guarded(m.Settings.Guard()), Log: m.Log,
	})
}
