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
	// linger keeps a node up after a call, in case another follows. A `souk serve` on the same folder waits that long.
	linger = 2 * time.Second
	// idleCheck is how often a node is started only to see whether the tools have changed.
	idleCheck = 5 * time.Minute
)

// mcpNodes finds or starts a node for each call of an MCP client. A client stays connected for days, and must not hold
// the data folder's lock all that time.
type mcpNodes struct {
	app     *app
	life    context.Context
	running sync.WaitGroup
	// reader is the role of a node that is started only to be read.
	reader config.Role

	// trading counts the paid calls in progress. keepingAlive is locked by the call that keeps its node up for the others.
	trading             atomic.Int64
	keepingAlive        sync.Mutex
	lastTrade, lastRead atomic.Int64
	traded              atomic.Bool
}

func (n *mcpNodes) read(ctx context.Context, work mcpmarket.Work) error {
	n.lastRead.Store(time.Now().UnixMilli())
	return n.app.useMarket(ctx, n.reader, func(ctx context.Context, node *client.Client) error { return work(ctx, node) })
}

// trade runs a paid call. It returns as soon as the work is done, while the node lingers and stops in the background.
func (n *mcpNodes) trade(ctx context.Context, work mcpmarket.Work) error {
	n.trading.Add(1)
	defer n.trading.Add(-1)
	defer func() {
		n.lastTrade.Store(time.Now().UnixMilli())
		n.traded.Store(true)
	}()
	nodeCtx, end := context.WithCancel(context.WithoutCancel(ctx))
	detach := context.AfterFunc(ctx, end)
	done := make(chan error, 2)
	n.running.Go(func() {
		defer end()
		done <- n.app.useMarket(nodeCtx, config.Spend, func(ctx context.Context, node *client.Client) error {
			if err := work(ctx, node); err != nil {
				return err
			}
			detach()
			done <- nil
			n.keepAlive()
			return nil
		})
	})
	return <-done
}

func (n *mcpNodes) keepAlive() {
	if !n.keepingAlive.TryLock() {
		return
	}
	defer n.keepingAlive.Unlock()
	for n.trading.Load() > 0 || n.life.Err() == nil && since(&n.lastTrade) < linger {
		_ = ctxsync.Sleep(context.Background(), 20*time.Millisecond)
	}
}

// worthChecking says whether to look for changes in the list of tools now. That may start a node, so it is true only
// after a purchase, while a server is up anyway, or once in idleCheck.
func (n *mcpNodes) worthChecking() bool {
	if n.app.server != "" || n.traded.Swap(false) || since(&n.lastRead) > idleCheck {
		return true
	}
	owner, _ := n.app.servingOwner() // An unreadable owner file counts as no running node.
	return owner.URL != ""
}

func since(unixMilli *atomic.Int64) time.Duration {
	return time.Since(time.UnixMilli(unixMilli.Load()))
}
