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
	asOf    moment
	balance *money.Amount
}

// moment differs after each ledger, and after each change of the reports.
type moment struct {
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

func (c *chainReader) transaction(ctx context.Context, hash string) (stellarrpc.Result, error) {
	ctx, cancel := context.WithTimeout(ctx, chainTimeout)
	defer cancel()
	if err := c.calls.Wait(ctx); err != nil {
		return stellarrpc.Result{}, err
	}
	return c.client.Transaction(ctx, hash)
}

// balance reads the manager's wallet, unless it has been read at this moment. It gives nil if the call fails.
func (c *chainReader) balance(ctx context.Context, wallet string, now moment) *money.Amount {
	c.mu.Lock()
	known := c.funds
	c.mu.Unlock()
	if known.balance != nil && known.asOf == now {
		return known.balance
	}
	ctx, cancel := context.WithTimeout(ctx, chainTimeout)
	defer cancel()
	if c.calls.Wait(ctx) != nil {
		return nil
	}
	account, err := c.client.Account(ctx, wallet)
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
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), chainTimeout)
		defer cancel()
		if err := c.calls.Wait(ctx); err != nil {
			return nil, err
		}
		pick, err := c.contract.Best(ctx, capability)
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
