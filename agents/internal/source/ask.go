package source

import (
	"context"
	"sync"
	"time"
)

const (
	// grace is how long the other sources still have, once a job has enough.
	grace = 1500 * time.Millisecond
	// longestAsk leaves a job of 20 seconds the time to decline, which costs its worker nothing.
	longestAsk = 17 * time.Second
)

// AskAll asks every source at once, and gives the answers and the failures, each in the sources' order. Soon after the
// answers are enough, it ends the context of the rest. Their calls go on, and fill the cache for the next job.
func AskAll[S, T any](ctx context.Context, sources []S, ask func(context.Context, S) (T, error), enough func([]T) bool) (answers []T, failures []error) {
	ctx, cancel := context.WithTimeout(ctx, longestAsk)
	defer cancel()
	values, errs := make([]T, len(sources)), make([]error, len(sources))
	var (
		group   sync.WaitGroup
		mu      sync.Mutex
		arrived []T
		cutOff  *time.Timer
	)
	for i, s := range sources {
		group.Go(func() {
			if values[i], errs[i] = ask(ctx, s); errs[i] != nil {
				return
			}
			mu.Lock()
			defer mu.Unlock()
			if arrived = append(arrived, values[i]); cutOff == nil && enough(arrived) {
				cutOff = time.AfterFunc(grace, cancel)
			}
		})
	}
	group.Wait()
	if cutOff != nil {
		cutOff.Stop()
	}
	for i, err := range errs {
		if err != nil {
			failures = append(failures, err)
		} else {
			answers = append(answers, values[i])
		}
	}
	return answers, failures
}
