// Package escrow is an x402 scheme on Stellar for long or costly jobs, paid in USDC.
//
// The buyer's payment locks the price in a contract. The seller answers 202, works for up to a day, and delivers the
// result's hash to the contract. The buyer fetches the result, and has a review time in which to dispute it. Every
// state has a deadline, after which anyone can move the money. docs/reference/escrow.md is the specification.
//
// Start from a [Contract]. A seller adds its [Seller] to a paywall's Schemes, and a buyer uses a [Buyer]. The
// facilitator is that of package stellar, with its Escrow set.
package escrow

import (
	"context"
	"errors"
	"fmt"
	"time"

	"souk/internal/chain/custody"
	"souk/internal/chain/stellarrpc"
	"souk/x402"
	"souk/x402/internal/lock"
	"souk/x402/stellar"
)

// Scheme is the scheme's name.
const Scheme = lock.Scheme

type (
	// Hash is a job's id or a SHA-256. It is hex in text and JSON.
	Hash = custody.Hash
	// Terms are what a buyer agrees to.
	Terms = custody.JobTerms
	// Job is what the contract knows of a job.
	Job = custody.Job
	// State is where a job stands.
	State = custody.JobState
	// Change is one write to a job.
	Change = custody.Change[Job]
)

// The first three states are open. The others are final.
const (
	Locked     = custody.Locked
	Delivered  = custody.Delivered
	Disputed   = custody.Disputed
	Expired    = custody.Expired    // Not delivered in time. Refunded.
	Abandoned  = custody.Abandoned  // The seller gave up. Refunded.
	Accepted   = custody.Accepted   // Paid.
	Undisputed = custody.Undisputed // The review time passed. Paid.
	Conceded   = custody.Conceded   // Refunded by the seller after delivery.
	Ruled      = custody.Ruled      // Shared as the arbiter decided.
	Split      = custody.Split      // The arbiter was silent. Half each.
)

// The contract's refusals.
var (
	ErrNotFound   = custody.ErrNotFound
	ErrWrongState = custody.ErrWrongState
	ErrTooLate    = custody.ErrTooLate
	ErrNothingDue = custody.ErrNothingDue
)

// Contract is one deployed escrow contract. Its Get, GetAll and Changes read jobs, and its Accept, Dispute, Refund,
// Rule and Settle move them on. It is safe for concurrent use.
type Contract struct {
	*custody.Escrow

	client *stellarrpc.Client
	via    *stellarrpc.ChannelPool
}

// At names a contract without connecting. Take its address from a source that you trust, such as a market's registry,
// and never from an offer. The accounts of via submit every call but the lock, and their sponsor pays the fees.
func At(chain *stellar.Chain, address string, via *stellar.Channels) (*Contract, error) {
	if chain == nil || via == nil {
		return nil, errors.New("escrow: a contract needs a Chain and Channels")
	}
	binding, err := custody.EscrowAt(chain.Client(), address, via.Pool())
	if err != nil {
		return nil, fmt.Errorf("escrow: %w", err)
	}
	return &Contract{Escrow: binding, client: chain.Client(), via: via.Pool()}, nil
}

// Offered reads an offer's terms. They name no buyer and no request.
func Offered(offer x402.Offer) (Terms, error) {
	_, terms, err := lock.Offered(offer)
	return terms, err
}

// JobOf reads which job a payment locks, without any I/O.
func JobOf(payment x402.Payment) (Hash, Terms, error) {
	signed, err := lock.Read(payment)
	return signed.Job, signed.Terms, err
}

// ClaimKey is the name by which a paywall knows a job.
func ClaimKey(job Hash) string { return Scheme + "/" + job.String() }

// Observe finds out what has become of a payment. The state Settled means that the price was locked, and comes with the
// job as it now stands. Its transactions are in [Contract.History].
func (c *Contract) Observe(ctx context.Context, payment x402.Payment) (x402.Observation, Job, error) {
	signed, err := lock.Read(payment)
	if err != nil {
		return x402.Observation{}, Job{}, err
	}
	entries, latest, err := c.client.Entries(ctx, c.Key(signed.Job), stellarrpc.NonceKey(signed.Buyer, signed.Nonce))
	switch {
	case err != nil:
		return x402.Observation{}, Job{}, err
	case entries[0] != nil: // A job's entry is never deleted, so its absence is proof.
		job, err := c.Decode(signed.Job, entries[0])
		return x402.Observation{State: x402.Settled}, job, err
	case entries[1] != nil:
		return x402.Observation{State: x402.Voided}, Job{}, nil
	case latest > signed.Expiry:
		return x402.Observation{State: x402.Expired}, Job{}, nil
	}
	return x402.Observation{State: x402.Open, Remaining: c.client.Pace() * time.Duration(signed.Expiry-latest)}, Job{}, nil
}

// History gives the writes to a payment's job, oldest first, as far back as the RPC server remembers.
func (c *Contract) History(ctx context.Context, payment x402.Payment) (changes []Change, err error) {
	signed, err := lock.Read(payment)
	if err != nil {
		return nil, err
	}
	earliest := signed.Expiry - min(signed.Expiry, stellarrpc.Ledgers(2*stellarrpc.LongestSignedLife, stellarrpc.FastestLedgerTime))
	_, _, err = c.Changes(ctx, earliest, &signed.Job, func(change Change) error {
		changes = append(changes, change)
		return nil
	})
	return changes, err
}
