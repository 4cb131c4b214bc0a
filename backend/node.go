// Package backend wires one node: the chain, the workers, the facilitator and the manager, behind one port.
//
// Start with roles.go, which says what each kind of node is made of. A Node is what they all have. Each further part
// embeds the one that it is built on: chain, market, hiring, trader.
//
// It is part of the souk program, and no promised Go API.
package backend

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"reflect"
	"sync"
	"time"

	"souk/backend/internal/api"
	"souk/backend/internal/metrics"
	"souk/internal/ops/config"
	"souk/internal/ops/datadir"
	"souk/internal/payment/budget"
	"souk/internal/platform/store"
)

// Options say which node to start.
type Options struct {
	Role     config.Role
	Dir      datadir.Dir
	Settings config.Settings
	// CancelledKey, if set, gives the idempotency key of a query to cancel before it is resumed, or "".
	CancelledKey func() string
	// Demo, if set, lets a server's visitors upset its market.
	Demo Demo
	// Notify tells the user of set-up that takes time, or needs them.
	Notify func(format string, args ...any)
	Log    *slog.Logger
}

// Demo is the operator of the demo's workers.
type Demo = api.Demo

// Node owns a data folder, a port and a database.
type Node struct {
	Options
	// meta is the data folder's record of the network and registry that it belongs to.
	meta       datadir.Metadata
	lock       *datadir.Lock
	ownerToken string
	// cluster holds the settings that all nodes on a shared database must have alike. It is empty for a lone node.
	cluster map[string]string

	listener *listener
	db       *store.DB
	fees     *budget.FeeMeter
	metrics  *metrics.Metrics

	// life ends when the node stops. accepting ends earlier, when it stops taking new work.
	life, accepting        context.Context
	endLife, stopAccepting context.CancelFunc
	background             sync.WaitGroup
	// wanted ends when this command should give its data folder up to a server.
	wanted context.Context
	want   context.CancelFunc

	// Parts add their steps of a shutdown here. drainers run in Drain. In Close, stoppers run before life ends, and
	// closers last, in reverse.
	drainers          []func(context.Context) error
	stoppers, closers []func() error
	// requestGrace is how long requests in progress get when the port closes.
	requestGrace time.Duration
}

// Start takes the data folder and brings the node up. It gives datadir.ErrLocked if another process has the folder.
// ctx bounds the start only.
func Start(ctx context.Context, options Options) (*Node, error) {
	lock, err := options.Dir.Lock()
	if err != nil {
		return nil, err
	}
	role := roles[options.Role]
	n, err := newNode(ctx, options, lock, role.openDatabase)
	if err != nil {
		return nil, errors.Join(err, lock.Withdraw(), lock.Close())
	}
	if err := role.start(ctx, n); err != nil {
		return nil, errors.Join(err, n.Close())
	}
	return n, nil
}

func newNode(ctx context.Context, options Options, lock *datadir.Lock, openDatabase databaseOpener) (*Node, error) {
	meta, err := options.Dir.Metadata()
	if err != nil {
		return nil, err
	}
	if meta.Migration != "" && !meta.Shared {
		return nil, errUnfinishedMove
	}
	if options.Settings, err = resolveSettings(options, meta); err != nil {
		return nil, err
	}
	n := &Node{
		Options: options, meta: meta, lock: lock, ownerToken: rand.Text(),
		metrics: metrics.New(), requestGrace: closeWait,
	}
	n.life, n.endLife = context.WithCancel(context.WithoutCancel(ctx))
	n.accepting, n.stopAccepting = context.WithCancel(n.life)
	n.wanted, n.want = context.WithCancel(context.Background())
	if n.listener, err = n.listen(); err != nil {
		n.endLife()
		return nil, err
	}
	if n.Settings.Open && !n.mayBeOpen() {
		n.closePort()
		return nil, errors.New("--open lets callers spend with no key, so it needs a loopback --listen and the local network")
	}
	if n.db, err = openDatabase(ctx, options, meta); err != nil {
		n.closePort()
		return nil, err
	}
	n.listener.guards.Store(&guards{auth: n.authenticator(), storage: &storageCheck{dir: n.Dir, db: n.db, log: n.Log}})
	context.AfterFunc(n.Membership(), n.endLife)
	n.fees = &budget.FeeMeter{DB: n.db, Cap: n.Settings.DailyFeeCap, Log: n.Log}
	n.closers = append(n.closers, lock.Close, n.db.Close, func() error { n.fees.Flush(); return nil })
	return n, nil
}

func resolveSettings(options Options, meta datadir.Metadata) (config.Settings, error) {
	settings, err := options.Settings.Resolve(meta)
	switch {
	case err != nil:
	case options.Role.Spends() && settings.DailyCap == 0:
		err = errors.New("--network pubnet spends real money, so it needs --daily-cap: the most USDC to spend in a day")
	case settings.Embedded() && settings.ContractID != meta.ContractID:
		err = errors.New("CONTRACT_ID names a registry on someone else's chain, so it needs --rpc-url or --network")
	}
	return settings, err
}

// Owner says how to call the node as its folder's owner.
func (n *Node) Owner() datadir.Owner {
	return datadir.Owner{URL: n.listener.url, Token: n.ownerToken, Lasting: n.Role.Lasts(), Limits: datadir.Limits{
		Offline: n.Settings.Offline, DailyCap: n.Settings.DailyCap, DailyFeeCap: n.Settings.DailyFeeCap, TrialBudget: n.Settings.TrialBudget,
		LossCap: n.Settings.LossCap,
	}}
}

// publishOwner lets other commands on the data folder call this node. Without it, they wait for the folder's lock.
func (n *Node) publishOwner() error {
	return n.lock.Publish(n.Owner())
}

// inBackground runs work for as long as the node lives.
func (n *Node) inBackground(work func(context.Context)) {
	n.background.Go(func() { work(n.life) })
}

// saveMetadata changes the data folder's record of its network, and writes it only if it differs.
func (n *Node) saveMetadata(change func(*datadir.Metadata)) error {
	before := n.meta
	change(&n.meta)
	if reflect.DeepEqual(n.meta, before) {
		return nil
	}
	return n.Dir.SaveMetadata(n.meta)
}
