package ctxsync

import (
	"context"
	"errors"
	"sync"
	"testing"
)

func TestOneHolderAtATime(t *testing.T) {
	var locks KeyedMutex
	var group sync.WaitGroup
	count := 0
	for range 50 {
		group.Go(func() {
			unlock, _ := locks.Lock(t.Context(), "a")
			defer unlock()
			count++
		})
	}
	group.Wait()
	if count != 50 || len(locks.held) != 0 {
		t.Errorf("count %d, with %d locks left", count, len(locks.held))
	}
}

func TestWaitingEndsWithTheContext(t *testing.T) {
	var locks KeyedMutex
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := locks.Lock(ctx, "a"); err != nil {
		t.Fatal(err)
	}
	if _, err := locks.Lock(ctx, "b"); err != nil {
		t.Errorf("another key was not free: %v", err)
	}
	if _, err := locks.Lock(ctx, "a"); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
