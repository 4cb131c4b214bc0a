package wire

import (
	"encoding/json"
	"net/http"

	"souk/internal/money"
)

// MaxSearchBytes bounds the words of an OfferSearch.
const MaxSearchBytes = 200

// OfferSearch asks what can be hired.
type OfferSearch struct {
	Words string `json:"words,omitempty" maxLength:"200" doc:"Each must be in a capability's name, or in a listing's role or description"`
	Skip  int    `json:"skip,omitempty" minimum:"0"`
	Limit int    `json:"limit" minimum:"1" maximum:"100"`
	// PerCall and PerDay can only lower the caller's own caps.
	PerCall    money.Amount `json:"perCall,omitempty" doc:"A cap of your own on one query, in USDC"`
	PerDay     money.Amount `json:"perDay,omitempty" doc:"A cap of your own on a UTC day, as a query's dailyCap"`
	Affordable bool         `json:"affordable,omitempty" doc:"Leave out what the caps have no room for"`
	OwnWallet  bool         `json:"ownWallet,omitempty" doc:"Only what this node's own paywall sells; needs no key"`
}

// Offers is a page of capabilities: the standard ones, then those with the most jobs done.
type Offers struct {
	Offers []Offer `json:"offers"`
	More   bool    `json:"more"`
	// PerCall and LeftToday are zero for a caller with a wallet of its own.
	PerCall   money.Amount `json:"perCall" doc:"The largest budget of one query"`
	LeftToday money.Amount `json:"leftToday" doc:"The room in the tightest daily cap"`
}

// Offer is a capability, at the price of the agent who would be hired.
type Offer struct {
	Capability  string          `json:"capability"`
	Description string          `json:"description" doc:"A lister's words, unless the capability is a standard one"`
	Price       money.Amount    `json:"price" doc:"For one job, or for each of its quantity"`
	InputSchema json.RawMessage `json:"inputSchema"`
}

// PaywallReply is a paywall's answer, whatever its status.
type PaywallReply struct {
	Status int
	Header http.Header
	Body   []byte
}
