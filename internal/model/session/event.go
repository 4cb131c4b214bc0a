package session

import (
	"fmt"
	"time"
)

// EventType says which of an Event's fields are set.
type EventType string

// The types of event, in the order in which they first appear.
const (
	// EventAccepted has no more to it.
	EventAccepted EventType = "accepted"
	// EventPlanned has Steps.
	EventPlanned EventType = "planned"
	// EventStep has StepID and Status, and Error for a step that was not done.
	EventStep EventType = "step"
	// EventDecision has StepID and Candidates.
	EventDecision EventType = "decision"
	// EventHire has StepID and Hire. It comes when a payment is signed, and again when its outcome is known.
	EventHire EventType = "hire"
	// EventProgress has StepID and Hire, whose job under escrow has been locked or has got further.
	EventProgress EventType = "progress"
	// EventSubHire is an EventHire by the worker named in Hirer, when this node hosts that worker.
	EventSubHire EventType = "subhire"
	// EventRows has StepID and Rows. It stands for the decisions and hires of a step that has a job for each row of a table.
	EventRows EventType = "rows"
	// EventComplete is the last, and has Session.
	EventComplete EventType = "complete"
)

// Event is one thing that happened in a session.
type Event struct {
	// ID counts from 1 within the session.
	ID         int64       `json:"id"`
	Type       EventType   `json:"type"`
	At         time.Time   `json:"at"`
	Steps      []Step      `json:"steps,omitempty"`
	StepID     string      `json:"stepId,omitempty"`
	Status     StepStatus  `json:"status,omitempty"`
	Error      string      `json:"error,omitempty"`
	Candidates []Candidate `json:"candidates,omitempty"`
	Hirer      string      `json:"hirer,omitempty"`
	Hire       *Hire       `json:"hire,omitempty"`
	Rows       *Rows       `json:"rows,omitempty"`
	Session    *Session    `json:"session,omitempty"`
}

// Describe gives a sentence of progress for a program to show, or "". Its words are ours and the registry's names, never a
// worker's.
func (e Event) Describe(sessionID string) string {
	switch {
	case e.Type == EventAccepted:
		return "Session " + sessionID + " has begun."
	case e.Type == EventPlanned:
		return fmt.Sprintf("Jobs planned: %d.", len(e.Steps))
	case e.Rows != nil:
		return fmt.Sprintf("Rows done: %d of %d. Failed: %d.", e.Rows.Done, e.Rows.Total, e.Rows.Failed)
	case e.Hire != nil:
		return fmt.Sprintf("%s USDC to %s: %s.", e.Hire.Price, e.Hire.Agent, e.Hire.Status)
	}
	return ""
}
