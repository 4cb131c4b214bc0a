package x402

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
)

// Claim is a seller's record that one payment buys one request.
type Claim struct {
	// Key is that of the payment's Identity.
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
	// Data is what a [Scheme] keeps of the sale. It may change with each update.
	Data json.RawMessage `json:",omitempty"`
	// Closed says that the state is final and the paywall's hook has run.
	Closed bool
}

// needsWork says whether the buyer is owed a reply that has not been made.
func (c Claim) needsWork() bool {
	return c.Reply == nil && (c.State == Open || c.State == Settled)
}

// Reply is a handler's response.
type Reply struct {
	Status int
	Header http.Header
	Body   []byte
}

// Succeeded says whether the status is 2xx, which alone is charged for.
func (r Reply) Succeeded() bool {
	return r.Status >= 200 && r.Status <= 299
}

// Errors of a ClaimStore.
var (
	ErrNoClaim         = errors.New("x402: no such claim")
	ErrClaimLocked     = errors.New("x402: the claim is locked")
	ErrIdentifierTaken = errors.New("x402: this payment identifier was used for another payment")
)

// ClaimStore keeps claims. It should keep each whole, as JSON for instance, since a Claim may gain fields. A store that
// survives a crash must have made a write durable when it returns. It must be safe for concurrent use.
type ClaimStore interface {
	// Lock waits until no one who shares the store holds the key. Every other call on a key is made under its lock.
	// ctx bounds only the wait. The lock lasts until unlock is called or its holder dies, and no longer: one that
	// outlived a crash would keep a paid reply from its buyer.
	Lock(ctx context.Context, key string) (unlock func(), err error)
	// TryLock is Lock that gives ErrClaimLocked instead of waiting.
	TryLock(ctx context.Context, key string) (unlock func(), err error)
	// Load gives ErrNoClaim if there is none.
	Load(ctx context.Context, key string) (Claim, error)
	// Create gives ErrIdentifierTaken if another claim has the same payer and the same identifier, other than "".
	Create(ctx context.Context, claim Claim) error
	// Update replaces the claim that has the same key.
	Update(ctx context.Context, claim Claim) error
	Delete(ctx context.Context, key string) error
	// Unclosed gives one page of the keys of claims that are not closed, and the cursor of the next. The cursor is ""
	// for the first page, and after the last. A page may be empty, and claims are closed between one page and the next.
	Unclosed(ctx context.Context, cursor string) (keys []string, next string, err error)
}

type claimContextKey struct{}

// ClaimOf tells a protected handler who is paying, and with which payment.
func ClaimOf(ctx context.Context) (Claim, bool) {
	claim, ok := ctx.Value(claimContextKey{}).(Claim)
	return claim, ok
}
