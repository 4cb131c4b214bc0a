package dashboard

import (
	"context"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"
	"golang.org/x/time/rate"

	"souk/internal/chain/registry"
	"souk/internal/chain/stellarrpc"
	"souk/internal/model/money"
)

const (
	// chainCallsPerSecond keeps visitors from using up the RPC server that payments need.
	chainCallsPerSecond = 10
	// chainTimeout is how long a page waits for the chain before it goes out with that part missing.
	chainTimeout = 3 * time.Second
)

// chainReader calls the RPC server on visitors' behalf.
type chainReader struct {
	client   *stellarrpc.Client
	contract *registry.Contract
	calls    *rate.Limiter
	picking  singleflight.Group

	mu    sync.Mutex
	picks map[string]knownPick // By capability, so it is bounded as the catalog is.
	funds knownBalance
}

type knownBalance struct {
	asOf    readAt
	balance *money.Amount
}

// readAt differs after each ledger, and after each change of the reports.
type readAt struct {
	ledger  uint32
	version int64
}

type knownPick struct {
	bucket []registry.Agent
	pick   registry.Agent
}

func newChainReader(client *stellarrpc.Client, contract *registry.Contract) *chainReader {
	return &chainReader{
		client: client, contract: contract, calls: rate.NewLimiter(chainCallsPerSecond, 4*chainCallsPerSecond), picks: map[string]knownPick{},
	}
}

// limited makes a call within the reader's rate and time limits.
func limited[T any](ctx context.Context, c *chainReader, call func(context.Context, string) (T, error), argument string) (result T, err error) {
	ctx, cancel := context.WithTimeout(ctx, chainTimeout)
	defer cancel()
	if err := c.calls.Wait(ctx); err != nil {
		return result, err
	}
	return call(ctx, argument)
}

func (c *chainReader) transaction(ctx context.Context, hash string) (stellarrpc.Result, error) {
	return limited(ctx, c, c.client.Transaction, hash)
}

// balance reads the manager's wallet, unless it has been read since the last change. It gives nil if the call fails.
func (c *chainReader) balance(ctx context.Context, wallet string, now readAt) *money.Amount {
	c.mu.Lock()
	known := c.funds
	c.mu.Unlock()
	if known.balance != nil && known.asOf == now {
		return known.balance
	}
	account, err := limited(ctx, c, c.client.Account, wallet)
	if err != nil {
		return nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.funds = knownBalance{now, &account.USDC}
	return &account.USDC
}

// pick calls get_best_agent, unless it has been called for these very rows, which it keeps. It gives nil if the call fails.
func (c *chainReader) pick(ctx context.Context, bucket []registry.Agent) *registry.Agent {
	capability := bucket[0].Capability
	c.mu.Lock()
	known := c.picks[capability]
	c.mu.Unlock()
	if slices.Equal(known.bucket, bucket) {
		return &known.pick
	}
	// All who watch a bucket ask at the same moment, and share one call.
	pick, err, _ := c.picking.Do(capability, func() (any, error) {
		pick, err := limited(context.WithoutCancel(ctx), c, c.contract.Best, capability)
		if err == nil && slices.Contains(bucket, pick) { // Or else the chain is ahead of the snapshot.
			c.mu.Lock()
			defer c.mu.Unlock()
			c.picks[capability] = knownPick{bucket, pick}
		}
		return pick, err
	})
	if err != nil {
		return nil
	}
	return new(pick.(registry.Agent))
}
