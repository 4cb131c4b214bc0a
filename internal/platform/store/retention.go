package store

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"souk/internal/platform/ctxsync"
)

const (
	sweepEvery = 10 * time.Minute
	// sweepBatch and sweepPause leave the database mostly to the payments.
	sweepBatch = 200
	sweepPause = 100 * time.Millisecond
)

// Retention says how long one kind of row is kept. docs/reference/operating.md lists them all.
type Retention struct {
	What string
	Keep time.Duration
	// Prune removes up to limit of those from before a time, and says how many that was.
	Prune func(ctx context.Context, before time.Time, limit int) (int, error)
}

// KeepSweeping applies the rules now and then until ctx ends.
func (db *DB) KeepSweeping(ctx context.Context, log *slog.Logger, rules ...Retention) {
	for ctx.Err() == nil {
		if err := db.Sweep(ctx, log, rules...); err != nil && ctx.Err() == nil {
			log.Warn("old data could not be pruned", "error", err)
		}
		_ = ctxsync.Sleep(ctx, sweepEvery)
	}
}

// Sweep applies each rule until it finds no more. It does nothing while another node is sweeping.
func (db *DB) Sweep(ctx context.Context, log *slog.Logger, rules ...Retention) error {
	unlock, err := db.TryLock(ctx, "retention")
	if errors.Is(err, ErrLocked) {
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

func (r Retention) apply(ctx context.Context) (total int, err error) {
	for before := time.Now().Add(-r.Keep); ; {
		pruned, err := r.Prune(ctx, before, sweepBatch)
		if err != nil {
			return total, err
		}
		total += pruned
		if pruned < sweepBatch {
			return total, nil
		}
		if err := ctxsync.Sleep(ctx, sweepPause); err != nil {
			return total, err
		}
	}
}
