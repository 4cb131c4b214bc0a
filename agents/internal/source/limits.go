package source

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"golang.org/x/time/rate"
)

const (
	// maxWait is how long a job queues for a rate limit; past it, another worker serves the buyer sooner.
	maxWait = 2 * time.Second
	// maxAtOnce is Wikipedia's limit, and polite everywhere.
	maxAtOnce = 3

	defaultPause = 30 * time.Second
	longestPause = 15 * time.Minute
)

// quota is the most calls in any span of time. A token bucket cannot keep to one, since its burst adds to its rate.
// The zero quota is no limit.
type quota struct {
	calls int
	span  time.Duration
}

// awaitTurn takes one of the slots, which the caller gives back.
func (s *Source) awaitTurn(ctx context.Context) error {
	s.mu.Lock()
	paused, cause, pace := time.Now().Before(s.pausedUntil), s.pausedBy, s.pace
	s.mu.Unlock()
	if paused {
		return cause
	}
	queue, cancel := context.WithTimeout(ctx, maxWait)
	defer cancel()
	if pace.Wait(queue) != nil {
		return ErrThrottled
	}
	select {
	case s.slots <- struct{}{}:
	case <-ctx.Done():
		return ErrThrottled
	}
	err := s.count()
	if err != nil {
		<-s.slots
	}
	return err
}

// count takes one call from the quota.
func (s *Source) count() error {
	if s.quota.calls == 0 {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.counted = slices.DeleteFunc(s.counted, func(at time.Time) bool { return time.Since(at) > s.quota.span })
	switch {
	case len(s.counted) < s.quota.calls:
		s.counted = append(s.counted, time.Now())
		return nil
	case s.quota == s.keyQuota:
		return ErrSpent
	}
	return ErrThrottled
}

// uncount gives back a call that the service never saw, so that the next job too is told the real cause at once.
func (s *Source) uncount() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pace = rate.NewLimiter(s.pace.Limit(), s.burst)
	s.counted = s.counted[:max(len(s.counted)-1, 0)]
}

// pauseFor leaves the service alone for a while, if err is its word that it has had enough calls.
func (s *Source) pauseFor(err error) {
	wait := longestPause
	if errors.Is(err, ErrThrottled) {
		told, _ := errors.AsType[Throttled](err)
		wait = min(cmp.Or(max(told.Wait, 0), defaultPause), longestPause)
	} else if !errors.Is(err, ErrSpent) {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pausedUntil, s.pausedBy = time.Now().Add(wait), err
}
