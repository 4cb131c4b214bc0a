package buyer

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/http"
	"time"

	"souk/internal/model/capability"
	"souk/internal/model/money"
	"souk/internal/model/session"
	"souk/internal/platform/plaintext"
	"souk/internal/platform/store"
	"souk/x402"
)

const (
	maxReasonRunes = 400
	maxTraceSteps  = 40
)

// Order says what to buy, and on which terms.
type Order struct {
	// Job and Attempt are the idempotency key: the same pair is never paid twice.
	Job     string `gorm:"primaryKey"`
	Attempt int    `gorm:"primaryKey;autoIncrement:false"`
	// SessionID and StepID tie it to a query; ParentClaim ties a sub-hire to the payment that its hirer was given.
	SessionID   string
	StepID      string
	ParentClaim string

	Wallet   string
	Endpoint string
	// Agent, Capability, Payee and Price come from a listing, and the seller's terms must be exactly those.
	// An order with no Agent takes any payee and any output, and Price is the most to pay.
	Agent      string
	Capability string
	Payee      string
	Price      money.Amount
	// Proof is how far this node trusted the agent when a ranking chose it. It is not a proof of payment.
	Proof session.Proof
	// Hirers are the agents through which the job has come, outermost first.
	Hirers  []string `gorm:"serializer:json"`
	Timeout time.Duration
	// Method is POST if it is "". Header may hold credentials, and is dropped with Body once the purchase has closed.
	Method string
	Header http.Header `gorm:"serializer:json"`
	Body   []byte
}

// Verdict is what a seller did with an order.
type Verdict string

// The verdicts. Only Failed is the seller's fault.
const (
	Delivered Verdict = "delivered"
	Declined  Verdict = "declined"
	Failed    Verdict = "failed"
	// Unusable is a seller that we may not reach, or that cannot receive the money.
	Unusable Verdict = "unusable"
	// Interrupted is a failure on our side, after which the same seller may be tried again.
	Interrupted Verdict = "interrupted"
)

// Purchase is an order and all that is known of it.
type Purchase struct {
	Order
	// BodyHash and BodyBytes stand for the body, which is dropped once the purchase has closed.
	BodyHash  string
	BodyBytes int
	// Payment is nil if the purchase ended before one was signed.
	Payment  *x402.Payment `gorm:"serializer:json"`
	Scheme   string
	ClaimKey string
	// Scopes name the budgets and caps against which the price is held.
	Scopes []string `gorm:"serializer:json"`
	// State is the payment's state on the chain. It is independent of Verdict: a seller can be paid and not deliver, or
	// deliver and not be paid.
	State   x402.State
	Verdict Verdict
	Reason  string
	// Output is the seller's reply, byte for byte, unless Files were taken out of it.
	Output []byte
	Files  []session.File `gorm:"serializer:json"`
	// DroppedSHA256 and DroppedBytes describe the output once its owner has deleted it.
	DroppedSHA256 string `gorm:"column:dropped_sha256"`
	DroppedBytes  int
	Tx            string
	VoidTx        string
	// Fee is what the network charged for the transaction that settled or voided the payment, in XLM.
	Fee     money.Amount
	Trace   []TraceStep `gorm:"serializer:json"`
	Created store.Millis
	// Closed is 0 while the price is held.
	Closed store.Millis
	// Escrow is nil unless the payment is by that scheme. InEscrow says that the contract has yet to pay out.
	Escrow   *session.Escrow `gorm:"serializer:json"`
	InEscrow bool
	// Channel is the id of the payment channel, if the payment is an order in one. ChannelTotal and ChannelSignature are
	// the voucher that paid it, and CashedIn the transaction that has paid that out.
	Channel          string
	ChannelTotal     money.Amount
	ChannelSignature []byte
	CashedIn         string `gorm:"->"`
	// Balance is derived from its postings.
	Balance Balance `gorm:"-"`
}

func newPurchase(order Order) Purchase {
	sum := sha256.Sum256(order.Body)
	return Purchase{Order: order, BodyHash: hex.EncodeToString(sum[:]), BodyBytes: len(order.Body), Created: store.Now()}
}

// TraceStep is one exchange of the protocol.
type TraceStep struct {
	At     store.Millis `json:"at"`
	What   string       `json:"what"`
	Detail string       `json:"detail,omitempty"`
}

// Cashed says whether the money left the wallet or was signed over in a channel, or must be presumed to have.
func (p Purchase) Cashed() bool {
	return p.State == x402.Settled || p.State == x402.Unclear
}

// Spent says that it was cashed, and has not all come back.
func (p Purchase) Spent() bool {
	return p.Cashed() && (p.Balance.Refunded == 0 || p.Balance.Spent > 0)
}

// Status derives a hire's status.
func (p Purchase) Status() session.HireStatus {
	switch {
	case p.Closed == 0:
		return session.HirePending
	case p.Verdict == Delivered:
		return session.HirePaid
	case p.Spent():
		return session.HireLost
	case p.Verdict == Declined:
		return session.HireDeclined
	}
	return session.HireFailed
}

// Hire is the purchase as a session shows it.
func (p Purchase) Hire() session.Hire {
	return session.Hire{
		Agent: p.Agent, Capability: p.Capability, Price: p.Price, Status: p.Status(), Tx: cmp.Or(p.Tx, p.CashedIn), VoidTx: p.VoidTx, Reason: p.Reason,
		Unchecked: capability.IsUnchecked(p.Capability, p.Proof), Escrow: p.Escrow, Refunded: p.Balance.Refunded, Channel: p.hireChannel(),
	}
}

// Hash names the purchase in the registry's records, without giving away its session's id.
func (o Order) Hash() [32]byte {
	return sha256.Sum256([]byte(o.key()))
}

func (o Order) key() string {
	return fmt.Sprintf("%s#%d", o.Job, o.Attempt)
}

func (p *Purchase) judge(verdict Verdict, reason string) {
	p.Verdict, p.Reason = verdict, plaintext.Line(reason, maxReasonRunes)
}

func (p *Purchase) trace(what, detail string) {
	step := TraceStep{At: store.Now(), What: what, Detail: plaintext.Line(detail, maxReasonRunes)}
	p.Trace = append(p.Trace[:min(len(p.Trace), maxTraceSteps-1)], step)
}
