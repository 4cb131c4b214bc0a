package capability

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"souk/internal/model/session"
)

// Worker is an agent that a node can list and host.
type Worker struct {
	ID          string
	Capability  string
	Description string
	PriceMicro  int64
	HiresOthers bool
	// Timeout bounds one job.
	Timeout time.Duration
	// Screen, if set, may decline an input before anything is signed for it. It runs for unpaid requests, so it must be cheap.
	Screen func(input json.RawMessage) error
	// Run does one job and returns its output, to be encoded as JSON. An error from Decline is free of blame.
	Run func(ctx context.Context, job Job) (any, error)
}

// IsStandard says that souk defines a capability's work, its city's trades included. Any other is an operator's own.
func IsStandard(name string) bool {
	_, defined := Lookup(name)
	return defined || IsCityTrade(name)
}

// IsUnchecked says that a worker with some proof stands in for the proven ones that a user would expect in its bucket.
func IsUnchecked(name string, proof session.Proof) bool {
	return proof == session.Unproven && IsStandard(name)
}

// Job is one paid request.
type Job struct {
	// Input has passed the capability's check.
	Input json.RawMessage
	// Hirer is set for a worker that hires others.
	Hirer Hirer
}

// Hirer buys work from the market with the worker's own wallet, out of the job's fee. It is safe for concurrent use.
type Hirer interface {
	// Hire ranks, pays and fails over. The name identifies the sub-job within this job: a rerun with the same name gets
	// the first result and pays nothing. The step says whether it was done; an error is the node's own trouble.
	Hire(ctx context.Context, name, capability string, input any) (session.Step, error)
}

// Declined says that a worker cannot do this input, or cannot reach its source. The buyer pays nothing.
type Declined struct {
	Reason string
}

func (d *Declined) Error() string {
	return d.Reason
}

// Decline makes a *Declined.
func Decline(format string, args ...any) error {
	return &Declined{Reason: fmt.Sprintf(format, args...)}
}
