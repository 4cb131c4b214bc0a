// Package ctxsync holds the waits that a context can cancel: a sleep, a back-off and a mutex for each key.
package ctxsync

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

// StartPacer begins a wait.
func StartPacer() Pacer {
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
