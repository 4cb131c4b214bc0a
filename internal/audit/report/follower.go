package report

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"gorm.io/gorm/clause"

	"souk/internal/chain/registry"
	"souk/internal/chain/stellarrpc"
	"souk/internal/market/catalog"
	"souk/internal/market/journal"
	"souk/internal/platform/ctxsync"
	"souk/internal/platform/store"
)

const (
	// pollEvery finds what no session announces: trials, outsiders' payments and the registry's events.
	pollEvery = time.Second
	// gatherTime lets a busy market's payments share a transaction.
	gatherTime = 250 * time.Millisecond
	// chainTimeout bounds one pass over the events, so that a server that is away does not hold up the payments.
	chainTimeout = 5 * time.Second
	// maxChangePages bounds one pass too. The next pass resumes at the cursor.
	maxChangePages = 100_000
)

// Follower keeps the record up to date. Set its fields before use. One goroutine calls Run; any may call Version.
// Every node on a database may run one.
type Follower struct {
	DB       *store.DB
	Chain    *stellarrpc.Client
	Contract *registry.Contract
	Catalog  *catalog.Catalog
	Journal  *journal.Journal
	Ranker   Ranker
	Log      *slog.Logger
	// Recorder is the account that this node records with.
	Recorder string

	cursor      registry.Cursor // Zero until it is known where to start.
	lastSeq     int64
	seenChanges uint64
	// touched has the buckets whose leaders are to be checked, and ledAsOf the lastChange at each one's last check.
	touched    map[string]bool
	ledAsOf    map[string]string
	lastChange string

	mu      sync.Mutex
	version int64
	changed chan struct{}
}

// Version gives a number that is different after each change of the record, and a channel that the next one closes.
func (f *Follower) Version() (version int64, changed <-chan struct{}) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.changed == nil {
		f.changed = make(chan struct{})
	}
	return f.version, f.changed
}

func (f *Follower) announce() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.version = max(f.version+1, int64(store.Now())) // The clock keeps a restart from repeating a version.
	if f.changed != nil {
		close(f.changed)
		f.changed = nil
	}
}

// Run follows until ctx ends.
func (f *Follower) Run(ctx context.Context) {
	sessions := f.Journal.Follow("")
	defer sessions.Close()
	for failing := false; ctx.Err() == nil; {
		err := f.copyBooks(ctx)
		// The catalog follows the same events, so the chain is asked only once that has met some.
		if changes := f.Catalog.Changes(); failing || changes != f.seenChanges || f.cursor == (registry.Cursor{}) {
			f.seenChanges, err = changes, errors.Join(err, f.copyChanges(ctx))
		}
		err = errors.Join(err, f.noticeLeads(ctx))
		if err != nil && !failing && ctx.Err() == nil {
			f.Log.Warn("the dashboard is falling behind", "error", err)
		}
		failing = err != nil
		select {
		case <-sessions.Changed():
			_ = ctxsync.Sleep(ctx, gatherTime)
		case <-time.After(pollEvery):
		case <-ctx.Done():
		}
	}
}

func (f *Follower) copyBooks(ctx context.Context) error {
	return errors.Join(drain(ctx, f.copyPurchases), drain(ctx, f.copySales), f.noticeOthers(ctx))
}

func drain(ctx context.Context, batch func(context.Context) (int, error)) error {
	for {
		if copied, err := batch(ctx); !errors.Is(err, errOvertaken) && (err != nil || copied < batchSize) {
			return err
		}
	}
}

// noticeOthers announces the payments that other nodes have added.
func (f *Follower) noticeOthers(ctx context.Context) error {
	if !f.DB.Shared() {
		return nil
	}
	before := f.lastSeq
	err := f.DB.Read(ctx).Raw("SELECT COALESCE(MAX(seq), 0) FROM payments").Scan(&f.lastSeq).Error
	if f.lastSeq != before {
		f.announce()
	}
	return err
}

func (f *Follower) copyChanges(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, chainTimeout)
	defer cancel()
	if f.cursor == (registry.Cursor{}) {
		if err := f.findStart(ctx); err != nil {
			return err
		}
	}
	err := f.Contract.CatchUp(ctx, &f.cursor, maxChangePages, func(page registry.ChangePage) error { return f.storeChanges(ctx, page.Changes) })
	if errors.Is(err, registry.ErrGap) {
		f.cursor = registry.Cursor{}
	}
	return err
}

// findStart goes back to the ledger of the last stored event, or as far as the server's history does.
func (f *Follower) findStart(ctx context.Context) error {
	history, err := f.Chain.History(ctx)
	if err != nil {
		return err
	}
	last, err := newest(f.DB.Read(ctx), 1)
	if err != nil {
		return err
	}
	for _, capability := range f.Catalog.Snapshot().Capabilities() {
		f.touch(capability)
	}
	f.cursor.Ledger = history.First
	if len(last) > 0 {
		f.cursor.Ledger = max(history.First, last[0].Ledger)
	}
	return nil
}

func (f *Follower) storeChanges(ctx context.Context, events []registry.Change) error {
	if len(events) == 0 {
		return nil
	}
	changes := make([]Change, len(events))
	for i, event := range events {
		changes[i] = changeOf(event, f.Recorder)
		f.touch(changes[i].Capability)
	}
	// Whoever sees a change must find it in the catalog too, and find the payment that it records.
	if err := errors.Join(f.Catalog.Sync(ctx), drain(ctx, f.copyPurchases)); err != nil {
		return err
	}
	err := f.DB.Write(ctx, func(tx *store.Tx) error {
		tx.AfterCommit(f.announce)
		if err := tx.Clauses(clause.OnConflict{DoNothing: true}).Create(&changes).Error; err != nil {
			return err
		}
		timeline, err := eventsOfChanges(tx.DB, changes)
		if err != nil {
			return err
		}
		return addEvents(tx, timeline)
	})
	if err == nil {
		f.lastChange = changes[len(changes)-1].EventID
	}
	return err
}
