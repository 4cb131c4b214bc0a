// Package wire holds the JSON of the HTTP API, other than sessions, for the server and its clients to share.
// It also has what every route needs to read a request and answer it.
package wire

import (
	"encoding/json"
	"net/http"
	"strconv"
	"time"

	"souk/internal/model/money"
	"souk/internal/model/session"
)

// Query asks for an answer or a quote.
type Query struct {
	Query string `json:"query" doc:"What you want, in plain words; with an input, only a title" example:"what is 17 * 23?"`
	// Budget is kept as it came, so that a JSON number is read by its digits and never as a float.
	Budget   json.RawMessage  `json:"budget,omitempty" doc:"The most to spend in USDC, as a decimal string; 0.05 unless given"`
	Text     string           `json:"text,omitempty" doc:"A document for the query to work on"`
	Files    []session.Upload `json:"files,omitempty" doc:"Documents and tables for it to work on: text, Markdown, HTML, PDF, docx, CSV and the like; 10 MiB in all"`
	TextFrom string           `json:"textFrom,omitempty" doc:"In place of text: the id of a session of yours, whose text is supplied again"`
	After    string           `json:"after,omitempty" doc:"The id of a session of yours that this query follows up, as \"double that\" does"`
	Webhook  string           `json:"webhook,omitempty" doc:"A URL that gets the session when it ends, signed as a Standard Webhook with the secret at /api/webhook-secret"`
	// DailyCap lets a program that spends for someone else, as souk mcp does, hold itself to a limit.
	DailyCap money.Amount `json:"perDay,omitempty" doc:"A cap of your own on a UTC day, in USDC. It counts all of a key's queries; with no key, those that gave one"`
	session.Choice
}

// QueryOf gives the query that takes a suggestion.
func QueryOf(s session.Suggested) Query {
	return Query{
		Query: s.Query, Budget: json.RawMessage(strconv.Quote(s.Budget.String())), Text: s.Text, Files: s.Files,
		TextFrom: s.TextFrom, After: s.After, DailyCap: s.DailyCap, Choice: s.Choice,
	}
}

// Request gives the query without its budget, key and caller, which are for the node to read.
func (q Query) Request() session.Request {
	return session.Request{Query: q.Query, Text: q.Text, Files: q.Files, TextFrom: q.TextFrom, After: q.After, Choice: q.Choice, Webhook: q.Webhook}
}

// WebhookSecret is what signs one caller's webhooks.
type WebhookSecret struct {
	Secret string `json:"secret"`
}

// Accepted names the session of a query that has begun.
type Accepted struct {
	SessionID string `json:"sessionId"`
}

// Network says where a market lives.
type Network struct {
	Network    string `json:"network" enum:"local,testnet,pubnet"`
	RPCURL     string `json:"rpcUrl"`
	ContractID string `json:"contractId"`
	Asset      string `json:"asset" doc:"The contract of USDC"`
	// Embedded says that the node runs the chain itself, at /rpc.
	Embedded bool `json:"embedded"`
	// X402Network is the network's name in payments.
	X402Network string `json:"x402Network"`
}

// Agent is a row of the registry.
type Agent struct {
	ID          string `json:"id"`
	Capability  string `json:"capability"`
	Role        string `json:"role"`
	Description string `json:"description"`
	Endpoint    string `json:"endpoint"`
	Owner       string `json:"owner"`
	Payee       string `json:"payee"`
	PriceMicro  int64  `json:"priceMicro"`
	Reputation  int64  `json:"reputation"`
	JobsDone    int64  `json:"jobsDone"`
	JobsFailed  int64  `json:"jobsFailed"`
	HiresOthers bool   `json:"hiresOthers"`
}

// Agents is a page of the catalog.
type Agents struct {
	Agents []Agent `json:"agents"`
	Next   string  `json:"next,omitempty" doc:"Give this as 'after' for the next page"`
	// Ledger and SyncedAt say how old the snapshot is.
	Ledger   uint32    `json:"ledger"`
	SyncedAt time.Time `json:"syncedAt"`
}

// Competition is one bucket as the manager and the contract each rank it.
type Competition struct {
	Capability  string              `json:"capability"`
	Candidates  []session.Candidate `json:"candidates"`
	PriceUnit   money.Amount        `json:"priceUnit" doc:"The amount that counts as a price of 1 in the manager's scores"`
	ManagerPick string              `json:"managerPick"`
	ChainPick   string              `json:"chainPick" doc:"From a call of the contract's get_best_agent"`
	Ledger      uint32              `json:"ledger"`
}

// Wallet is an account's balances.
type Wallet struct {
	Name    string       `json:"name,omitempty"`
	Address string       `json:"address"`
	USDC    money.Amount `json:"usdc"`
	XLM     money.Amount `json:"xlm"`
	// Locked is USDC in payment channels, which is no part of USDC.
	Locked money.Amount `json:"locked,omitempty"`
}

// PayRequest asks for one paid request.
type PayRequest struct {
	URL  string       `json:"url"`
	Body string       `json:"body"`
	Max  money.Amount `json:"max"`
	// Method is POST if it is "".
	Method string      `json:"method,omitempty"`
	Header http.Header `json:"header,omitempty"`
}

// Paid is what came of a PayRequest.
type Paid struct {
	Status session.HireStatus `json:"status"`
	// Delivered says that the seller answered with Body. It may have done so free of charge.
	Delivered bool         `json:"delivered"`
	Body      []byte       `json:"body,omitempty"`
	Spent     money.Amount `json:"spent"`
	Payee     string       `json:"payee,omitempty"`
	Tx        string       `json:"tx,omitempty"`
	Reason    string       `json:"reason,omitempty"`
	// Escrow is set if the route sells under escrow.
	Escrow *session.Escrow `json:"escrow,omitempty"`
}

// NewKey asks for an API key.
type NewKey struct {
	Name     string       `json:"name" minLength:"1" maxLength:"64"`
	PerQuery money.Amount `json:"perQuery" doc:"The largest budget of one query, in USDC"`
	PerDay   money.Amount `json:"perDay" doc:"The most that all its queries spend in a UTC day"`
}

// Key is an API key.
type Key struct {
	ID string `json:"id"`
	NewKey
	UsedToday money.Amount `json:"usedToday"`
	CreatedAt time.Time    `json:"createdAt"`
	Revoked   bool         `json:"revoked"`
	Secret    string       `json:"key,omitempty" doc:"Shown once, when the key is made"`
}

// Keys lists the API keys.
type Keys struct {
	Keys []Key `json:"keys"`
}
