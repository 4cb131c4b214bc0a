// Package retention deletes what is only a cache, or is dead. docs/operating.md says what is kept, and for how long.
package retention

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"souk/internal/platform/pace"
	"souk/internal/platform/store"
)

const (
	sweepEvery = 10 * time.Minute
	// batchSize and batchPause leave the database's one writer mostly to the payments.
	batchSize  = 200
	batchPause = 100 * time.Millisecond
)

// Rule is one kind of thing, and how long it is kept.
type Rule struct {
	What string
	Keep time.Duration
	// Prune removes up to limit of those from before a time, and says how many that was.
	Prune func(ctx context.Context, before time.Time, limit int) (int, error)
}

// Run sweeps now and then until ctx ends.
func Run(ctx context.Context, db *store.DB, log *slog.Logger, rules ...Rule) {
	for ctx.Err() == nil {
		if err := sweep(ctx, db, log, rules...); err != nil && ctx.Err() == nil {
			log.Warn("old data could not be pruned", "error", err)
		}
		_ = pace.Sleep(ctx, sweepEvery)
	}
}

// sweep applies each rule until it finds no more. It does nothing while another node is sweeping.
func sweep(ctx context.Context, db *store.DB, log *slog.Logger, rules ...Rule) error {
	unlock, err := db.TryLock(ctx, "retention")
	if errors.Is(err, store.ErrLocked) {
		return nil
	} else if err != nil {
		return err
	}
	defer unlock()
	var failures []error
	for _, rule := range rules {
		pruned, err := rule.apply(ctx)
		failures = append(failures, err)
		if pruned > 0 {
			log.Info("old data was pruned", "what", rule.What, "count", pruned)
		}
	}
	return errors.Join(failures...)
}

func (r Rule) apply(ctx context.Context) (total int, err error) {
	for before := time.Now().Add(-r.Keep); ; {
		pruned, err := r.Prune(ctx, before, batchSize)
		if err != nil {
			return total, err
		}
		total += pruned
		if pruned < batchSize {
			return total, nil
		}
		if err := pace.Sleep(ctx, batchPause); err != nil {
			return total, err
		}
	}
}
