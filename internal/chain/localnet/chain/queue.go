package chain

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/stellar/go-stellar-sdk/xdr"

	"souk/internal/chain/localnet/apply"
	"souk/internal/chain/localnet/ledger"
	"souk/internal/chain/localnet/settings"
)

// stellar-core's rules for its transaction queue.
const (
	maxWaitLedgers    = 4
	banLedgers        = 10
	queueLedgers      = 2 // The queue holds this many full ledgers.
	replacementFactor = 10
)

// queue holds the transactions that wait for a ledger, in order of arrival, one for each source account.
type queue struct {
	waiting []waiter
	banned  map[xdr.Hash]uint32 // The ledger at which each ban ends.
}

type waiter struct {
	*apply.Tx
	source, feeSource ledger.Key
	load              load
	since             uint32
}

func (c *Chain) enqueue(ctx context.Context, d *draft, tx *apply.Tx) (Receipt, error) {
	q := &c.queue
	arrival := waiter{Tx: tx, source: ledger.AccountKey(tx.Source()), feeSource: ledger.AccountKey(tx.FeeSource()), load: loadOf(tx), since: d.To.Sequence}
	if q.banned[tx.Hash] > d.To.Sequence {
		return Receipt{Status: TryAgainLater}, nil
	}
	rival := slices.IndexFunc(q.waiting, func(w waiter) bool { return w.source == arrival.source })
	if rival >= 0 {
		if receipt, replaces := contest(q.waiting[rival].Tx, tx); !replaces {
			return receipt, nil
		}
	}

	var otherFees int64
	total := arrival.load
	for i, w := range q.waiting {
		if i == rival {
			continue
		}
		total = total.plus(w.load)
		if w.feeSource == arrival.feeSource {
			otherFees += w.MaxFee()
		}
	}
	rejection, err := c.cfg.Engine.Check(ctx, d.Entries, c.Next(d.To), tx, otherFees)
	switch {
	case err != nil || rejection != nil:
		return Receipt{Status: Rejected, Rejection: rejection}, err
	case !total.fits(queueLedgers):
		return Receipt{Status: TryAgainLater}, nil
	case rival >= 0:
		q.waiting[rival] = arrival
	default:
		q.waiting = append(q.waiting, arrival)
	}
	return Receipt{Status: Pending}, nil
}

// contest decides whether a new transaction replaces the one that its source account already has in the queue.
func contest(queued, arrival *apply.Tx) (refusal Receipt, replaces bool) {
	switch {
	case arrival.Hash == queued.Hash || arrival.Hash == queued.InnerHash:
		return Receipt{Status: Duplicate}, false
	case arrival.Envelope.SeqNum() < queued.Envelope.SeqNum():
		return Receipt{Status: Rejected, Rejection: apply.Reject(xdr.TransactionResultCodeTxBadSeq, 0)}, false
	case arrival.Envelope.SeqNum() > queued.Envelope.SeqNum() || !arrival.Envelope.IsFeeBump():
		return Receipt{Status: TryAgainLater}, false
	case arrival.Bid()/replacementFactor < queued.Bid():
		enough := arrival.MaxFee() + (replacementFactor*queued.Bid()-arrival.Bid())*arrival.Operations()
		return Receipt{Status: Rejected, Rejection: apply.Reject(xdr.TransactionResultCodeTxInsufficientFee, enough)}, false
	}
	return Receipt{}, true
}

// closeLedger fills the next ledger from the queue.
func (c *Chain) closeLedger(ctx context.Context, d *draft) {
	q := &c.queue
	d.beginLedger(d.To.Sequence+1, d.To.Tick.Add(c.pace))
	chosen, left, baseFees := auction(q.waiting)
	maps.DeleteFunc(q.banned, func(_ xdr.Hash, until uint32) bool { return until <= d.To.Sequence })
	q.waiting = nil
	for _, w := range left {
		if d.To.Sequence-w.since < maxWaitLedgers {
			q.waiting = append(q.waiting, w)
		} else {
			q.ban(w.Hash, d.To.Sequence)
		}
	}
	for _, w := range chosen {
		// Check it again: since it was queued, it may have expired or been invalidated by an earlier transaction.
		rejection, err := c.cfg.Engine.Check(ctx, d.Entries, d.To.Info, w.Tx, 0)
		if err == nil && rejection == nil {
			err = d.include(ctx, c.cfg.Engine, w.Tx, baseFees[w.IsSoroban()])
		}
		if err != nil {
			c.cfg.Logger.Error("the local network dropped a transaction", "hash", w.Hash.HexString(), "error", err)
		}
		if err != nil || rejection != nil {
			q.ban(w.Hash, d.To.Sequence)
		}
	}
}

func (q *queue) ban(hash xdr.Hash, sequence uint32) {
	if q.banned == nil {
		q.banned = map[xdr.Hash]uint32{}
	}
	q.banned[hash] = sequence + banLedgers
}

// auction is surge pricing: the highest bids fill the ledger. Classic and Soroban transactions have separate limits and
// base fees (baseFees[true] is Soroban's). A base fee is the minimum or, if any was left out, the lowest bid included.
func auction(waiting []waiter) (chosen, left []waiter, baseFees map[bool]int64) {
	slices.SortStableFunc(waiting, func(a, b waiter) int { return cmp.Compare(b.Bid(), a.Bid()) })
	var used load
	lowest := map[bool]int64{}
	for _, w := range waiting {
		if with := used.plus(w.load); with.fits(1) {
			used, chosen = with, append(chosen, w)
			lowest[w.IsSoroban()] = w.Bid()
		} else {
			left = append(left, w)
		}
	}
	baseFees = map[bool]int64{false: settings.BaseFee, true: settings.BaseFee}
	for _, w := range left {
		baseFees[w.IsSoroban()] = lowest[w.IsSoroban()]
	}
	return chosen, left, baseFees
}
