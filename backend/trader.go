package backend

import (
	"context"
	"errors"
	"math"
	"time"

	"souk/backend/internal/admission"
	"souk/backend/internal/api"
	"souk/backend/internal/hosting"
	"souk/internal/model/capability"
	"souk/internal/ops/config"
	"souk/internal/payment/buyer"
	"souk/internal/payment/seller"
	"souk/internal/platform/safehttp"
	"souk/x402"
	"souk/x402/stellar"
)

// trader is a node that buys and sells: it runs queries, pays for their hires, and hosts workers behind its paywall.
type trader struct {
	*hiring
	worlds      *worlds
	facilitator x402.Facilitator
	admission   *admission.Controller
	host        *hosting.Host
	runTrials   bool

	// running is set once run has resumed the open queries.
	running bool
	// paymentsResumed is closed once the payments that an earlier run left open have ended.
	paymentsResumed chan struct{}
	// handingOver says that another server of the cluster will finish what this one leaves.
	handingOver bool
}

// traderOptions are where a server differs from a command.
type traderOptions struct {
	// chainWait is how long to wait for an RPC server that does not answer.
	chainWait time.Duration
	listings  listingPolicy
	runTrials bool
	// completeRegistry allows the ledgers that the payment contracts take to deploy.
	completeRegistry bool
}

// newTrader builds everything from the chain up. Nothing is resumed or served until run.
func newTrader(ctx context.Context, n *Node, options traderOptions) (*trader, error) {
	c, err := joinChain(ctx, n, options.chainWait)
	if err != nil {
		return nil, err
	}
	mayDeploy := n.Settings.Network != config.Pubnet
	if err := c.openFirstAccounts(ctx, mayDeploy, options.listings); err != nil {
		return nil, err
	}
	m, err := openMarket(ctx, c, mayDeploy, options.listings)
	if err != nil {
		return nil, err
	}
	if options.completeRegistry {
		m.completeRegistry(ctx)
	}
	hosted, err := m.setUpWorkers(ctx)
	if err != nil {
		return nil, err
	}
	paying, err := c.openPayments(ctx)
	if err != nil {
		return nil, err
	}
	t := &trader{runTrials: options.runTrials, paymentsResumed: make(chan struct{})}
	if t.facilitator, err = paying.chosenFacilitator(n); err != nil {
		return nil, err
	}
	if t.worlds, err = newWorlds(n); err != nil {
		return nil, err
	}
	channels, err := m.channelContract(ctx, paying)
	if err != nil {
		return nil, err
	}
	paywall, err := seller.NewPaywall(seller.Config{
		Facilitator: t.facilitator, Chain: paying.chain, DB: n.db, Log: n.Log, PublicURL: n.Settings.PublicURL, AllowOrigins: n.Settings.AllowOrigins,
		Elsewhere: func(path string) bool { return capability.IsCityTradePath(path) && !t.worlds.isWriter() },
		Settled:   t.saleSettled, Abandoned: t.saleAbandoned, Channels: channels,
		MaxJobsPerPayer: math.MaxInt, // Admission control bounds them, and all the node's queries have one payer.
	})
	if err != nil {
		return nil, err
	}
	t.admission = c.newAdmission(paying.chain, paywall.Claims)
	n.listener.admission.Store(t.admission)
	t.hiring, err = newHiring(ctx, m, hiringOptions{
		hosted: hosted, buyer: c.buyerConfig(paying, hosted), route: t.orderRouter(n), admit: t.awaitCapacity,
		backlogged: t.admission.Backlogged, runTrials: options.runTrials,
	})
	if err != nil {
		return nil, err
	}
	t.host = &hosting.Host{
		Workers: hosted, OwnWallet: c.wallet(), Catalog: m.catalog, Chain: paying.chain, Paywall: paywall.Paywall, Hirer: t.hirer,
		Formula: t.hirer.Formula, Background: n.inBackground, BridgeOwner: n.bridgeOwner(), Channels: paywall.TakesChannels(), Log: n.Log,
	}
	n.closers = append(n.closers, t.flushResults)
	t.finishChannels(paywall)
	return t, nil
}

