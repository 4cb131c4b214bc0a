// Package pace spaces out the tries of a loop that waits for something outside.
package pace

import (
	"context"
	"time"
)

const (
	shortestPause = 5 * time.Millisecond
	longestPause  = 2 * time.Second
)

// Pacer pauses for an eighth of the time waited so far. So a loop notices a change at most an eighth late, whether
// ledgers take 200 ms or 5 s, and asks a slow peer ever less often.
type Pacer struct {
	started time.Time
}

// Start begins a wait.
func Start() Pacer {
	return Pacer{started: time.Now()}
}

// Elapsed is how long the wait has lasted.
func (p Pacer) Elapsed() time.Duration {
	return time.Since(p.started)
}

// Pause sleeps before the next try.
func (p Pacer) Pause(ctx context.Context) error {
	return Sleep(ctx, min(max(p.Elapsed()/8, shortestPause), longestPause))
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
