package hire

import (
	"context"
	"errors"
	"slices"

	"gorm.io/gorm/clause"

	"souk/internal/chain/registry"
	"souk/internal/chain/stellarrpc"
	"souk/internal/platform/store"
)

const (
	// maxSummarized bounds the records of one transaction, and so the work of proving one of them.
	maxSummarized = 10_000
	// numberedAtOnce is how many records one statement numbers.
	numberedAtOnce = 50
)

// sendBatch sends one transaction, and says whether that left records behind. Its caller holds the outbox's lock, so no
// one else gives out numbers.
func (o *Outbox) sendBatch(ctx context.Context) (more bool, err error) {
	last, err := o.contract.LastRecord(ctx, o.recorder.Address())
	if err != nil {
		return false, err
	}
	batch, err := o.unfinishedBatch(ctx, last)
	if more = true; err == nil && len(batch) == 0 {
		batch, more, err = o.newBatch(ctx, last)
	}
	if err != nil || len(batch) == 0 {
		return false, err
	}
	result, err := o.send(ctx, batch)
	if err != nil {
		return false, err
	}
	done := Record{Recorded: true}
	// No events means that the contract skipped the batch, because an earlier copy had already landed.
	if len(slices.Concat(result.Details.Events.ContractEventsXDR...)) > 0 {
		done.ChainTx = result.Hash
	}
	return more, o.db.Write(ctx, func(tx *store.Tx) error {
		return tx.Later().Model(&Record{}).Where("number > 0 AND number BETWEEN ? AND ?", batch[0].Number, batch[len(batch)-1].Number).
			Updates(done).Error
	})
}

func (o *Outbox) send(ctx context.Context, batch []Record) (stellarrpc.Result, error) {
	if batch[0].Batch == 0 {
		records, err := ForRegistry(batch)
		if err != nil {
			return stellarrpc.Result{}, err
		}
		return o.contract.Record(ctx, o.recorder, records)
	}
	var summaries []registry.Summary
	for _, records := range byAgent(batch) {
		tree, err := TreeOf(records)
		if err != nil {
			return stellarrpc.Result{}, err
		}
		summaries = append(summaries, tree.Summary)
	}
	return o.contract.RecordSummaries(ctx, o.recorder, summaries)
}

// unfinishedBatch gives the records that are numbered after the chain's last one. They keep the form in which they were
// first sent, since that copy may still land, and proofs depend on it.
func (o *Outbox) unfinishedBatch(ctx context.Context, last int64) (batch []Record, err error) {
	err = o.db.Write(ctx, func(tx *store.Tx) error {
		err := tx.Later().Model(&Record{}).Where("NOT recorded AND number BETWEEN 1 AND ?", last).Update("recorded", true).Error
		if err != nil {
			return err
		}
		if err := tx.Where("number > 0 AND number > ?", last).Order("number").Limit(maxSummarized).Find(&batch).Error; err != nil || len(batch) == 0 {
			return err
		}
		if end := slices.IndexFunc(batch, func(r Record) bool { return r.Batch != batch[0].Batch }); end > 0 {
			batch = batch[:end]
		}
		switch first := batch[0].Batch; {
		case first == 0:
			batch = batch[:min(len(batch), registry.MaxBatch)]
		case first <= last: // Another copy of the books has used some of its numbers, so no copy of this batch can land.
			for i := range batch {
				batch[i].Batch = batch[0].Number
			}
			return tx.Later().Model(&Record{}).Where("batch > 0 AND batch = ? AND number > ?", first, last).Update("batch", batch[0].Number).Error
		}
		return nil
	})
	return batch, err
}

// newBatch numbers the oldest records. Those that fit one transaction go singly, because their events then name each job
// and its payment for anyone to check.
func (o *Outbox) newBatch(ctx context.Context, last int64) (batch []Record, more bool, err error) {
	var waiting []Record
	if err := o.db.Read(ctx).Where("NOT recorded").Order("created").Limit(maxSummarized).Find(&waiting).Error; err != nil {
		return nil, false, err
	}
	var first int64
	if batch = waiting[:min(len(waiting), registry.MaxBatch)]; len(batch) < len(waiting) {
		if takes, err := o.takesSummaries(ctx); err != nil {
			return nil, false, err
		} else if takes {
			batch, first = fitSummaries(waiting), last+1
		}
	}
	if len(batch) == 0 {
		return nil, false, nil
	}
	for i := range batch {
		batch[i].Number, batch[i].Batch = last+int64(i)+1, first
	}
	// Every row exists. An upsert is the one statement that gives many rows their own values on both databases.
	numbering := clause.OnConflict{
		Columns:   []clause.Column{{Name: "job_hash"}, {Name: "outcome"}},
		DoUpdates: clause.AssignmentColumns([]string{"number", "batch"}),
	}
	err = o.db.Write(ctx, func(tx *store.Tx) error {
		for some := range slices.Chunk(batch, numberedAtOnce) {
			if err := tx.Later().Clauses(numbering).Create(&some).Error; err != nil {
				return err
			}
		}
		return nil
	})
	return batch, len(batch) < len(waiting) || len(waiting) == maxSummarized, err
}

// fitSummaries takes as many records as one transaction holds, agent by agent, from the one that has waited longest.
func fitSummaries(waiting []Record) (batch []Record) {
	groups, runs := byAgent(waiting), 0
	for _, records := range groups[:min(len(groups), registry.MaxBatch)] {
		runs++ // A summary opens with a run of successes, which may be empty.
		inSuccesses := true
		for _, record := range records {
			if success := record.Outcome == registry.Success; success != inSuccesses {
				inSuccesses, runs = success, runs+1
			}
			if runs > registry.MaxRuns {
				return batch
			}
			batch = append(batch, record)
		}
	}
	return batch
}

// takesSummaries asks until the answer is yes, so an upgrade of the registry needs no restart.
func (o *Outbox) takesSummaries(ctx context.Context) (bool, error) {
	if o.upToDate.Load() {
		return true, nil
	}
	switch _, err := o.contract.PaymentContracts(ctx); {
	case errors.Is(err, registry.ErrOutdated):
		o.warnOutdated.Do(func() {
			o.log.Warn("the registry takes only 10 results in a ledger, so reputations may lag; its admin can run souk deploy --upgrade")
		})
		return false, nil
	case err != nil && !errors.Is(err, registry.ErrNoPaymentContracts):
		return false, err
	}
	o.upToDate.Store(true)
	return true, nil
}