func (c *chain) buyerConfig(paying payments, hosted []hosting.Hosted) buyer.Config {
	wallets := []stellar.Signer{c.funder.Treasury}
	for _, w := range hosted {
		if w.HiresOthers {
			wallets = append(wallets, w.Key)
		}
	}
	return buyer.Config{
		DB: c.db, Chain: paying.chain, RPC: c.rpc, Wallets: wallets, Channels: paying.channels, DepositBudget: c.Settings.DepositBudget, Log: c.Log,
	}
}

// orderRouter dials the node's own listings at its present port, whatever address they give.
func (t *trader) orderRouter(n *Node) func(buyer.Order) buyer.Route {
	own := safehttp.ToSelf(safehttp.Dialable(n.listener.address).Addr())
	strangers, chosen := safehttp.Guarded(n.Settings.Guard()), safehttp.Trusted(n.Settings.Offline)
	// A connection that was dialled and never used would otherwise keep the port from closing for seconds.
	n.listener.server.RegisterOnShutdown(own.CloseIdleConnections)
	own = t.admission.Exempt(own)
	return func(order buyer.Order) buyer.Route {
		if order.Agent == "" {
			return buyer.Route{URL: order.Endpoint, Client: chosen}
		}
		if hosted, _, ok := t.host.Find(order.Agent); ok {
			return buyer.Route{URL: n.listener.url + hosted.Path(), Client: own, Own: true}
		}
		return buyer.Route{URL: order.Endpoint, Client: strangers}
	}
}

// hosts says whether the node's own paywall sells an agent's work.
func (t *trader) hosts(agentID string) bool {
	_, _, hosted := t.host.Find(agentID)
	return hosted
}

// routes mounts what every trader serves. A server adds its pages to the market's routes.
func (t *trader) routes() (*api.Router, *api.MarketRoutes) {
	router, workers := t.newRouter(), api.Workers{Host: t.host, Admission: t.admission}
	market := router.MountMarket(t.forRoutes(t.hosts))
	market.MountMCP(workers)
	market.MountA2A(t.publicURL())
	router.MountWorkers(workers, t.worlds.forRoutes())
	router.MountWorlds(t.worlds.forRoutes())
	if t.Settings.FacilitatorURL == "" {
		router.MountFacilitator(t.facilitator, t.feesReserved)
	}
	return router, market
}

// run resumes what an earlier run left open, starts the background work, and then opens the port to everyone.
func (t *trader) run(ctx context.Context, router *api.Router) error {
	t.listener.setRoutes(router.Handler())
	if t.CancelledKey != nil {
		if err := t.manager.CancelByKey(ctx, t.CancelledKey()); err != nil {
			return err
		}
	}
	if err := t.recoverFromRestore(ctx); err != nil {
		return err
	}
	if err := t.engine.Start(ctx); err != nil {
		return err
	}
	if err := t.manager.Start(ctx); err != nil {
		return err
	}
	t.running = true
	t.addGauges()
	if t.db.Shared() {
		t.afterDepartures(t.resumePayments)
		t.afterDepartures(t.resumeTrials)
		t.inBackground(t.journal.FollowOthers)
	}
	t.inBackground(func(ctx context.Context) {
		defer close(t.paymentsResumed)
		t.resumePayments(ctx)
	})
	t.inBackground(t.hirer.Run)
	t.inBackground(t.outbox.Run)
	t.startTrials()
	t.inBackground(t.host.Paywall.Run)
	t.listener.ready.Store(true)
	return nil
}

func (t *trader) resumePayments(ctx context.Context) {
	if err := errors.Join(t.hirer.Resume(ctx), t.hirer.FollowEscrows(ctx, "")); err != nil && ctx.Err() == nil {
		t.Log.Error("open payments could not be followed", "error", err)
	}
}
