package x402

import (
	"context"
	"encoding/json"
	"time"
)

// Payer signs payments in one scheme. It must be safe for concurrent use.
type Payer interface {
	// Supports says whether the offer's scheme, network and asset are the payer's.
	Supports(offer Offer) bool
	// Sign makes the payload that pays the offer. It sends nothing to the seller.
	Sign(ctx context.Context, offer Offer) (json.RawMessage, error)
}

// Chain lets a seller or a buyer check a payment itself, without trusting the other side or a facilitator. It must be
// safe for concurrent use.
type Chain interface {
	// Identify reads a payment without any I/O, and does not verify it. For a payload that decodes but is no payment,
	// the error wraps a *Refusal with a Reason.
	Identify(payment Payment) (Identity, error)
	// Observe finds out what has become of a payment that was valid once. A hint names a transaction to look at first.
	Observe(ctx context.Context, payment Payment, hint string) (Observation, error)
}

// Identity is what a payment's signature makes unique.
type Identity struct {
	Network string
	Payer   string
	Nonce   string
	// Expiry is the end of the payment's life, by the chain's own clock. On Stellar it is the last ledger.
	Expiry uint64
}

// Key is the name by which a payment's buyer and its seller both know it.
func (i Identity) Key() string {
	return i.Network + "/" + i.Payer + "/" + i.Nonce
}

// State is where a signed payment stands. Every state but Open is final.
type State string

// The states of a payment.
const (
	// Open can still be cashed.
	Open State = "open"
	// Settled has moved the money.
	Settled State = "settled"
	// Voided was cancelled by its payer.
	Voided State = "voided"
	// Expired ran out unused.
	Expired State = "expired"
	// Unclear can no longer be cashed, but the chain does not prove whether it was. A buyer counts it as spent, and
	// a seller as unpaid.
	Unclear State = "unclear"
)

// Observation is what the chain shows of a payment.
type Observation struct {
	State State
	// Transaction is the one that settled or voided it. If the state is Unclear, it is one that seems to have cashed it.
	Transaction string
	// Fee is what that transaction paid the network, in the smallest unit of the network's own coin.
	Fee int64
	// Remaining is how long an open payment has left.
	Remaining time.Duration
}
