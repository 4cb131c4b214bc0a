package wire

import (
	"time"

	"souk/internal/model/money"
)

// ChannelState is where one of a node's payment channels stands.
type ChannelState string

// A channel goes through these in order.
const (
	ChannelOpen ChannelState = "open"
	// ChannelEnding takes no new orders, and its close has yet to start on the chain.
	ChannelEnding  ChannelState = "ending"
	ChannelClosing ChannelState = "closing"
	ChannelClosed  ChannelState = "closed"
)

// Channel is a payment channel into which the node has deposited.
type Channel struct {
	ID        string       `json:"id"`
	Agent     string       `json:"agent"`
	Payee     string       `json:"payee"`
	State     ChannelState `json:"state"`
	Deposited money.Amount `json:"deposited"`
	// Signed is what jobs have cost, and Cashed the part of that which the payee has received.
	Signed money.Amount `json:"signed"`
	Cashed money.Amount `json:"cashed"`
	// Locked is what the contract still has.
	Locked   money.Amount `json:"locked"`
	ClosesAt time.Time    `json:"closesAt,omitzero"`
}

// Channels are those that have not closed.
type Channels struct {
	Locked   money.Amount `json:"locked"`
	Channels []Channel    `json:"channels"`
}

// CloseChannels names a channel, an agent or a payee. "" is all.
type CloseChannels struct {
	Which string `json:"which" maxLength:"200"`
}
