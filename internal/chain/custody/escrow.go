package custody

import (
	"context"
	"fmt"
	"time"

	"github.com/stellar/go-stellar-sdk/xdr"

	"souk/internal/chain/stellarrpc"
)

// The longest times that the escrow contract takes: for delivery, and for a review or a ruling.
const (
	MaxWork   = 25 * time.Hour
	MaxPeriod = 30 * 24 * time.Hour
)

// JobState is where a job under escrow stands.
type JobState string

// The first three states are open. The others are final.
const (
	Locked     JobState = "locked"
	Delivered  JobState = "delivered"
	Disputed   JobState = "disputed"
	Expired    JobState = "expired"    // Not delivered in time. Refunded.
	Abandoned  JobState = "abandoned"  // The seller gave up. Refunded.
	Accepted   JobState = "accepted"   // Paid.
	Undisputed JobState = "undisputed" // The review time passed. Paid.
	Conceded   JobState = "conceded"   // Refunded by the seller after delivery.
	Ruled      JobState = "ruled"      // Shared as the arbiter decided.
	Split      JobState = "split"      // The arbiter was silent. Half each.
)

var jobStates = []JobState{Locked, Delivered, Disputed, Expired, Abandoned, Accepted, Undisputed, Conceded, Ruled, Split}

// Open says that the contract has not yet decided whose the money is.
func (s JobState) Open() bool { return s == Locked || s == Delivered || s == Disputed }

// JobTerms are what a buyer agrees to.
type JobTerms struct {
	// Seller signs for the selling side, and Payee gets the money.
	Buyer, Seller, Payee, Arbiter string
	Amount                        int64
	// Request is a salted hash of the request.
	Request Hash
	// Work, Review and Ruling are how long a job may stay locked, delivered and disputed.
	Work, Review, Ruling time.Duration
}

// Job is the escrow contract's entry.
type Job struct {
	ID    Hash
	Terms JobTerms
	State JobState
	// Deadline is when an open state ends, or when the job was closed.
	Deadline time.Time
	// Result is the SHA-256 that the seller delivered, or zeros.
	Result Hash
	// Refund is the buyer's share of a closed job. The rest is the payee's.
	Refund int64
	// OwedBuyer and OwedPayee are what the token has so far refused to pay of each share.
	OwedBuyer, OwedPayee int64
}

// Due says whether an open job's deadline has passed, by the chain's clock.
func (j Job) Due(now time.Time) bool { return j.State.Open() && !now.Before(j.Deadline) }

// ID is the id of the job with these terms. It fails for terms that the contract would refuse.
func (t JobTerms) ID() (Hash, error) {
	value, err := t.value()
	if err != nil {
		return Hash{}, err
	}
	return idOf(value)
}

func (t JobTerms) value() (xdr.ScVal, error) {
	switch {
	case t.Amount <= 0:
		return xdr.ScVal{}, fmt.Errorf("%w: the price is not above zero", ErrInvalidTerms)
	case t.Arbiter == t.Seller || t.Arbiter == t.Payee:
		return xdr.ScVal{}, fmt.Errorf("%w: the arbiter may not be the seller or its payee", ErrInvalidTerms)
	}
	var e encoder
	value := stellarrpc.MapValue(
		stellarrpc.Field("amount", stellarrpc.AmountValue(t.Amount)),
		stellarrpc.Field("arbiter", e.address("arbiter", t.Arbiter)),
		stellarrpc.Field("buyer", e.address("buyer", t.Buyer)),
		stellarrpc.Field("payee", e.address("payee", t.Payee)),
		stellarrpc.Field("request", t.Request.value()),
		stellarrpc.Field("review", e.seconds("review time", t.Review, time.Second, MaxPeriod)),
		stellarrpc.Field("ruling", e.seconds("time for a ruling", t.Ruling, time.Second, MaxPeriod)),
		stellarrpc.Field("seller", e.address("seller", t.Seller)),
		stellarrpc.Field("work", e.seconds("time for the work", t.Work, time.Second, MaxWork)),
	)
	return value, e.err
}

