// Package ctxsync holds the waits that a context can cancel: a sleep, back-off schedules and a mutex for each key.
package ctxsync

import (
	"context"
	"errors"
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

var errAgain = errors.New("try again")

// Retry calls try at least once, and again on the schedule for as long as it asks for that. It returns try's last error,
// or ctx.Err() if ctx ends first. Only ctx and the limits given, such as backoff.WithMaxTries, bound it.
func Retry(ctx context.Context, schedule backoff.BackOff, try func() (again bool, err error), limits ...backoff.RetryOption) error {
	var last error
	_, err := backoff.Retry(ctx, func() (_ struct{}, err error) {
		var again bool
		if again, last = try(); again {
			err = errAgain
		}
		return struct{}{}, err
	}, append([]backoff.RetryOption{backoff.WithBackOff(schedule), backoff.WithMaxElapsedTime(0)}, limits...)...)
	if err != nil && !errors.Is(err, errAgain) {
		return ctx.Err()
	}
	return last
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
