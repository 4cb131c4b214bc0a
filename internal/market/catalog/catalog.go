// Package catalog keeps a snapshot of the registry contract's state: a full list, then its events.
package catalog

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"souk/internal/chain/registry"
	"souk/internal/platform/ctxsync"
)

// maxEventPages bounds one pass over the events. A week of empty ledgers takes 13 pages.
const maxEventPages = 100

// Catalog follows one registry. It is safe for concurrent use.
type Catalog struct {
	contract *registry.Contract
	log      *slog.Logger
	snapshot atomic.Pointer[Snapshot]

	// changes counts the rows that passes have read.
	changes atomic.Uint64
	// begun counts the passes over the chain, which run one at a time.
	begun atomic.Uint64
	// passLock is a lock whose wait can be cancelled. It is held during a pass, and guards the fields below.
	passLock chan struct{}
	cursor   registry.Cursor // Zero until the first list.
	ended    uint64          // The latest pass that ran to its end,
	outcome  error           // and how that ended.
}

// New makes a catalog that is empty until its first Sync.
func New(contract *registry.Contract, log *slog.Logger) *Catalog {
	c := &Catalog{contract: contract, log: log, passLock: make(chan struct{}, 1)}
	c.snapshot.Store(emptySnapshot())
	return c
}

// Snapshot is the latest complete snapshot. It is never nil.
func (c *Catalog) Snapshot() *Snapshot { return c.snapshot.Load() }

// Changes is a number that is different after any Sync that may have found a row changed.
func (c *Catalog) Changes() uint64 { return c.changes.Load() }

// Sync brings the snapshot up to date: on success, it has every write that was final before the
// call. On an error it stays as it was. Callers that wait at the same time share one pass.
func (c *Catalog) Sync(ctx context.Context) error {
	begunBefore := c.begun.Load()
	select {
	case c.passLock <- struct{}{}:
		defer func() { <-c.passLock }()
	case <-ctx.Done():
		return fmt.Errorf("sync the catalog: %w", ctx.Err())
	}
	if c.ended > begunBefore {
		return c.outcome
	}

	pass := c.begun.Add(1)
	err := c.advance(ctx)
	if err != nil {
		err = fmt.Errorf("sync the catalog: %w", err)
	}
	if ctx.Err() == nil { // A pass that its own caller cancelled is no result for the other callers.
		c.ended, c.outcome = pass, err
	}
	return err
}

// Run syncs at once and then after each pause, until ctx ends. It logs when syncing starts to fail
// and when it recovers.
func (c *Catalog) Run(ctx context.Context, pause func() time.Duration) {
	for failing := false; ; {
		err := c.Sync(ctx)
		switch {
		case ctx.Err() != nil:
			return
		case err != nil && !failing:
			c.log.Warn("the catalog is falling behind the registry", "ledger", c.Snapshot().Ledger, "error", err)
		case err == nil && failing:
			c.log.Info("the catalog has caught up with the registry", "ledger", c.Snapshot().Ledger)
		}
		failing = err != nil

		if ctxsync.Sleep(ctx, pause()) != nil {
			return
		}
	}
}

func (c *Catalog) advance(ctx context.Context) error {
	if c.cursor != (registry.Cursor{}) {
		err := c.catchUp(ctx, c.Snapshot().draft(), c.cursor)
		if !errors.Is(err, registry.ErrGap) && !errors.Is(err, registry.ErrTooManyPages) {
			return err
		}
		c.log.Info("listing the registry again", "reason", err)
	}

	asked := time.Now()
	agents, cursor, err := c.contract.Checkpoint(ctx)
	if err != nil {
		return err
	}
	draft := emptySnapshot()
	c.changes.Add(uint64(len(agents)))
	for _, agent := range agents {
		draft.put(agent)
	}
	if len(agents) >= registry.PageSize {
		return c.catchUp(ctx, draft, cursor)
	}
	// One page shows one moment as it is.
	draft.Ledger, draft.SyncedAt, c.cursor = cursor.Ledger, asked, cursor
	c.snapshot.Store(draft)
	return nil
}

// catchUp applies the changes from cursor on, and publishes the draft once it has them all.
func (c *Catalog) catchUp(ctx context.Context, draft *Snapshot, cursor registry.Cursor) error {
	asked := time.Now()
	err := c.contract.CatchUp(ctx, &cursor, maxEventPages, func(page registry.ChangePage) error {
		for _, change := range page.Changes {
			draft.put(change.Agent)
		}
		c.changes.Add(uint64(len(page.Changes)))
		// A page is known to be current only as of the moment before it was requested.
		draft.Ledger, draft.SyncedAt, asked = page.LatestLedger, asked, time.Now()
		return nil
	})
	if err != nil {
		return err
	}
	c.cursor = cursor
	c.snapshot.Store(draft)
	return nil
}
