package x402

import (
	"context"
	"errors"
	"net/http"
)

// Claim is a seller's record that one payment buys one request.
type Claim struct {
	// Key is the payment's network, payer and nonce: all that its signature makes unique.
	Key   string
	Payer string
	// Identifier is the buyer's id from the payment-identifier extension, or "".
	Identifier string
	// Fingerprint is a hash of the payment and the request. A repeat must have the same.
	Fingerprint string
	// Path is the request's.
	Path string
	// Payment accepts the seller's own offer.
	Payment Payment
	// Reply is nil until the work is done.
	Reply *Reply
	// State is Open until the chain has decided the payment.
	State State
	// Transaction is the one that settled the payment, or is trying to.
	Transaction string
	// Closed says that the state is final and the paywall's hook has run.
	Closed bool
}

// Reply is a handler's response.
type Reply struct {
	Status int
	Header http.Header
	Body   []byte
}

func (r Reply) succeeded() bool {
	return r.Status >= 200 && r.Status <= 299
}

// Errors of a ClaimStore.
var (
	ErrNoClaim         = errors.New("x402: no such claim")
	ErrIdentifierTaken = errors.New("x402: this payment identifier was used for another payment")
)

// ClaimStore keeps claims. A store that survives a crash must have made a write durable when it returns.
// It must be safe for concurrent use.
type ClaimStore interface {
	// Lock waits until no one who shares the store holds the key. Every other call on a key is made under its lock.
	Lock(ctx context.Context, key string) (unlock func(), err error)
	// Load gives ErrNoClaim if there is none.
	Load(ctx context.Context, key string) (Claim, error)
	// Create gives ErrIdentifierTaken if another claim has the same payer and the same identifier, other than "".
	Create(ctx context.Context, claim Claim) error
	// Update stores a claim's Reply, State, Transaction and Closed.
	Update(ctx context.Context, claim Claim) error
	Delete(ctx context.Context, key string) error
	// Unclosed lists the keys of claims that are not closed.
	Unclosed(ctx context.Context) ([]string, error)
}
