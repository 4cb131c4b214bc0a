package backend

import (
	"context"
	"fmt"
	"math"
	"os"
	"time"

	"souk/agents"
	"souk/backend/internal/hosting"
	"souk/internal/market/catalog"
	"souk/internal/market/hire"
	"souk/internal/market/journal"
	"souk/internal/market/trials"
	"souk/internal/model/capability"
	"souk/internal/ops/config"
	"souk/internal/ops/datadir"
	"souk/internal/payment/budget"
	"souk/internal/payment/buyer"
	"souk/internal/payment/seller"
	"souk/internal/platform/llm"
	"souk/internal/platform/safehttp"
	"souk/manager"
	"souk/x402/stellar"
)

const syncEvery = time.Second

// WorkerConfig is what the built-in workers are given.
func WorkerConfig(settings config.Settings) agents.Config {
	return agents.Config{
		HTTP: safehttp.Trusted(settings.Offline), Sources: settings.Sources, Mainnet: settings.Network == config.Pubnet,
		AllowSources: settings.AllowSources, Contact: settings.Contact, Getenv: os.Getenv,
	}
}

func (n *Node) builtinWorkers() ([]capability.Worker, *llm.Model, error) {
	cfg := WorkerConfig(n.Settings)
	model, err := llm.FromEnv(os.Getenv, cfg.HTTP)
	if err != nil {
		return nil, nil, err
	}
	if model != nil {
		cfg.Complete = model.Complete
	}
	workers, err := agents.Builtin(cfg)
	return workers, model, err
}

// startMarket wires the catalog, hiring and the manager, and for a node that spends, the wallets and workers too.
func (n *Node) startMarket(ctx context.Context) error {
	workers, model, err := n.builtinWorkers()
	if err != nil {
		return err
	}
	if err := n.findRegistry(ctx); err != nil {
		return err
	}
	n.parts.Catalog = catalog.New(n.parts.Contract, n.Log)
	if err := n.parts.Catalog.Sync(ctx); err != nil {
		return fmt.Errorf("read the registry %s: %w", n.Settings.ContractID, err)
	}
	if err := n.saveTie(func(tie *datadir.Tie) { tie.ContractID = n.Settings.ContractID }); err != nil {
		return err
	}
	if err := n.saveAgreements(ctx); err != nil {
		return err
	}
	n.parts.Model = model
	hosted, err := n.setUp(ctx, workers)
	if err != nil {
		return err
	}
	wallet := n.funder.Treasury
	n.parts.Wallet, n.parts.Journal = wallet.Address(), journal.New(n.parts.DB)
	n.outbox = hire.NewOutbox(n.parts.DB, n.parts.Contract, wallet, n.Log)
	vetter := n.trialVetter(hosted)
	hiring := hire.Config{
		DB: n.parts.DB, Catalog: n.parts.Catalog, Journal: n.parts.Journal, Outbox: n.outbox,
		Formula: hire.Formula{PriceUnit: n.Settings.PriceUnit}, Vetter: observedVetter{vetter, n}, WalletLimits: n.walletLimits, Log: n.Log,
	}
	if !n.Role.Spends() {
		n.parts.Hirer = hire.New(hiring)
	} else if err := n.startTrading(ctx, hiring, hosted); err != nil {
		return err
	}
	n.parts.Trials = trials.New(trials.Config{
		DB: n.parts.DB, Vetter: vetter, Catalog: n.parts.Catalog, Hirer: n.parts.Hirer, Outbox: n.outbox, Formula: hiring.Formula,
		Wallet: wallet.Address(), Budget: n.Settings.TrialBudget, Log: n.Log,
	})
	n.parts.Manager = manager.New(manager.Config{
		DB: n.parts.DB, Journal: n.parts.Journal, Hirer: n.parts.Hirer, Wallet: wallet.Address(), Model: model,
		WalletLimits: n.walletLimits, Fees: n.fees, Pages: safehttp.Guarded(n.Settings.Guard()), Log: n.Log,
		MaxQueries: n.Settings.MaxQueries, Backlogged: n.parts.Door.Backlogged, Ended: n.parts.Metrics.QueryEnded,
	})
	return nil
}

func (n *Node) startTrading(ctx context.Context, hiring hire.Config, hosted []hosting.Hosted) error {
	paying, err := n.startPayments(ctx)
	if err != nil {
		return err
	}
	paywall, err := seller.NewPaywall(seller.Config{
		Facilitator: paying.facilitator, Chain: paying.chain, DB: n.parts.DB, Log: n.Log,
		Settled: n.saleSettled, Abandoned: n.saleAbandoned,
		Elsewhere:       func(path string) bool { return capability.IsCityTradePath(path) && n.parts.Games.Load() == nil },
		MaxJobsPerPayer: math.MaxInt, // The door bounds them, and all the node's queries have one payer.
	})
	if err != nil {
		return err
	}
	n.parts.Door = n.newDoor(paying.chain, paywall.Claims)
	wallets := []stellar.Signer{n.funder.Treasury}
	for _, w := range hosted {
		if w.HiresOthers {
			wallets = append(wallets, w.Key)
		}
	}
	hiring.Buyer = buyer.Config{DB: n.parts.DB, Chain: paying.chain, RPC: n.parts.Chain, Wallets: wallets, Channels: paying.channels, Log: n.Log}
	hiring.Route, hiring.Admit = n.router(), n.awaitTurn
	n.parts.Hirer = hire.New(hiring)
	n.parts.Host = &hosting.Host{
		Workers: hosted, Catalog: n.parts.Catalog, Chain: paying.chain, Paywall: paywall.Paywall, Hirer: n.parts.Hirer,
		Formula: hiring.Formula, Background: n.inBackground, BridgeOwner: n.bridgeOwner(), Log: n.Log,
	}
	return nil
}

func (n *Node) walletLimits(wallet string) []budget.Limit {
	return []budget.Limit{budget.Daily("wallet/"+wallet, n.Settings.DailyCap, "the wallet's cap for today (--daily-cap)")}
}

// run resumes what an earlier run left open, and starts the node's own rounds.
func (n *Node) run(ctx context.Context) error {
	if err := n.catchUpOlderBooks(ctx); err != nil {
		return err
	}
	if err := n.parts.Manager.Start(ctx); err != nil {
		return err
	}
	n.addGauges()
	if n.parts.DB.Shared() {
		n.afterDepartures(n.resumePayments)
		n.afterDepartures(n.resumeTrials)
		n.inBackground(n.parts.Journal.FollowOthers)
	}
	n.resumed = make(chan struct{})
	n.inBackground(func(ctx context.Context) {
		defer close(n.resumed)
		n.resumePayments(ctx)
	})
	n.inBackground(n.parts.Hirer.Run)
	n.inBackground(n.outbox.Run)
	n.startTrials()
	n.inBackground(n.parts.Host.Paywall.Run)
	if n.Role == config.Serve {
		n.inBackground(func(ctx context.Context) { n.parts.Catalog.Run(ctx, syncEvery) })
		n.inBackground(n.standBy)
		n.inBackground(n.prune)
	}
	return nil
}

func (n *Node) resumePayments(ctx context.Context) {
	if err := n.parts.Hirer.Resume(ctx); err != nil && ctx.Err() == nil {
		n.Log.Error("open payments could not be followed", "error", err)
	}
}
