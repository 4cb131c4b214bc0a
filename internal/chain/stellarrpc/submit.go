package stellarrpc

import (
	"context"
	"errors"
	"fmt"
	"time"
)

const (
	// transactionLife is a transaction's time bound. It also bounds how long its outcome can stay unknown.
	transactionLife = time.Minute
	// maxBuilds bounds how often a refused transaction is rebuilt with a new sequence number or a higher bid.
	maxBuilds = 5
)

// The ways in which a submission ends other than in success.
var (
	// ErrRejected reports a transaction that is in no ledger, and never will be.
	ErrRejected = errors.New("the transaction was rejected")
	// ErrFailed reports a transaction that was included in a ledger and failed. Its fee is spent.
	ErrFailed = errors.New("the transaction failed")
	// ErrUnknown reports that we stopped waiting. The transaction may have landed, or may yet.
	ErrUnknown = errors.New("the transaction's outcome is unknown")

	errSequenceTaken = fmt.Errorf("%w: another transaction took its sequence number", ErrRejected)
	errOutbid        = fmt.Errorf("%w: its fee bid is too low", ErrRejected)
)

// Submit signs a draft as source, sends it, and waits for its final outcome. The network allows one pending transaction
// for each account, so submissions from one source are serialized. Only ErrUnknown leaves the outcome open.
func (c *Client) Submit(ctx context.Context, source Signer, draft Draft) (Result, error) {
	unlock, err := c.sources.Lock(ctx, source.Address())
	if err != nil {
		return Result{}, err
	}
	defer unlock()
	bid, err := c.bid(ctx, draft.Soroban != nil)
	if err != nil {
		return Result{}, err
	}
	for build := 1; ; build++ {
		result, err := c.submitOnce(ctx, source, draft, bid)
		outbid := errors.Is(err, errOutbid)
		switch {
		case outbid && bid >= c.cfg.MaxInclusionFee:
			return result, c.feeTooHigh(uint64(bid + 1))
		case build == maxBuilds || !outbid && !errors.Is(err, errSequenceTaken):
			return result, err
		case outbid:
			bid = min(bid*10, c.cfg.MaxInclusionFee) // A bid is a limit: the network charges only the going rate.
		}
	}
}

func (c *Client) submitOnce(ctx context.Context, source Signer, draft Draft, bid int64) (Result, error) {
	signed, err := c.build(ctx, source, draft, bid)
	if err != nil {
		return Result{}, err
	}
	charged := func(int64) {}
	if c.cfg.Fees != nil {
		if charged, err = c.cfg.Fees.Reserve(ctx, signed.MaxFee); err != nil {
			return Result{}, err
		}
	}
	if draft.BeforeSend != nil {
		if err := draft.BeforeSend(signed); err != nil {
			charged(0)
			return Result{}, err
		}
	}
	result, err := c.follow(ctx, signed)
	switch {
	case errors.Is(err, ErrUnknown):
	case result.Hash != "" && result.Fee == 0: // It landed, and its result cannot be read.
		charged(signed.MaxFee)
	default:
		charged(result.Fee)
	}
	return result, err
}

func (c *Client) build(ctx context.Context, source Signer, draft Draft, bid int64) (Signed, error) {
	account, err := c.Account(ctx, source.Address())
	if err != nil {
		return Signed{}, err
	}
	if !account.Exists {
		return Signed{}, fmt.Errorf("%s: %w", source.Address(), ErrNoAccount)
	}
	now, err := c.chainTime(ctx, account.Ledger)
	if err != nil {
		return Signed{}, err
	}
	signed, err := c.cfg.Network.sign(draft, source, account.Sequence+1, bid, now.Add(transactionLife).Unix())
	signed.Built = account.Ledger
	return signed, err
}

// chainTime is the clock against which a time bound is read: the latest ledger's close time, where the server tells it.
func (c *Client) chainTime(ctx context.Context, latest uint32) (time.Time, error) {
	if closed, known := c.ledgers.closeTime(latest); known {
		return closed, nil
	}
	return c.Now(ctx)
}
