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
	// resendEvery is how long a queued transaction may be missing before it is sent again, as queues drop some.
	resendEvery = 2 * time.Second
	// longestFollow bounds the wait when the server cannot say that the time bound has passed.
	longestFollow = 2 * transactionLife
)

// delivery is one signed transaction on its way to a ledger.
type delivery struct {
	client *Client
	signed Signed
	// mayBeQueued is set once any copy may have been accepted. From then on a refusal proves nothing.
	mayBeQueued bool
	nextSend    time.Time
	// trouble is the latest thing that went wrong without deciding the outcome.
	trouble error
}

// follow sends the same bytes until the chain has decided them.
func (c *Client) follow(ctx context.Context, signed Signed) (Result, error) {
	ctx, cancel := context.WithTimeout(ctx, longestFollow)
	defer cancel()
	d := &delivery{client: c, signed: signed}
	for pacer := ctxsync.StartPacer(); ; {
		if result, err := d.advance(ctx); !errors.Is(err, errUndecided) {
			return result, err
		}
		if err := pacer.Pause(ctx); err != nil {
			return Result{Hash: signed.Hash}, fmt.Errorf("%w: %s: %w", ErrUnknown, signed.Hash, errors.Join(err, d.trouble))
		}
	}
}

var errUndecided = errors.New("undecided")

func (d *delivery) advance(ctx context.Context) (Result, error) {
	var sequenceTakenBy uint32
	if !time.Now().Before(d.nextSend) {
		refusal, err := d.send(ctx)
		switch {
		case err != nil:
			return Result{}, fmt.Errorf("%w: %w", ErrRejected, err)
		case refusal == nil:
		case innerCode(*refusal) == xdr.TransactionResultCodeTxBadSeq:
			sequenceTakenBy = d.sequenceTakenBy(ctx)
		case d.mayBeQueued:
			d.trouble = errors.New(describe(*refusal))
		case innerCode(*refusal) == xdr.TransactionResultCodeTxInsufficientFee:
			return Result{}, errOutbid
		default:
			return Result{}, fmt.Errorf("%w: %s", ErrRejected, describe(*refusal))
		}
	}
	return d.look(ctx, sequenceTakenBy)
}

// send returns the network's refusal, if it gave one, or an error if no copy has got as far as the network.
func (d *delivery) send(ctx context.Context) (*xdr.TransactionResult, error) {
	var reply rpc.SendTransactionResponse
	err := callOnce(ctx, d.client, rpc.SendTransactionMethodName, rpc.SendTransactionRequest{Transaction: d.signed.Envelope}, &reply)
	d.nextSend = time.Now().Add(100 * time.Millisecond)
	var refusal xdr.TransactionResult
	switch {
	case neverRan(err) && !d.mayBeQueued:
		return nil, err
	case err != nil:
		d.mayBeQueued, d.trouble = true, err
	case reply.Status == "PENDING" || reply.Status == "DUPLICATE":
		d.mayBeQueued, d.nextSend = true, time.Now().Add(resendEvery)
	case reply.Status == "TRY_AGAIN_LATER":
		d.trouble = errors.New("the network's queue is busy")
	case reply.Status == "ERROR" && DecodeXDR(reply.ErrorResultXDR, &refusal) == nil:
		return &refusal, nil
	default:
		d.mayBeQueued, d.trouble = true, fmt.Errorf("unreadable reply to sendTransaction, with status %.40q", reply.Status)
	}
	return nil, nil
}

// sequenceTakenBy gives a ledger by which the sequence number was used, perhaps by an earlier copy of these same
// bytes. It gives 0 while the number looks free, as it does when the server lags behind the network.
func (d *delivery) sequenceTakenBy(ctx context.Context) uint32 {
	account, err := d.client.Account(ctx, d.signed.Source)
	if err != nil || account.Sequence < d.signed.Sequence {
		return 0
	}
	return account.Ledger
}

func (d *delivery) look(ctx context.Context, sequenceTakenBy uint32) (Result, error) {
	result, err := d.lookFor(ctx, d.signed.Hash, sequenceTakenBy)
	if errors.Is(err, ErrRejected) && d.signed.innerHash != "" {
		// Anyone can put our transaction into a fee bump of their own, and building it again would then run it twice.
		return d.lookFor(ctx, d.signed.innerHash, sequenceTakenBy)
	}
	return result, err
}

func (d *delivery) lookFor(ctx context.Context, hash string, sequenceTakenBy uint32) (Result, error) {
	reply, err := d.client.lookUp(ctx, hash)
	if err != nil {
		d.trouble = err
		return Result{}, errUndecided
	}
	if reply.Status != rpc.TransactionStatusNotFound {
		result := readResult(hash, reply)
		if !result.Success {
			return result, fmt.Errorf("%w: %s: %s", ErrFailed, result.Hash, result.Code)
		}
		return result, nil
	}
	// Absence is proof only from a server whose history spans the transaction's whole chance of landing.
	switch {
	case reply.OldestLedger > d.signed.Built:
		return Result{}, errUndecided
	case reply.LatestLedgerCloseTime > d.signed.MaxTime:
		return Result{}, errors.Join(fmt.Errorf("%w: its time ran out", ErrRejected), d.trouble)
	case sequenceTakenBy != 0 && reply.LatestLedger >= sequenceTakenBy:
		return Result{}, errSequenceTaken
	}
	return Result{}, errUndecided
}
