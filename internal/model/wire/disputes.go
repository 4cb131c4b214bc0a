package wire

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"time"

	"souk/internal/model/money"
	"souk/internal/model/session"
)

// DisputesHeader carries a DisputesPass.
const DisputesHeader = "Souk-Disputes-Pass"

// DisputesPass lets a browser see and end a node's disputes, without the other powers of the owner's token.
func DisputesPass(ownerToken string) string {
	mac := hmac.New(sha256.New, []byte(ownerToken))
	mac.Write([]byte(DisputesHeader))
	return hex.EncodeToString(mac.Sum(nil))
}

// DisputesPage is a link that holds a DisputesPass.
type DisputesPage struct {
	URL string `json:"url"`
}

// AcceptRequest releases a session's escrows.
type AcceptRequest struct {
	Step string `json:"step,omitempty" maxLength:"64" doc:"Only this step's; by default, all" example:"s1"`
}

// Released lists the hires whose workers have been paid from escrow.
type Released struct {
	SessionID string         `json:"sessionId"`
	Hires     []session.Hire `json:"hires"`
	// Disputed are the steps and rows whose money stays stopped.
	Disputed []string `json:"disputed,omitempty"`
}

// The parts that a data folder can have in an escrow.
const (
	AsBuyer   = "buyer"
	AsSeller  = "seller"
	AsArbiter = "arbiter"
)

// EscrowDisputes are the open disputes in which a data folder has a part, the most urgent first.
type EscrowDisputes struct {
	Disputes []EscrowDispute `json:"disputes"`
}

// EscrowDispute is a job under escrow whose buyer has stopped the money.
type EscrowDispute struct {
	ID string `json:"id"`
	// Roles are this folder's.
	Roles []string `json:"roles"`
	// State is "disputed" until it has ended.
	State string `json:"state"`
	// Agent is "" if the seller is not listed, or did not answer at any of its listings.
	Agent   string       `json:"agent,omitempty"`
	Buyer   string       `json:"buyer"`
	Seller  string       `json:"seller"`
	Payee   string       `json:"payee"`
	Arbiter string       `json:"arbiter"`
	Amount  money.Amount `json:"amount"`
	// Deadline is when the amount is split in half, unless the dispute has ended.
	Deadline time.Time `json:"deadline"`
	// Hash is the SHA-256 that the seller delivered.
	Hash string `json:"hash"`

	// Input and Output are what the seller shows, and match the hashes on the chain. Truncated says that one was cut short.
	Input     string `json:"input,omitempty"`
	Output    string `json:"output,omitempty"`
	Truncated bool   `json:"truncated,omitempty"`
	// Problem says why there is no valid output.
	Problem string `json:"problem,omitempty"`
	// Reply is the whole output, with its files. Only a request for this one dispute gets it.
	Reply []byte `json:"reply,omitempty"`

	// Refunded and Tx are set by the request that ends it.
	Refunded money.Amount `json:"refunded"`
	Tx       string       `json:"tx,omitempty"`
}

// Ruling is an arbiter's decision.
type Ruling struct {
	// Refund goes to the buyer, and the rest to the seller.
	Refund money.Amount `json:"refund"`
}
