package wire

import (
	"encoding/json"
	"net/http"

	"souk/internal/model/money"
)

// MaxSearchBytes bounds the words of an OfferSearch.
const MaxSearchBytes = 200

// OfferSearch asks what can be hired.
type OfferSearch struct {
	Words       string
	Skip, Limit int
	// PerQuery and PerDay, if set, lower the caller's own caps.
	PerQuery, PerDay money.Amount
	// Affordable leaves out what the caps have no room for, and OwnWallet what the node's own paywall does not sell.
	Affordable, OwnWallet bool
}

// Offers is a page of capabilities: the standard ones, then those with the most jobs done.
type Offers struct {
	Offers []Offer `json:"offers"`
	More   bool    `json:"more"`
	// PerQuery and LeftToday are zero for a caller with a wallet of its own.
	PerQuery  money.Amount `json:"perQuery" doc:"The largest budget of one query"`
	LeftToday money.Amount `json:"leftToday" doc:"The room in the tightest daily cap"`
}

// Offer is a capability, at the price of the agent who would be hired.
type Offer struct {
	Capability      string          `json:"capability"`
	Description     string          `json:"description" doc:"A lister's words, unless the capability is a standard one"`
	Price           money.Amount    `json:"price" doc:"For one job, or for each of its quantity"`
	InputSchema     json.RawMessage `json:"inputSchema"`
	ExampleRequests []string        `json:"exampleRequests,omitempty" doc:"How people ask for it, in a lister's words"`
}

// PaywallReply is a paywall's answer, whatever its status.
type PaywallReply struct {
	Status int
	Header http.Header
	Body   []byte
}
