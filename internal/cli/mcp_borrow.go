package cli

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"souk/internal/cli/client"
	"souk/internal/market/mcpmarket"
	"souk/internal/ops/config"
	"souk/internal/platform/ctxsync"
)

const (
	// linger keeps a node up for the next of a run of calls. A serve that wants the folder waits that long.
	linger = 2 * time.Second
	// idleCheck is how often a node is started only to see whether the tools have changed.
	idleCheck = 5 * time.Minute
)

// borrower finds a node for each of an MCP client's calls. A client stays connected for days, and must not have the
// data folder all that time.
type borrower struct {
	app    *app
	life   context.Context
	leases sync.WaitGroup
	// reader is the role of a node that is started only to be read.
	reader config.Role

	// trading counts the calls in progress, and holder is locked by the one that keeps its node up for the others.
	trading             atomic.Int64
	holder              sync.Mutex
	lastTrade, lastRead atomic.Int64
	traded              atomic.Bool
}

func (b *borrower) read(ctx context.Context, work mcpmarket.Work) error {
	b.lastRead.Store(time.Now().UnixMilli())
	return b.app.useMarket(ctx, b.reader, func(ctx context.Context, node *client.Client) error { return work(ctx, node) })
}

// trade returns as soon as the work is done, and leaves its node to stop in its own time.
func (b *borrower) trade(ctx context.Context, work mcpmarket.Work) error {
	b.trading.Add(1)
	defer b.trading.Add(-1)
	defer func() {
		b.lastTrade.Store(time.Now().UnixMilli())
		b.traded.Store(true)
	}()
	lease, end := context.WithCancel(context.WithoutCancel(ctx))
	detach := context.AfterFunc(ctx, end)
	done := make(chan error, 2)
	b.leases.Go(func() {
		defer end()
		done <- b.app.useMarket(lease, config.Spend, func(ctx context.Context, node *client.Client) error {
			if err := work(ctx, node); err != nil {
				return err
			}
			detach()
			done <- nil
			b.hold()
			return nil
		})
	})
	return <-done
}

func (b *borrower) hold() {
	if !b.holder.TryLock() {
		return
	}
	defer b.holder.Unlock()
	for b.trading.Load() > 0 || b.life.Err() == nil && since(&b.lastTrade) < linger {
		_ = ctxsync.Sleep(context.Background(), 20*time.Millisecond)
	}
}

// worthChecking says yes after a purchase, and while a server is up anyway. Otherwise it seldom does.
func (b *borrower) worthChecking() bool {
	if b.app.server != "" || b.traded.Swap(false) || since(&b.lastRead) > idleCheck {
		return true
	}
	dir, err := b.app.dataDir()
	if err != nil {
		return false
	}
	owner, _, _ := dir.Owner() // What cannot be read is no running node.
	return owner.Lasting
}

func since(unixMilli *atomic.Int64) time.Duration {
	return time.Since(time.UnixMilli(unixMilli.Load()))
}
