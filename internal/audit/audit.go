// Package audit reconciles a node's books (the payments, sales and results in its database) with the chain, in both
// directions. docs/reference/receipts.md lists the checks.
//
// The node may be trading meanwhile, so the order of reading matters: the chain's events so far (the early ones), a
// snapshot of the database, the chain's state, and the events since (the late ones). The node stores whatever it sends
// first, so the snapshot must account for every early event. Whatever the snapshot shows as done must be among the
// early or the late events.
package audit

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"souk/internal/audit/transfer"
	"souk/internal/chain/registry"
	"souk/internal/chain/stellarrpc"
	"souk/internal/payment/buyer"
	"souk/internal/platform/store"
)

// Config names the books and the chain.
type Config struct {
	DB       *store.DB
	Chain    *stellarrpc.Client
	Contract *registry.Contract
	// Wallets maps the addresses of the node's wallets to their names. Any that has made a purchase is added.
	Wallets map[string]string
	// Recorder is the account with which the node records results.
	Recorder string
	// City is the name of the world whose orders are sold through the paywall.
	City string
	// SaleLag is how long a sale may be missing from the chain, as when an outside facilitator's RPC server is ahead of ours.
	SaleLag time.Duration
	// Progress, if set, is told how far the chain's history has been read.
	Progress func(Progress)
}

// Progress is how much of the history of one kind of event has been read.
type Progress struct {
	// Of is "" before any has.
	Of      string `json:"of"`
	Read    uint32 `json:"read"`
	Ledgers uint32 `json:"ledgers"`
}

// auditor is one run.
type auditor struct {
	Config
	report Report
	// scratch holds a copy of both sides.
	scratch *scratchDB

	transfers *transfer.Feed
	changes   registry.Cursor
	// standings are the agents as their events so far leave them.
	standings map[string]standing
	// unexplained are the contract's rows that the replayed events have not produced yet.
	unexplained map[string]standing
	// registered are all of the contract's rows.
	registered map[string]standing
	// The recorder's last number on the chain, just before the books were read and just after.
	lastBefore, lastAfter int64
	// escrowContracts are those into which the node has paid.
	escrowContracts map[string]bool
	channels        channelBooks
	// latestLedger is the chain's height when the audit began.
	latestLedger uint32
}

// Run audits. An error says that it could not; what it finds is in the report.
func Run(ctx context.Context, cfg Config) (Report, error) {
	scratch, err := openScratchDB(ctx)
	if err != nil {
		return Report{}, fmt.Errorf("audit: make a temporary file: %w", err)
	}
	defer scratch.discard()
	a := &auditor{Config: cfg, scratch: scratch, standings: map[string]standing{}, escrowContracts: map[string]bool{}}
	a.report = Report{Wallets: []Wallet{}, OtherTransfers: []OtherTransfer{}, Differences: []Difference{}}
	for _, stage := range []func(context.Context) error{
		a.findWallets, a.findStart,
		a.readEarlyEvents, a.readEarlyChannels, a.readDatabase, a.readState, a.readLateEvents,
		a.checkPayments, a.checkEscrows, a.checkTransfers, a.checkChannels,
		a.checkBalances, a.checkLimits, a.checkRecords, a.checkReputations, a.checkOrders,
	} {
		if err := stage(ctx); err != nil {
			return Report{}, fmt.Errorf("audit: %w", err)
		}
	}
	a.report.OK = a.report.DifferenceCount == 0
	return a.report, nil
}

func (a *auditor) findWallets(ctx context.Context) error {
	payers, err := buyer.Wallets(a.DB.Read(ctx))
	if err != nil {
		return err
	}
	known := a.Wallets
	a.Wallets = map[string]string{}
	for _, payer := range payers {
		if _, err := stellarrpc.ParseAddress(payer); err == nil { // Any other is a purchase that no transfer will match.
			a.Wallets[payer] = ""
		}
	}
	maps.Copy(a.Wallets, known)
	return nil
}

func (a *auditor) findStart(ctx context.Context) error {
	history, err := a.Chain.History(ctx)
	if err != nil {
		return err
	}
	a.report.FromLedger, a.report.WholeHistory = history.First, history.Whole
	a.latestLedger, a.changes = history.Latest, registry.Cursor{Ledger: history.First}
	if a.transfers, err = transfer.NewFeed(a.Chain, slices.Sorted(maps.Keys(a.Wallets)), history.First); err != nil {
		return err
	}
	a.transfers.Progress = func(read uint32) { a.tellProgress("USDC transfers", read) }
	return nil
}

// tellProgress is silent about the ledgers that have closed since the audit began.
func (a *auditor) tellProgress(of string, read uint32) {
	if a.Progress != nil && a.report.FromLedger+read < a.latestLedger {
		a.Progress(Progress{Of: of, Read: read, Ledgers: a.latestLedger - a.report.FromLedger})
	}
}

func (a *auditor) readEarlyEvents(ctx context.Context) (err error) {
	if err := a.readEvents(ctx, true); err != nil {
		return err
	}
	a.lastBefore, err = a.Contract.LastRecord(ctx, a.Recorder)
	return err
}

func (a *auditor) readLateEvents(ctx context.Context) error {
	return a.readEvents(ctx, false)
}

func (a *auditor) readEvents(ctx context.Context, early bool) error {
	err := a.transfers.CatchUp(ctx, func(e transfer.Event) error {
		return a.scratch.put("INSERT OR IGNORE INTO transfers VALUES (?, ?, ?, ?, ?, ?)", e.ID, e.Tx, e.Sender, e.Receiver, e.Amount, early)
	})
	if err != nil {
		return err
	}
	return a.readChanges(ctx, early)
}

func (a *auditor) readState(ctx context.Context) (err error) {
	if a.lastAfter, err = a.Contract.LastRecord(ctx, a.Recorder); err != nil {
		return err
	}
	if err := a.readBalances(ctx); err != nil {
		return err
	}
	return a.readRegistry(ctx)
}
