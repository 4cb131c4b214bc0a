package session

import (
	"fmt"
	"time"
)

// Escrow is a hire's job in the escrow contract, as the node last saw it.
type Escrow struct {
	ID       string `json:"id" doc:"The job's id in the contract, and its dispute's"`
	Contract string `json:"contract"`
	Arbiter  string `json:"arbiter"`
	// State is "" until the price is locked.
	State    string    `json:"state,omitempty" enum:"locked,delivered,disputed,expired,abandoned,accepted,undisputed,conceded,ruled,split"`
	Deadline time.Time `json:"deadline,omitzero" doc:"When the time for the delivery, the review or the ruling ends; or when the escrow ended"`
	Result   string    `json:"result,omitempty" doc:"The SHA-256 that the seller delivered"`
	Progress string    `json:"progress,omitempty" doc:"What the seller says of a job that is running"`
}

// Open says that the contract has the price, and has not decided whose it is.
func (e *Escrow) Open() bool {
	return e != nil && (e.State == "locked" || e.State == "delivered" || e.State == "disputed")
}

// Contested says that the job was disputed or given back after its delivery.
func (e *Escrow) Contested() bool {
	return e != nil && (e.State == "disputed" || e.State == "conceded" || e.State == "ruled" || e.State == "split")
}

// Describe says where the money stands, as a clause.
func (e *Escrow) Describe() string {
	until := e.Deadline.UTC().Format("2006-01-02 15:04 MST")
	switch e.State {
	case "locked":
		return fmt.Sprintf("in escrow, and refunded unless it delivers by %s", until)
	case "delivered":
		return fmt.Sprintf("in escrow, and the worker's unless it is disputed by %s", until)
	case "disputed":
		return fmt.Sprintf("stopped by a dispute, and split in half unless that is decided by %s", until)
	case "expired":
		return "nothing was delivered in time"
	case "abandoned":
		return "the worker gave up"
	case "accepted":
		return "accepted, and released from escrow"
	case "undisputed":
		return "released from escrow after the review time"
	case "conceded":
		return "the worker conceded"
	case "ruled":
		return "the arbiter decided"
	case "split":
		return "the arbiter was silent, so it was split in half"
	}
	return "not locked in escrow"
}