// DecodeJobTerms reads the argument of a lock.
func DecodeJobTerms(d *stellarrpc.Decoder, v xdr.ScVal) JobTerms {
	get := d.Fields(v)
	return JobTerms{
		Buyer: d.Address(get("buyer")), Seller: d.Address(get("seller")), Payee: d.Address(get("payee")), Arbiter: d.Address(get("arbiter")),
		Amount: d.Amount(get("amount")), Request: d.Hash(get("request")),
		Work: seconds(d, get("work")), Review: seconds(d, get("review")), Ruling: seconds(d, get("ruling")),
	}
}

func decodeJob(d *stellarrpc.Decoder, id Hash, v xdr.ScVal) Job {
	get := d.Fields(v)
	return Job{
		ID: id, Terms: DecodeJobTerms(d, get("terms")), State: variant(d, get("state"), jobStates),
		Deadline: time.Unix(d.Integer(get("deadline")), 0), Result: d.Hash(get("result")),
		Refund: d.Amount(get("refund")), OwedBuyer: d.Amount(get("owed_buyer")), OwedPayee: d.Amount(get("owed_payee")),
	}
}

// Escrow is one deployed escrow contract. It is safe for concurrent use.
type Escrow struct{ contract[Job] }

// EscrowAt names an escrow contract without connecting. Writes are submitted through via, which a reader may leave nil.
func EscrowAt(chain *stellarrpc.Client, address string, via *stellarrpc.ChannelPool) (*Escrow, error) {
	c := &Escrow{contract[Job]{entry: "job", decode: decodeJob, decodeStored: decodeJob}}
	return c, c.locate(chain, address, via)
}

// LockCalls gives what a buyer authorizes: the lock, and the transfer that it makes.
func (c *Escrow) LockCalls(terms JobTerms) (lock xdr.HostFunction, transfer xdr.InvokeContractArgs, err error) {
	value, err := terms.value()
	if err == nil {
		transfer, err = c.collection(terms.Buyer, terms.Amount)
	}
	return c.call("lock", value), transfer, err
}

// Lock takes the price from the buyer.
func (c *Escrow) Lock(ctx context.Context, buyer stellarrpc.Signer, terms JobTerms) (Change[Job], error) {
	lock, transfer, err := c.LockCalls(terms)
	if err != nil {
		return Change[Job]{}, err
	}
	return c.writeOne(ctx, buyer, lock, transfer)
}

// Deliver commits the seller to the SHA-256 of a result, and starts the review.
func (c *Escrow) Deliver(ctx context.Context, seller stellarrpc.Signer, id, result Hash) (Change[Job], error) {
	return c.writeOne(ctx, seller, c.call("deliver", id.value(), result.value()))
}

// Accept pays for a delivered job, even a disputed one.
func (c *Escrow) Accept(ctx context.Context, buyer stellarrpc.Signer, id Hash) (Change[Job], error) {
	return c.writeOne(ctx, buyer, c.call("accept", id.value()))
}

// Dispute stops the money of a delivered job.
func (c *Escrow) Dispute(ctx context.Context, buyer stellarrpc.Signer, id Hash) (Change[Job], error) {
	return c.writeOne(ctx, buyer, c.call("dispute", id.value()))
}

// Refund gives up or concedes an open job.
func (c *Escrow) Refund(ctx context.Context, seller stellarrpc.Signer, id Hash) (Change[Job], error) {
	return c.writeOne(ctx, seller, c.call("refund", id.value()))
}

// Rule decides a dispute: refund goes to the buyer, and the rest to the payee.
func (c *Escrow) Rule(ctx context.Context, arbiter stellarrpc.Signer, id Hash, refund int64) (Change[Job], error) {
	if refund < 0 {
		return Change[Job]{}, fmt.Errorf("%w: the refund is negative", ErrInvalidTerms)
	}
	return c.writeOne(ctx, arbiter, c.call("rule", id.value(), stellarrpc.AmountValue(refund)))
}
