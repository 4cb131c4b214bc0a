package hire

import (
	"context"
	"encoding/hex"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/stellar/go-stellar-sdk/keypair"
	"golang.org/x/time/rate"

	"souk/internal/chain/registry"
	"souk/internal/chain/stellarrpc"
	"souk/internal/payment/buyer"
	"souk/internal/platform/ctxsync"
	"souk/internal/platform/store"
)

const (
	// batchDelay lets the results of parallel steps and of consecutive queries share one transaction. Recording costs
	// the chain more than a payment does.
	batchDelay = 200 * time.Millisecond
	// busyDelay is added to it while results come faster than single records can carry them, since a summary costs about
	// the same for any number. It is short enough to catch the next ledger.
	busyDelay = stellarrpc.LedgerTime / 2
	// The pause after a flush that failed, or that found this node to be no recorder, doubles between these two.
	firstRetryPause   = 100 * time.Millisecond
	longestRetryPause = 30 * time.Second
)

// Outbox carries results to the registry in batches, off the path of any query.
type Outbox struct {
	db       *store.DB
	contract *registry.Contract
	recorder *keypair.Full
	log      *slog.Logger

	wake        chan struct{}
	notRecorder atomic.Bool
	// singles allows the pace of single records, and busy is set by a result that exceeds it.
	singles *rate.Limiter
	busy    atomic.Bool
	// upToDate is set once the registry is known to take summaries.
	upToDate     atomic.Bool
	warnOutdated sync.Once
}

// NewOutbox makes an Outbox that records with the given key, which nothing else may record with.
func NewOutbox(db *store.DB, contract *registry.Contract, recorder *keypair.Full, log *slog.Logger) *Outbox {
	return &Outbox{
		db: db, contract: contract, recorder: recorder, log: log, wake: make(chan struct{}, 1),
		singles: rate.NewLimiter(rate.Every(stellarrpc.LedgerTime/registry.MaxBatch), registry.MaxBatch),
	}
}

// Recording is false once the registry has said that this node is not one of its recorders. Results then stay here.
func (o *Outbox) Recording() bool {
	return !o.notRecorder.Load()
}

// Add queues a purchase's outcome.
func (o *Outbox) Add(tx *store.Tx, purchase buyer.Purchase, outcome registry.Outcome) error {
	hash := purchase.Hash()
	record := Record{JobHash: hex.EncodeToString(hash[:]), Outcome: outcome, Agent: purchase.Agent, Created: store.Now()}
	if outcome == registry.Success {
		record.Tx = purchase.PaidIn()
	}
	tx.AfterCommit(o.signal)
	return tx.Later().Create(&record).Error
}

// Has says whether a job's outcome is queued or recorded.
func (o *Outbox) Has(ctx context.Context, jobHash string, outcome registry.Outcome) (bool, error) {
	var found int64
	err := o.db.Read(ctx).Model(&Record{}).Where("job_hash = ? AND outcome = ?", jobHash, outcome).Count(&found).Error
	return found > 0, err
}

func (o *Outbox) signal() {
	if !o.singles.Allow() {
		o.busy.Store(true)
	}
	select {
	case o.wake <- struct{}{}:
	default:
	}
}

// Run flushes until ctx ends.
func (o *Outbox) Run(ctx context.Context) {
	for ctx.Err() == nil {
		var departure <-chan struct{}
		_ = ctxsync.Retry(ctx, ctxsync.Doubling(firstRetryPause, longestRetryPause), func() (again bool, err error) {
			departure = o.db.Departure()
			if err = o.Flush(ctx); err != nil && ctx.Err() == nil {
				o.log.Warn("results are waiting to be recorded on the chain", "error", err)
			}
			return err != nil || !o.Recording(), err
		}) // It fails only when ctx ends.
		select {
		case <-o.wake:
			if _ = ctxsync.Sleep(ctx, batchDelay); o.busy.Swap(false) {
				_ = ctxsync.Sleep(ctx, busyDelay)
			}
		case <-departure:
		case <-ctx.Done():
		}
	}
}

// Flush records all that is waiting. It may leave what comes meanwhile to Run's next round. Nodes take turns at it.
func (o *Outbox) Flush(ctx context.Context) error {
	unlock, err := o.db.Lock(ctx, "outbox")
	if err != nil {
		return err
	}
	defer unlock()
	for more := true; more; {
		var waiting []Record
		if err := o.db.Read(ctx).Where("NOT recorded").Limit(1).Find(&waiting).Error; err != nil || len(waiting) == 0 {
			return err
		}
		more, err = o.sendBatch(ctx)
		o.notRecorder.Store(errors.Is(err, registry.ErrNotRecorder) || err != nil && !o.Recording())
		if errors.Is(err, registry.ErrNotRecorder) {
			return nil
		} else if err != nil {
			return err
		}
	}
	return nil
}
