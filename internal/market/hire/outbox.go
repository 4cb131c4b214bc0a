package hire

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync/atomic"
	"time"

	"github.com/stellar/go-stellar-sdk/keypair"

	"souk/internal/chain/registry"
	"souk/internal/payment/buyer"
	"souk/internal/platform/ctxsync"
	"souk/internal/platform/store"
)

const (
	// batchDelay lets the results of parallel steps and of consecutive queries share one transaction. Recording costs
	// the chain more than a payment does.
	batchDelay = 200 * time.Millisecond
	// The pause after a flush that failed, or that found this node to be no recorder, doubles between these two.
	firstRetryPause   = 100 * time.Millisecond
	longestRetryPause = 30 * time.Second
)

// Record is a job's result for the registry. It stays stored after it has been sent.
type Record struct {
	JobHash string           `gorm:"primaryKey"`
	Outcome registry.Outcome `gorm:"primaryKey"`
	Agent   string
	Tx      string
	// Number is fixed before the record is first sent. The contract skips numbers that it has seen.
	Number   int64
	Recorded bool
	// ChainTx is the transaction that recorded it. It is "" if a crash kept us from seeing which.
	ChainTx string
	Created store.Millis
}

// Outbox carries results to the registry in batches, off the path of any query.
type Outbox struct {
	db       *store.DB
	contract *registry.Contract
	recorder *keypair.Full
	log      *slog.Logger

	wake        chan struct{}
	notRecorder atomic.Bool
}

// NewOutbox makes an Outbox that records with the given key, which nothing else may record with.
func NewOutbox(db *store.DB, contract *registry.Contract, recorder *keypair.Full, log *slog.Logger) *Outbox {
	return &Outbox{db: db, contract: contract, recorder: recorder, log: log, wake: make(chan struct{}, 1)}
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
			if err = o.flush(ctx, registry.MaxBatch); err != nil && ctx.Err() == nil {
				o.log.Warn("results are waiting to be recorded on the chain", "error", err)
			}
			return err != nil || !o.Recording(), err
		}) // It fails only when ctx ends.
		select {
		case <-o.wake:
			_ = ctxsync.Sleep(ctx, batchDelay)
		case <-departure:
		case <-ctx.Done():
		}
	}
}

// Flush records all that is waiting. Nodes take turns at it.
func (o *Outbox) Flush(ctx context.Context) error {
	return o.flush(ctx, 1)
}

// flush sends one batch, and then more while at least `least` records wait. It leaves the rest to Run's next round.
func (o *Outbox) flush(ctx context.Context, least int) error {
	unlock, err := o.db.Lock(ctx, "outbox")
	if err != nil {
		return err
	}
	defer unlock()
	for first := true; ; first = false {
		var waiting []Record
		if err := o.db.Read(ctx).Where("NOT recorded").Limit(least).Find(&waiting).Error; err != nil || len(waiting) == 0 {
			return err
		}
		if !first && len(waiting) < least {
			o.signal()
			return nil
		}
		err := o.sendBatch(ctx)
		o.notRecorder.Store(errors.Is(err, registry.ErrNotRecorder) || err != nil && !o.Recording())
		if errors.Is(err, registry.ErrNotRecorder) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

func (o *Outbox) sendBatch(ctx context.Context) error {
	last, err := o.contract.LastRecord(ctx, o.recorder.Address())
	if err != nil {
		return err
	}
	batch, err := o.nextBatch(ctx, last)
	if err != nil || len(batch) == 0 {
		return err
	}
	records := make([]registry.Record, len(batch))
	for i, record := range batch {
		records[i] = registry.Record{Number: record.Number, Agent: record.Agent, Outcome: record.Outcome, Tx: record.Tx}
		if _, err := hex.Decode(records[i].Job[:], []byte(record.JobHash)); err != nil {
			return fmt.Errorf("record %d: %w", record.Number, err)
		}
	}
	result, err := o.contract.Record(ctx, o.recorder, records)
	if err != nil {
		return err
	}
	done := Record{Recorded: true}
	// No events means that the contract skipped the batch, because an earlier copy had already landed.
	if len(slices.Concat(result.Details.Events.ContractEventsXDR...)) > 0 {
		done.ChainTx = result.Hash
	}
	return o.db.Write(ctx, func(tx *store.Tx) error {
		return tx.Later().Model(&Record{}).Where("number > 0 AND number BETWEEN ? AND ?", batch[0].Number, batch[len(batch)-1].Number).
			Updates(done).Error
	})
}

// nextBatch gives the records that follow the chain's last one. It resends those already numbered before it numbers new
// ones. Its caller holds the outbox's lock, so no one else gives out numbers.
func (o *Outbox) nextBatch(ctx context.Context, lastOnChain int64) (batch []Record, err error) {
	err = o.db.Write(ctx, func(tx *store.Tx) error {
		err := tx.Later().Model(&Record{}).Where("NOT recorded AND number BETWEEN 1 AND ?", lastOnChain).Update("recorded", true).Error
		if err != nil {
			return err
		}
		if err := tx.Where("number > 0 AND number > ?", lastOnChain).Order("number").Limit(registry.MaxBatch).Find(&batch).Error; err != nil || len(batch) > 0 {
			return err
		}
		if err := tx.Where("NOT recorded").Order("created").Limit(registry.MaxBatch).Find(&batch).Error; err != nil {
			return err
		}
		for i := range batch {
			batch[i].Number = lastOnChain + int64(i) + 1
			if err := tx.Later().Model(&batch[i]).Update("number", batch[i].Number).Error; err != nil {
				return err
			}
		}
		return nil
	})
	return batch, err
}
