package stellarrpc

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"souk/internal/platform/ctxsync"
)

const (
	// usualPause is how long a server that throttles us is left alone if it does not say.
	usualPause = time.Second
	// longestPause bounds a Retry-After, so that one wrong header cannot stop a node for a day.
	longestPause = 5 * time.Minute
	// A server that has failed is passed over for so long, unless every other would keep us waiting longer than failurePenalty.
	avoidFor, failurePenalty = time.Minute, 3 * time.Second
	// leastRate is the lowest limit that we put on ourselves, in calls a second.
	leastRate = 2
	// rateGrowth is by how many calls a second the limit rises in each second that is used in full.
	rateGrowth = 0.2
)

// server is one RPC URL, and what we have learned of its rate limit. Providers do not publish theirs, and one's own
// server has none, so there is no limit until the first refusal.
type server struct {
	url     string
	limiter *rate.Limiter
	// onNetwork is set once the server has named our network's passphrase.
	onNetwork atomic.Bool

	mu          sync.Mutex
	pausedUntil time.Time
	failedAt    time.Time
	// answered holds the times of the last second's answers.
	answered []time.Time
}

func newServer(url string) *server {
	return &server{url: url, limiter: rate.NewLimiter(rate.Inf, 1)}
}

func (s *server) pauseLeft() time.Duration {
	s.mu.Lock()
	defer s.mu.Unlock()
	return max(time.Until(s.pausedUntil), 0)
}

// cost is how long a call is likely to be held up by choosing the server.
func (s *server) cost() time.Duration {
	cost := s.pauseLeft()
	s.mu.Lock()
	defer s.mu.Unlock()
	if time.Since(s.failedAt) < avoidFor {
		cost += failurePenalty
	}
	return cost
}

// noteFailure takes the time of a failure, or the zero time after a success.
func (s *server) noteFailure(at time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.failedAt = at
}

// await returns when the server may be called, or at once with an error if that is after the deadline.
func (s *server) await(ctx context.Context, deadline time.Time) error {
	for {
		if pause := s.pauseLeft(); pause > 0 && time.Until(deadline) < pause {
			return fmt.Errorf("it asks not to be called for %s", pause.Round(time.Second))
		} else if pause > 0 {
			if err := ctxsync.Sleep(ctx, pause); err != nil {
				return err
			}
		}
		if err := s.awaitLimiter(ctx, deadline); err != nil || s.pauseLeft() == 0 {
			return err
		}
	}
}

// awaitLimiter blames the rate limit only if that is what the call would have to wait for.
func (s *server) awaitLimiter(ctx context.Context, deadline time.Time) error {
	if s.limiter.Allow() {
		return nil
	}
	bounded, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	if s.limiter.Wait(bounded) == nil {
		return nil
	}
	return cmp.Or(ctx.Err(), fmt.Errorf("%w, and our turn did not come in time", errThrottled))
}

func (s *server) noteAnswer() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.answered = append(s.lastSecond(), time.Now())
	if limit := s.limiter.Limit(); limit != rate.Inf {
		s.limiter.SetLimit(limit + rateGrowth/limit)
	}
}

func (s *server) lastSecond() []time.Time {
	for len(s.answered) > 0 && time.Since(s.answered[0]) > time.Second {
		s.answered = s.answered[1:]
	}
	return s.answered
}

// pause leaves the server alone for a while. If it throttled us, our rate and its burst together then stay within
// what it took in the last second.
func (s *server) pause(d time.Duration, throttled bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := time.Now()
	if throttled && now.After(s.pausedUntil) { // The other refusals of one burst say nothing new.
		taken := rate.Limit(len(s.lastSecond()))
		limit := max(taken*2/3, leastRate)
		if before := s.limiter.Limit(); before != rate.Inf {
			limit = max(min(limit, before*2/3), before/2, leastRate)
		}
		s.limiter.SetLimit(limit)
		s.limiter.SetBurst(int(limit / 2))
	}
	if until := now.Add(min(d, longestPause)); until.After(s.pausedUntil) {
		s.pausedUntil = until
	}
}

// servers are alternatives. One is used until it fails, since each change risks meeting a node that is behind.
type servers struct {
	all     []*server
	current atomic.Int64
}

// pick gives the current server, unless another would hold a call up less.
func (s *servers) pick() (index int) {
	first := int(s.current.Load())
	index = first
	for i := range s.all {
		if next := (first + i) % len(s.all); s.all[next].cost() < s.all[index].cost()-time.Millisecond {
			index = next
		}
	}
	s.current.CompareAndSwap(int64(first), int64(index))
	return index
}

// leave moves on from a server that has failed, unless another call has done so already.
func (s *servers) leave(index int) {
	s.current.CompareAndSwap(int64(index), int64((index+1)%len(s.all)))
}
