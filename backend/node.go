// Package backend wires one node: the chain, the workers, the facilitator and the manager, behind one port.
//
// It is part of the souk program, and no promised Go API.
package backend

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"sync"

	"souk/backend/internal/api"
	"souk/backend/internal/metrics"
	"souk/internal/chain/funding"
	"souk/internal/market/hire"
	"souk/internal/ops/config"
	"souk/internal/ops/datadir"
	"souk/internal/payment/budget"
)

// Options say which node to start.
type Options struct {
	Role     config.Role
	Dir      datadir.Dir
	Settings config.Settings
	// CancelledKey, if set, gives the idempotency key of a query to cancel before it is resumed, or "".
	CancelledKey func() string
	// Notify tells the user of set-up that takes time, or needs them.
	Notify func(format string, args ...any)
	Log    *slog.Logger
}

// Node owns a data folder.
type Node struct {
	Options
	tie   datadir.Tie
	lock  *datadir.Lock
	token string
	// agreed is nil unless the database is shared.
	agreed map[string]string

	front  *front
	funder funding.Funder
	fees   *budget.FeeMeter
	// parts is filled in as the node starts.
	parts  api.Server
	outbox *hire.Outbox
	worlds *worlds
	// handingOver says that another server will finish what this one leaves.
	handingOver bool

	endLife, stopAccepting context.CancelFunc
	background             sync.WaitGroup
	// resumed is closed once the payments that an earlier run left open have ended.
	resumed chan struct{}
	// closers run last, in reverse.
	closers []func() error
}

// Start takes the data folder and brings the node up. It gives datadir.ErrLocked if another process has the folder.
// ctx bounds the start only.
func Start(ctx context.Context, options Options) (*Node, error) {
	lock, err := options.Dir.Lock()
	if err != nil {
		return nil, err
	}
	n := &Node{Options: options, lock: lock, token: rand.Text(), closers: []func() error{lock.Close}}
	n.parts.Log, n.parts.Metrics, n.parts.Background = n.Log, metrics.New(), n.inBackground
	n.parts.Life, n.endLife = context.WithCancel(context.WithoutCancel(ctx))
	n.parts.Accepting, n.stopAccepting = context.WithCancel(n.parts.Life)
	if err := n.start(ctx); err != nil {
		return nil, errors.Join(err, n.Close())
	}
	return n, nil
}

func (n *Node) start(ctx context.Context) (err error) {
	if n.tie, err = n.Dir.Tie(); err != nil {
		return err
	}
	if n.Settings, err = n.Settings.Resolve(n.tie); err != nil {
		return err
	}
	if n.Role.Spends() && n.Settings.DailyCap == 0 {
		return errors.New("--network pubnet spends real money, so it needs --daily-cap: the most USDC to spend in a day")
	}
	if n.Settings.Embedded() && n.Settings.ContractID != n.tie.ContractID {
		return errors.New("CONTRACT_ID names a registry on someone else's chain, so it needs --rpc-url or --network")
	}
	if n.front, err = n.listen(); err != nil {
		return err
	}
	if n.parts.DB, err = n.openDatabase(ctx); err != nil {
		return err
	}
	n.fees = &budget.FeeMeter{DB: n.parts.DB, Cap: n.Settings.DailyFeeCap, Log: n.Log}
	n.closers = append(n.closers, n.parts.DB.Close, func() error { n.fees.Flush(); return nil })
	startParts := n.startParts
	if n.parts.DB.Shared() {
		context.AfterFunc(n.Membership(), n.endLife)
		startParts = n.startInTurn
	}
	n.parts.URL, n.parts.TLSURL = n.front.url, n.front.tlsURL
	if err := startParts(ctx); err != nil {
		return err
	}
	if err := n.startWorlds(ctx); err != nil {
		return err
	}
	n.parts.Gate, n.parts.Network = n.gate(), n.network()
	n.parts.Settings, n.parts.Dir = n.Settings, n.Dir
	n.front.open(n.parts.Handler())
	if n.Role.Spends() {
		if n.CancelledKey != nil {
			if err := n.parts.Manager.CancelByKey(ctx, n.CancelledKey()); err != nil {
				return err
			}
		}
		if err := n.run(ctx); err != nil {
			return err
		}
	}
	n.front.ready.Store(true)
	if n.front.address.Addr().IsUnspecified() && n.Settings.PublicURL == "" && n.Role == config.Serve {
		n.Notify("The workers are listed at %s. For other machines to reach them, give --public-url.", n.publicURL())
	}
	if !n.Role.Spends() && !n.Role.Lasts() {
		return nil // It cannot serve other commands, and is soon gone; they wait for the lock.
	}
	return n.lock.Publish(n.Owner())
}

func (n *Node) startParts(ctx context.Context) error {
	if n.Role == config.Keys || n.Role == config.Play {
		return nil
	}
	if err := n.joinChain(ctx); err != nil {
		return err
	}
	switch n.Role {
	case config.Wallet, config.Localnet:
		return nil
	case config.Facilitator:
		_, err := n.startPayments(ctx)
		return err
	}
	return n.startMarket(ctx)
}

// Owner says how to call the node as its folder's owner.
func (n *Node) Owner() datadir.Owner {
	return datadir.Owner{URL: n.front.url, Token: n.token, Lasting: n.Role.Lasts(), Limits: datadir.Limits{
		Offline: n.Settings.Offline, DailyCap: n.Settings.DailyCap, DailyFeeCap: n.Settings.DailyFeeCap, TrialBudget: n.Settings.TrialBudget,
	}}
}

// TLS gives the HTTPS address and the file of its certificate, or "" for both if there is none.
func (n *Node) TLS() (url, certificate string) {
	return n.front.tlsURL, n.front.certificate
}

// inBackground runs work for as long as the node lives.
func (n *Node) inBackground(work func(context.Context)) {
	n.background.Go(func() { work(n.parts.Life) })
}
