package report

import (
	"fmt"
	"slices"

	"souk/internal/payment/buyer"
	"souk/internal/platform/store"
)

// Step is one exchange of the protocol. It has no free text, since an error's can quote a seller.
type Step struct {
	At store.Millis `json:"at"`
	// What is a buyer.TraceStep's, or Verified.
	What string `json:"what"`
	// Status is the HTTP status of the seller's answer, where there was one.
	Status int `json:"status,omitempty"`
}

// The steps that readers of a trace look for. The others are named for how the payment ended.
const (
	Asked  = "asked"
	Signed = "signed"
	// Verified is seen only when this node hosts the seller.
	Verified = "verified"
	Sent     = "sent"
	// An order in a channel is totalled if it is paid, refused if it gives way to another scheme, and else dropped.
	Ordered  = "ordered"
	Totalled = "totalled"
	Refused  = "refused"
	Dropped  = "dropped"
)

// publicTrace takes the time at which the seller accepted the payment, or 0 if that is unknown.
func publicTrace(trace []buyer.TraceStep, verified store.Millis) []Step {
	steps := make([]Step, len(trace))
	for i, step := range trace {
		steps[i] = Step{At: step.At, What: step.What}
		_, _ = fmt.Sscanf(step.Detail, "HTTP %d", &steps[i].Status) // Other details have no status.
	}
	if signed := slices.IndexFunc(steps, func(s Step) bool { return s.What == Signed }); signed >= 0 && verified != 0 {
		steps = slices.Insert(steps, signed+1, Step{At: verified, What: Verified})
	}
	return steps
}
