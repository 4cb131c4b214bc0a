package ctxsync

import (
	"context"
	"errors"
	"io"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cenkalti/backoff/v5"
)

func TestPollingIsAtMostAnEighthLate(t *testing.T) {
	for _, wait := range []time.Duration{200 * time.Millisecond, 5 * time.Second, time.Hour} {
		synctest.Test(t, func(t *testing.T) {
			start := time.Now()
			err := Retry(t.Context(), Polling(), func() (bool, error) { return time.Since(start) < wait, nil })
			if late := time.Since(start) - wait; err != nil || late < 0 || late > min(wait/8+5*time.Millisecond, 2*time.Second) {
				t.Errorf("a change after %s was noticed %s late: %v", wait, late, err)
			}
		})
	}
}

func TestRetryEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tries := 0
		failing := func() (bool, error) { tries++; return true, io.EOF }
		if err := Retry(t.Context(), Polling(), failing, backoff.WithMaxTries(3)); !errors.Is(err, io.EOF) || tries != 3 {
			t.Errorf("at its limit: %v after %d tries", err, tries)
		}
		ctx, cancel := context.WithCancelCause(t.Context())
		cancel(errors.New("a cause of the caller's"))
		if err := Retry(ctx, Polling(), failing); !errors.Is(err, context.Canceled) || tries != 4 {
			t.Errorf("once cancelled: %v after %d tries", err, tries)
		}
	})
}
