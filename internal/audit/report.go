package audit

import (
	"fmt"

	"souk/internal/model/money"
)

// maxListed bounds each of a report's lists. Its counts go on.
const maxListed = 100

// Report is the outcome of an audit.
type Report struct {
	OK bool `json:"ok"`
	// FromLedger is where the history that was read starts. WholeHistory says that nothing came before it.
	FromLedger   uint32 `json:"fromLedger"`
	WholeHistory bool   `json:"wholeHistory"`

	// Purchases counts signed payments, Sales the claims of the node's workers, and Records the results for the registry.
	Purchases Tally `json:"purchases"`
	Sales     Tally `json:"sales"`
	Records   Tally `json:"records"`
	// Reputations counts agents, and Balances wallets.
	Reputations Tally `json:"reputations"`
	Balances    Tally `json:"balances"`
	Sessions    Tally `json:"sessions"`
	Allowances  Tally `json:"allowances"`
	// Escrows counts the purchases whose price was locked in escrow.
	Escrows Tally `json:"escrows"`
	// Channels counts payment channels, of which those with a total to cash are open. Uncashed is what those come to.
	Channels Tally        `json:"channels"`
	Uncashed money.Amount `json:"uncashed"`
	// Cashings counts what transactions paid out of them.
	Cashings Tally `json:"cashings"`
	// Orders counts those in the city's log.
	Orders Tally `json:"orders"`

	Wallets []Wallet `json:"wallets"`
	// OtherTransfers are neither purchases nor sales, and no fault.
	OtherTransfers     []OtherTransfer `json:"otherTransfers"`
	OtherTransferCount int             `json:"otherTransferCount"`
	Differences        []Difference    `json:"differences"`
	DifferenceCount    int             `json:"differenceCount"`
}

// Tally counts the things of one kind.
type Tally struct {
	// Checked includes those in which a difference was found.
	Checked int `json:"checked"`
	// Open are on their way, and have no final state to compare yet.
	Open int `json:"open"`
	// Unchecked are those of which the chain's history no longer has the proof.
	Unchecked int `json:"unchecked"`
}

// Wallet is one account's USDC over the history that was read.
type Wallet struct {
	Name     string       `json:"name"`
	Address  string       `json:"address"`
	Received money.Amount `json:"received"`
	Sent     money.Amount `json:"sent"`
	Balance  money.Amount `json:"balance"`
}

// OtherTransfer is money that moved outside the books.
type OtherTransfer struct {
	// Kind is "issued" (as by the faucet), "deposit" or "payment".
	Kind   string       `json:"kind"`
	From   string       `json:"from,omitempty"`
	To     string       `json:"to,omitempty"`
	Amount money.Amount `json:"amount"`
	Tx     string       `json:"tx"`
}

// Kind is what a difference is in.
type Kind string

// The kinds of difference.
const (
	InPurchase   Kind = "purchase"
	InEscrow     Kind = "escrow"
	InChannel    Kind = "channel"
	InSale       Kind = "sale"
	InTransfer   Kind = "transfer"
	InBalance    Kind = "balance"
	InAllowance  Kind = "allowance"
	InHold       Kind = "hold"
	InBudget     Kind = "budget"
	InRecord     Kind = "record"
	InReputation Kind = "reputation"
	InOrder      Kind = "order"
	InFollowUp   Kind = "follow-up"
)

// Difference is one thing that does not add up.
type Difference struct {
	Kind   Kind   `json:"kind"`
	Detail string `json:"detail"`
}

func (r *Report) differs(kind Kind, format string, args ...any) {
	if r.DifferenceCount++; len(r.Differences) < maxListed {
		r.Differences = append(r.Differences, Difference{kind, fmt.Sprintf(format, args...)})
	}
}

func (r *Report) note(other OtherTransfer) {
	if r.OtherTransferCount++; len(r.OtherTransfers) < maxListed {
		r.OtherTransfers = append(r.OtherTransfers, other)
	}
}
