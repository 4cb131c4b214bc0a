package stellarrpc

import (
	"context"
	"errors"
	"fmt"
	"time"

	rpc "github.com/stellar/go-stellar-sdk/protocols/rpc"
	"github.com/stellar/go-stellar-sdk/xdr"

	"souk/internal/platform/ctxsync"
)

const (
	// A queued transaction that is missing for so long, and for so many ledgers, is sent again, as queues drop some.
	resendAfter, resendAfterLedgers = 2 * time.Second, 2
	// longestFollow bounds the wait when the server cannot say that the time bound has passed.
	longestFollow = 2 * transactionLife
)

// delivery is one signed transaction on its way to a ledger.
type delivery struct {
	client *Client
	signed Signed
	// mayBeQueued is set once any copy may have been accepted. After that, a rejection of a later copy does not prove that
	// the transaction will not be included.
	mayBeQueued bool
	nextSend    time.Time
	// queuedAt is the latest ledger when a server last took a copy, or found its queue busy. It is 0 after any other answer.
	queuedAt uint32
	busy     bool
	// lookedAt is the latest ledger in which the transaction is known not to be.
	lookedAt uint32
	// lastErr is the latest error that left the outcome open. It is reported if we give up.
	lastErr error
}

// follow resends the same signed bytes, and polls, until the transaction is in a ledger or can no longer get into one.
func (c *Client) follow(ctx context.Context, signed Signed) (Result, error) {
	ctx, cancel := context.WithTimeout(ctx, longestFollow)
	defer cancel()
	d := &delivery{client: c, signed: signed}
	for pauses := ctxsync.Polling(); ; {
		result, err := d.advance(ctx)
		if !errors.Is(err, errUndecided) {
			return result, err
		}
		if d.awaitsLedger() {
			err = c.ledgers.awaitTurn(ctx, d.lookedAt)
		} else {
			err = ctxsync.Sleep(ctx, pauses.NextBackOff())
		}
		if err != nil {
			return Result{Hash: signed.Hash}, fmt.Errorf("%w: %s: %w", ErrUnknown, signed.Hash, errors.Join(err, d.lastErr))
		}
	}
}

// awaitsLedger says that nothing can change before another ledger closes.
func (d *delivery) awaitsLedger() bool {
	return d.client.Queues() && d.lookedAt != 0
}

func (d *delivery) sendIsDue() bool {
	switch {
	case d.queuedAt == 0 || !d.client.Queues():
		return !time.Now().Before(d.nextSend)
	case d.busy:
		return d.lookedAt > d.queuedAt
	}
	return d.lookedAt >= d.queuedAt+resendAfterLedgers
}

var errUndecided = errors.New("undecided")

func (d *delivery) advance(ctx context.Context) (Result, error) {
	var sequenceUsedBy uint32
	if d.sendIsDue() {
		firstCopy := !d.mayBeQueued
		refusal, err := d.send(ctx)
		switch {
		case err != nil:
			return Result{}, fmt.Errorf("%w: %w", ErrRejected, err)
		case firstCopy && d.queuedAt != 0 && !d.busy && d.client.Queues(): // It cannot be in a ledger yet.
			d.lookedAt = d.queuedAt
			return Result{}, errUndecided
		case refusal == nil:
		case innerCode(*refusal) == xdr.TransactionResultCodeTxBadSeq:
			sequenceUsedBy = d.sequenceUsedBy(ctx)
		case d.mayBeQueued:
			d.lastErr = errors.New(describe(*refusal))
		case innerCode(*refusal) == xdr.TransactionResultCodeTxInsufficientFee:
			return Result{}, errOutbid
		default:
			return Result{}, fmt.Errorf("%w: %s", ErrRejected, describe(*refusal))
		}
	}
	return d.look(ctx, sequenceUsedBy)
}

// send returns the network's rejection, if there is one. It returns an error only if it is certain that no copy has
// reached the network.
func (d *delivery) send(ctx context.Context) (*xdr.TransactionResult, error) {
	var reply rpc.SendTransactionResponse
	err := callUpTo(ctx, d.client, 1, rpc.SendTransactionMethodName, rpc.SendTransactionRequest{Transaction: d.signed.Envelope}, &reply)
	d.nextSend, d.queuedAt, d.busy = time.Now().Add(100*time.Millisecond), 0, false
	var refusal xdr.TransactionResult
	switch {
	case neverRan(err) && !errors.Is(err, ErrUnreachable) && !d.mayBeQueued:
		return nil, err
	case err != nil:
		d.mayBeQueued, d.lastErr = true, err
	case reply.Status == "PENDING" || reply.Status == "DUPLICATE":
		d.mayBeQueued, d.queuedAt, d.nextSend = true, reply.LatestLedger, time.Now().Add(resendAfter)
	case reply.Status == "TRY_AGAIN_LATER":
		d.queuedAt, d.busy, d.lastErr = reply.LatestLedger, true, errors.New("the network's queue is busy")
	case reply.Status == "ERROR" && DecodeXDR(reply.ErrorResultXDR, &refusal) == nil:
		return &refusal, nil
	default:
		d.mayBeQueued, d.lastErr = true, fmt.Errorf("unreadable reply to sendTransaction, with status %.40q", reply.Status)
	}
	return nil, nil
}

// sequenceUsedBy gives a ledger by which the sequence number was used, perhaps by an earlier copy of these same
// bytes. It gives 0 while the number looks free, as it does when the server lags behind the network.
func (d *delivery) sequenceUsedBy(ctx context.Context) uint32 {
	account, err := d.client.Account(ctx, d.signed.Source)
	if err != nil || account.Sequence < d.signed.Sequence {
		return 0
	}
	return account.Ledger
}

func (d *delivery) look(ctx context.Context, sequenceUsedBy uint32) (Result, error) {
	result, err := d.lookFor(ctx, d.signed.Hash, sequenceUsedBy)
	if errors.Is(err, ErrRejected) && d.signed.innerHash != "" {
		// Anyone can put our transaction into a fee bump of their own, and building it again would then run it twice.
		return d.lookFor(ctx, d.signed.innerHash, sequenceUsedBy)
	}
	return result, err
}

func (d *delivery) lookFor(ctx context.Context, hash string, sequenceUsedBy uint32) (Result, error) {
	reply, err := d.client.lookUp(ctx, hash)
	if d.lookedAt = reply.LatestLedger; err != nil {
		d.lastErr = err
		return Result{}, errUndecided
	}
	found := reply.Status != rpc.TransactionStatusNotFound
	if d.queuedAt != 0 {
		d.client.queues.Store(!found || reply.Ledger > d.signed.Built && d.client.Queues())
	}
	if found {
		result := readResult(hash, reply)
		d.client.results.Add(hash, result)
		if !result.Success {
			return result, fmt.Errorf("%w: %s: %s", ErrFailed, result.Hash, result.Code)
		}
		return result, nil
	}
	// "Not found" is final only if the server's history covers every ledger that could have included the transaction.
	switch {
	case reply.OldestLedger > d.signed.Built:
		return Result{}, errUndecided
	case reply.LatestLedgerCloseTime > d.signed.MaxTime:
		return Result{}, errors.Join(fmt.Errorf("%w: its time ran out", ErrRejected), d.lastErr)
	case sequenceUsedBy != 0 && reply.LatestLedger >= sequenceUsedBy:
		return Result{}, errSequenceTaken
	}
	return Result{}, errUndecided
}
