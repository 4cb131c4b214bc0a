package stellarrpc

import (
	"context"
	"errors"
	"testing"
	"time"

	"golang.org/x/time/rate"
)

func TestAWaitIsBlamedOnTheRateLimitOnlyIfThatHoldsItUp(t *testing.T) {
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	past, far := time.Now().Add(-time.Second), time.Now().Add(time.Minute)
	s := newServer("")
	s.limiter = rate.NewLimiter(rate.Every(30*time.Second), 1) // As after a 429, however long ago.

	if err := s.await(t.Context(), past); err != nil {
		t.Errorf("a late call with room under the limit gives %v", err)
	}
	if err := s.await(ended, far); !errors.Is(err, context.Canceled) || errors.Is(err, errThrottled) {
		t.Errorf("a caller who gives up gets %v", err)
	}
	if err := s.await(t.Context(), past); !errors.Is(err, errThrottled) {
		t.Errorf("a late call with no room gives %v", err)
	}
}
