// Package session holds the JSON that describes a query, from the API and from --json.
package session

import (
	"encoding/json"
	"slices"
	"time"

	"souk/internal/model/money"
)

// Status is how far a query has got.
type Status string

// The statuses of a session.
const (
	Planned   Status = "planned"
	Running   Status = "running"
	Done      Status = "done"
	Partial   Status = "partial"
	Failed    Status = "failed"
	Declined  Status = "declined"
	Cancelled Status = "cancelled"
)

// Session is one query, with its plan, its payments and its answer.
type Session struct {
	ID       string       `json:"sessionId"`
	Query    string       `json:"query"`
	After    string       `json:"after,omitempty" doc:"The session that this one follows up"`
	Status   Status       `json:"status"`
	Answer   string       `json:"answer"`
	Planner  string       `json:"planner"`
	Budget   money.Amount `json:"budget"`
	Spent    money.Amount `json:"spent"`
	Held     money.Amount `json:"held"`
	Refunded money.Amount `json:"refunded" doc:"What was paid into escrow and came back. It is no part of spent"`
	// Total is what a quote expects the query to cost.
	Total     money.Amount `json:"total,omitempty"`
	Most      money.Amount `json:"most,omitempty" doc:"A quote's cost if each step falls to its dearest worker. Give it as the budget to pay no more"`
	Stopped   bool         `json:"stopped,omitempty" doc:"It was told to stop. Work that was under way may still have been finished and paid for"`
	Documents []Document   `json:"documents,omitempty" doc:"The files that the query came with"`
	// Notes are the planner's assumptions, and the parts of the query that it left out.
	Notes       []string     `json:"notes,omitempty"`
	Suggestions []Suggestion `json:"suggestions,omitempty" doc:"What a declined query may have meant"`
	Table       *Table       `json:"table,omitempty" doc:"Set if the query worked on a table or a list. GET /api/table/{sessionId} has its rows"`
	Webhook     *Delivery    `json:"webhook,omitempty" doc:"Set if the query gave a webhook"`
	Steps       []Step       `json:"steps"`
	CreatedAt   time.Time    `json:"createdAt,omitzero"`
	FinishedAt  time.Time    `json:"finishedAt,omitzero"`
	ExpiresAt   time.Time    `json:"expiresAt,omitzero" doc:"When its documents and results will be deleted"`
	DeletedAt   time.Time    `json:"deletedAt,omitzero" doc:"When they were"`
}

// InvitesFollowUp says that the session has ended with a result to follow up: its own, or one that it was declined after.
func (s Session) InvitesFollowUp() bool {
	done := slices.ContainsFunc(s.Steps, Step.HasResult)
	return s.DeletedAt.IsZero() && (done && s.Status != Running || s.Status == Declined && s.After != "")
}

// StepStatus is how far one step has got.
type StepStatus string

// The statuses of a step.
const (
	StepPlanned StepStatus = "planned"
	StepRunning StepStatus = "running"
	StepDone    StepStatus = "done"
	// StepPartial is a step of which some rows were done, and some were not.
	StepPartial StepStatus = "partial"
	StepFailed  StepStatus = "failed"
	StepSkipped StepStatus = "skipped"
)

// Step is one job in a plan, and the hires made to get it done.
type Step struct {
	ID         string          `json:"id"`
	Role       string          `json:"role"`
	Capability string          `json:"capability"`
	Needs      []string        `json:"needs"`
	Status     StepStatus      `json:"status"`
	Input      json.RawMessage `json:"input,omitempty"`
	Output     json.RawMessage `json:"output,omitempty"`
	Files      []File          `json:"files,omitempty" doc:"The files in the output"`
	Document   bool            `json:"document,omitempty" doc:"The input is, or is made from, a document of the user's"`
	Rows       *Rows           `json:"rows,omitempty" doc:"Set if the step is one job for each row of the table. Each of its hires then sums several"`
	// Error says why a step failed or was skipped.
	Error string `json:"error,omitempty"`
	// Candidates is the ranking behind the step's first hire, best first, from the registry as of Ledger.
	Candidates []Candidate `json:"candidates"`
	Ledger     uint32      `json:"ledger,omitempty"`
	// PriceUnit is the amount that counts as a price of 1 in the candidates' scores.
	PriceUnit money.Amount `json:"priceUnit,omitempty"`
	Hires     []Hire       `json:"hires"`
}

// HasResult says that the step was done, or some of its rows were.
func (s Step) HasResult() bool {
	return s.Status == StepDone || s.Status == StepPartial
}

// Candidate is one agent's standing in a hiring decision.
type Candidate struct {
	Agent      string `json:"agent"`
	Reputation int64  `json:"reputation"`
	PriceMicro int64  `json:"priceMicro"`
	// Score is the manager's: reputation × 0.7 − price × 0.3.
	Score json.Number `json:"score"`
	// ChainScore is the contract's: reputation × 1000 − price_micro.
	ChainScore int64 `json:"chainScore"`
	Proof      Proof `json:"proof,omitempty" enum:"own,trusted,pinned,tested,unproven"`
	// Barred says that the agent could not have been hired, whatever its score.
	Barred bool `json:"barred,omitempty"`
	// Reason says why the agent was not chosen. It is empty for the one that was.
	Reason string `json:"reason,omitempty"`
}

// HireStatus is what became of one hire and its money.
type HireStatus string

// The statuses of a hire.
const (
	// HirePending holds its price: the payment is signed and may still be cashed.
	HirePending HireStatus = "pending"
	HirePaid    HireStatus = "paid"
	// HireDeclined cost nothing and leaves no mark on the worker.
	HireDeclined HireStatus = "declined"
	// HireFailed cost nothing.
	HireFailed HireStatus = "failed"
	// HireLost was cashed with no valid output in return. If all of it comes back from escrow, it is HireFailed.
	HireLost HireStatus = "lost"
)

// Hire is one attempt to buy a step's output from one agent.
type Hire struct {
	Agent      string       `json:"agent"`
	Capability string       `json:"capability,omitempty"`
	Price      money.Amount `json:"price"`
	Status     HireStatus   `json:"status"`
	Count      int          `json:"count,omitempty" doc:"For rows, how many hires this sums. The price is theirs in all"`
	Unchecked  bool         `json:"unchecked,omitempty" doc:"The worker is unproven on this node, and no proven one could do the job"`
	// Tx is the transaction that moved the money. For a channel, it comes when the total is cashed, with other hires.
	Tx string `json:"tx,omitempty"`
	// VoidTx is the transaction that cancelled an unused payment.
	VoidTx   string       `json:"voidTx,omitempty"`
	Escrow   *Escrow      `json:"escrow,omitempty"`
	Channel  *Channel     `json:"channel,omitempty"`
	Refunded money.Amount `json:"refunded,omitempty" doc:"How much of the price came back from escrow"`
	// Reason says why the hire gave no output.
	Reason string `json:"reason,omitempty"`
}
