// Package channel is an x402 scheme on Stellar for many small jobs, paid in USDC with no wait for a ledger.
//
// The buyer deposits once for a payee. Each request carries a signed order, which cannot be cashed. After a good reply
// the buyer signs a voucher for its new running total, and the seller cashes the latest vouchers now and then. So the
// buyer pays only for what it accepts, and the seller gives bounded credit. docs/reference/channels.md is the
// specification.
//
// Start from a [Contract]. A seller adds its [Seller] to a paywall's Schemes, and needs no facilitator for it. A buyer
// gives its http.Client a [Transport]; one that keeps books of its own uses a [Payer].
package channel

import (
	"errors"
	"fmt"

	"souk/internal/chain/custody"
	"souk/internal/chain/stellarrpc"
	"souk/x402/stellar"
)

// Scheme is the scheme's name.
const Scheme = "souk-channel"

type (
	// Hash is a channel's id, a public key or an order's nonce. It is hex in text and JSON.
	Hash = custody.Hash
	// Terms are what never changes in a channel.
	Terms = custody.ChannelTerms
	// Channel is what the contract knows of a channel.
	Channel = custody.Channel
	// State is where a channel stands.
	State = custody.ChannelState
	// Voucher is a signed running total. It cannot be taken back.
	Voucher = custody.Voucher
	// Change is one write to a channel.
	Change = custody.Change[Channel]
)

// A channel goes through its states in this order, and never opens again.
const (
	Open    = custody.Open
	Closing = custody.Closing
	Closed  = custody.Closed
)

// The contract's refusals.
var (
	ErrNotFound   = custody.ErrNotFound
	ErrWrongState = custody.ErrWrongState
	ErrNothingDue = custody.ErrNothingDue
)

// A seller's reasons to refuse an order or a voucher. A refused order costs nothing, so pay another way.
const (
	ReasonNotFound  = "invalid_souk_channel_not_found" // Or it is for another payee.
	ReasonClosing   = "invalid_souk_channel_closing"
	ReasonSignature = "invalid_souk_channel_signature"
	ReasonExpired   = "invalid_souk_channel_order_expired"
	ReasonDeposit   = "invalid_souk_channel_exceeds_deposit"
	ReasonNoCredit  = "invalid_souk_channel_no_credit"
)

// Contract is one deployed channel contract, which holds any number of channels. Its Get, GetAll and Changes read
// them, and its Deposit, Cash, StartClose, Release and Settle move money. It is safe for concurrent use.
type Contract struct {
	*custody.Channels

	network stellarrpc.Network
}

// At names a contract without connecting. Take its address from a source that you trust, such as a market's registry,
// and never from an offer. The accounts of via submit every call, and their sponsor pays the fees.
func At(chain *stellar.Chain, address string, via *stellar.Channels) (*Contract, error) {
	if chain == nil || via == nil {
		return nil, errors.New("channel: a contract needs a Chain and Channels")
	}
	binding, err := custody.ChannelsAt(chain.Client(), address, via.Pool())
	if err != nil {
		return nil, fmt.Errorf("channel: %w", err)
	}
	return &Contract{Channels: binding, network: chain.Client().Network()}, nil
}
