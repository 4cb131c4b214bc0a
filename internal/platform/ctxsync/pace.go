package ctxsync

import (
	"context"
	"time"
)

const (
	shortestPause = 5 * time.Millisecond
	longestPause  = 2 * time.Second
)

// Pacer is being replaced by Retry with Polling. It pauses for an eighth of the time waited so far. So a loop notices a change at most an eighth late, whether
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
