package stellarrpc

import (
	"context"
	"errors"
	"fmt"
	"time"

	rpc "github.com/stellar/go-stellar-sdk/protocols/rpc"

	"souk/internal/platform/ctxsync"
)

// MinInclusionFee is the least that the network takes for one operation, in stroops.
const MinInclusionFee = 100

// ErrFeeTooHigh reports that the network asks more than we may bid.
var ErrFeeTooHigh = errors.New("the network fee is above the ceiling")

// FeeMeter keeps a cap on network fees.
type FeeMeter interface {
	// Reserve holds the most that a transaction can cost, or refuses it. Call charged with the real fee to release the
	// rest. If the outcome stays unknown, charged is not called and the hold remains.
	Reserve(ctx context.Context, maxFee int64) (charged func(fee int64), err error)
}

// statsLife is how long fee statistics are kept. They sum up the last 10 to 50 ledgers, so they change slowly.
const statsLife = 3 * LedgerTime

// bidCache holds the network's fee statistics.
type bidCache struct {
	mu    ctxsync.KeyedMutex
	stats rpc.GetFeeStatsResponse
	read  time.Time
}

// Fee is what Submit would now offer for a draft, in stroops. It offers more only if the network refuses that.
func (c *Client) Fee(ctx context.Context, draft Draft) (int64, error) {
	bid, err := c.bid(ctx, draft.Soroban != nil)
	return bid*int64(len(draft.Operations)) + draft.ResourceFee(), err
}

// bid is the 90th percentile of recent inclusion fees for this kind of transaction, capped at MaxInclusionFee.
func (c *Client) bid(ctx context.Context, soroban bool) (int64, error) {
	stats, err := c.feeStats(ctx)
	if err != nil {
		return 0, err
	}
	recent := stats.InclusionFee
	if soroban {
		recent = stats.SorobanInclusionFee
	}
	ceiling := uint64(c.cfg.MaxInclusionFee)
	if recent.P10 > ceiling {
		return 0, c.feeTooHigh(recent.P10)
	}
	return int64(max(min(recent.P90, ceiling), MinInclusionFee)), nil
}

func (c *Client) feeTooHigh(asked uint64) error {
	return fmt.Errorf("%w: it takes %d stroops or more to get into a ledger, and the ceiling is %d", ErrFeeTooHigh, asked, c.cfg.MaxInclusionFee)
}

func (c *Client) feeStats(ctx context.Context) (rpc.GetFeeStatsResponse, error) {
	var stats rpc.GetFeeStatsResponse
	unlock, err := c.bids.mu.Lock(ctx, "") // Those who submit together ask once.
	if err != nil {
		return stats, err
	}
	defer unlock()
	if time.Since(c.bids.read) < statsLife {
		return c.bids.stats, nil
	}
	// With a server that has no statistics, bids start at the minimum and rise when they are refused.
	if err := call(ctx, c, rpc.GetFeeStatsMethodName, nil, &stats); err != nil && !neverRan(err) {
		return stats, err
	}
	c.bids.stats, c.bids.read = stats, time.Now()
	return stats, nil
}
