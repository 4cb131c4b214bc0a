// Package ctxsync holds the waits that a context can cancel: a sleep, back-off schedules and a mutex for each key.
package ctxsync

import (
	"context"
	"time"

	"github.com/cenkalti/backoff/v5"
)

// Polling is the schedule for waiting until something changes. Each pause is 5 ms plus an eighth of all pauses before
// it, up to 2 s. So a change is noticed at most an eighth late, whether ledgers take 200 ms or 5 s.
func Polling() *backoff.ExponentialBackOff {
	return &backoff.ExponentialBackOff{InitialInterval: 5 * time.Millisecond, Multiplier: 1.125, MaxInterval: 2 * time.Second}
}

// Doubling is the schedule for retrying a call that failed.
func Doubling(first, longest time.Duration) *backoff.ExponentialBackOff {
	return &backoff.ExponentialBackOff{InitialInterval: first, Multiplier: 2, MaxInterval: longest}
}

// Sleep waits for d, or until ctx ends.
func Sleep(ctx context.Context, d time.Duration) error {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
