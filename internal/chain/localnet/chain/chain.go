// Package chain puts transactions in order, closes ledgers and serves consistent snapshots.
//
// One goroutine writes. It applies all the requests that are waiting, commits them with one sync to disk, and only then
// answers them and publishes the new state. It also closes ledgers, lazily: when a request finds that one is due.
package chain

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/stellar/go-stellar-sdk/xdr"

	"souk/internal/chain/localnet/apply"
	"souk/internal/chain/localnet/ledgerdb"
)

// mainnetPace is the time between ledgers on the public networks.
const mainnetPace = 5 * time.Second

// ErrClosed is the answer of a chain that has stopped.
var ErrClosed = errors.New("the local network has stopped")

// Config is what a chain needs. It uses the store and the engine, and closes neither.
type Config struct {
	Store       *ledgerdb.Store
	Engine      apply.Engine
	Root        xdr.AccountId
	LedgerClose time.Duration // 0 makes transactions final at once, inside the latest ledger.
	Now         func() time.Time
	Logger      *slog.Logger
}

// Chain is a running ledger.
type Chain struct {
	cfg      Config
	pace     time.Duration
	latest   atomic.Pointer[Snapshot]
	fees     feeWindow
	queue    queue // Only the writer goroutine uses it.
	requests chan *request
	stop     context.CancelFunc
	stopped  chan struct{}
}

// Status is the answer to a submission, in stellar-core's words.
type Status string

// The statuses of sendTransaction.
const (
	Pending       Status = "PENDING"
	Duplicate     Status = "DUPLICATE"
	TryAgainLater Status = "TRY_AGAIN_LATER"
	Rejected      Status = "ERROR"
)

// Receipt tells what became of a submission.
type Receipt struct {
	Status    Status
	Rejection *apply.Rejection // Only with Rejected.
	Head      ledgerdb.Head
}

// Start resumes the stored chain, or begins one.
func Start(ctx context.Context, cfg Config) (*Chain, error) {
	head, err := cfg.Store.Head(ctx)
	if err != nil {
		return nil, err
	}
	c := &Chain{cfg: cfg, pace: cmp.Or(cfg.LedgerClose, mainnetPace), requests: make(chan *request), stopped: make(chan struct{})}
	c.latest.Store(firstSnapshot(head, cfg.Store))

	d := c.newDraft()
	if now := c.now(); head.Sequence == 0 {
		d.beginLedger(1, now)
		if err := cfg.Engine.Genesis(ctx, d.Entries, d.To.Info, cfg.Root); err != nil {
			return nil, err
		}
	} else {
		// Count downtime at mainnet's rate at most. At a test's fast rate, entries would expire while the node was off.
		d.catchUp(now, max(c.pace, mainnetPace))
	}
	if err := c.commit(ctx, d); err != nil {
		return nil, err
	}

	ctx, c.stop = context.WithCancel(context.WithoutCancel(ctx))
	go c.write(ctx)
	return c, nil
}

// Close lets the current commit finish. Transactions that wait in the queue are dropped.
func (c *Chain) Close() {
	c.stop()
	<-c.stopped
}

// now drops the monotonic reading, which stands still while a laptop sleeps.
func (c *Chain) now() time.Time { return c.cfg.Now().Round(0) }

func (c *Chain) queues() bool { return c.cfg.LedgerClose > 0 }

// Latest returns the current snapshot, after closing any ledger that is due.
func (c *Chain) Latest(ctx context.Context) (*Snapshot, error) {
	if elapsed := c.now().Sub(c.latest.Load().Tick); elapsed.Abs() >= c.pace {
		if _, err := c.Submit(ctx, nil); err != nil {
			return nil, err
		}
	}
	return c.latest.Load(), nil
}

// Submit offers a transaction. Where transactions are final at once, Pending means that it is applied and on disk.
// If ctx ends first, it may be applied all the same.
func (c *Chain) Submit(ctx context.Context, tx *apply.Tx) (Receipt, error) {
	r := &request{tx: tx, done: make(chan struct{})}
	select {
	case c.requests <- r:
	case <-c.stopped:
		return Receipt{}, ErrClosed
	case <-ctx.Done():
		return Receipt{}, ctx.Err()
	}
	select {
	case <-r.done:
		return r.receipt, r.err
	case <-ctx.Done():
		return Receipt{}, ctx.Err()
	}
}

// Await waits for a pending transaction, and returns nil if the queue has dropped it.
func (c *Chain) Await(ctx context.Context, hash xdr.Hash, receipt Receipt) (*ledgerdb.Transaction, error) {
	for {
		snapshot := c.latest.Load()
		applied, err := c.cfg.Store.Transaction(ctx, snapshot.Head, hash)
		if err != nil || applied != nil || snapshot.Sequence >= receipt.Head.Sequence+maxWaitLedgers {
			return applied, err
		}
		select {
		case <-snapshot.superseded:
		case <-time.After(c.pace): // An idle chain closes ledgers only when it is asked, so ask again.
			if _, err := c.Latest(ctx); err != nil {
				return nil, err
			}
		case <-c.stopped:
			return nil, ErrClosed
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}
