package store_test

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"testing"
	"time"

	"souk/internal/platform/store"
	"souk/internal/platform/store/storetest"
)

func TestASweepGoesInBatchesAloneAndPastAFailure(t *testing.T) {
	db, left, broken, quiet := storetest.Open(t), 201, errors.New("broken"), slog.New(slog.DiscardHandler)
	failing := store.Retention{Prune: func(context.Context, time.Time, int) (int, error) { return 0, broken }}
	var batches []int
	counting := store.Retention{Prune: func(ctx context.Context, _ time.Time, limit int) (int, error) {
		batch := min(left, limit)
		left, batches = left-batch, append(batches, batch)
		return batch, db.Sweep(ctx, quiet, failing) // Which must find the lock taken, and do nothing.
	}}
	err := db.Sweep(t.Context(), quiet, failing, counting)
	if !errors.Is(err, broken) || !slices.Equal(batches, []int{200, 1}) {
		t.Errorf("batches %v, error %v", batches, err)
	}
}
