package manager

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	"gorm.io/gorm"

	"souk/internal/market/hire"
	"souk/internal/model/session"
	"souk/internal/payment/budget"
	"souk/internal/payment/buyer"
	"souk/internal/platform/plaintext"
	"souk/internal/platform/store"
	"souk/manager/internal/plan"
)

const (
	// rowsAtOnce bounds a step's jobs in flight with the node's own workers. Another's worker gets rowsAtOnceRemote, since
	// a row that it turns away for being busy has failed.
	rowsAtOnce, rowsAtOnceRemote = 32, 8
	// nodeRows bounds the rows in flight of all tables, so that they leave room for other queries.
	nodeRows = 48
	// maxFailuresInARow stops a step whose workers are down, before it has used up every row.
	maxFailuresInARow = 50
	// Results are stored together, every saveEvery. One that a crash loses is found again among the purchases.
	saveEvery = 500 * time.Millisecond
	// reportEvery is the longest that a step goes without an event, if it is gaining less than a percent.
	reportEvery   = 10 * time.Second
	maxNewColumns = 50
)

// rowRun is one run of a step that has a job for each row.
type rowRun struct {
	*Manager
	row    stepRow
	step   plan.Step
	choice session.Choice
	// isOwn says that the latest row went to one of the node's own workers.
	isOwn atomic.Bool

	mu sync.Mutex
	// ended holds the rows that are not yet stored, and stop the reason for starting no more.
	ended    []rowJob
	stop     string
	failures int

	// Only save uses these.
	counts, reported session.Rows
	reportedAt       time.Time
}

// runRows buys each row's job that has no result yet. Each is a hire with a key of its own, so a second run pays for none again.
func (m *Manager) runRows(ctx context.Context, row stepRow, step plan.Step) error {
	if row.Status != session.StepPlanned && row.Status != session.StepRunning {
		return nil
	}
	query := sessionRow{ID: row.SessionID}
	counts, err := countRows(m.cfg.DB.Read(ctx), row.SessionID, row.ID)
	if err := cmp.Or(err, m.cfg.DB.Read(ctx).Select("choice").Take(&query).Error); err != nil {
		return err
	}
	row.Status = session.StepRunning
	if err := m.saveStep(ctx, row); err != nil {
		return err
	}
	r := &rowRun{Manager: m, row: row, step: step, choice: query.Choice, counts: *counts}
	bought := make(chan error, 1)
	go func() { bought <- m.recovering(func() error { return r.buyAll(ctx) }) }()
	ticker := time.NewTicker(saveEvery)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			if saveErr := r.save(ctx, false); saveErr != nil {
				r.halt("its results could not be stored")
				return errors.Join(saveErr, <-bought)
			}
		case err := <-bought:
			if err := cmp.Or(err, r.save(ctx, true)); err != nil {
				return err
			}
			return m.saveStep(ctx, r.outcome())
		}
	}
}

func (r *rowRun) outcome() stepRow {
	row, counts := r.row, r.counts
	switch row.Status = session.StepPartial; counts.Done {
	case counts.Total:
		row.Status = session.StepDone
	case 0:
		row.Status = session.StepFailed
	}
	if counts.Left() > 0 {
		row.Error = cmp.Or(r.stop, "an earlier step has not done those rows")
	} else if counts.Failed > 0 {
		row.Error = fmt.Sprintf("%d of %s failed", counts.Failed, plaintext.Count(counts.Total, "row"))
	}
	return row
}

// buyAll returns once no job is in flight. After a stop it still collects the rows that an earlier run has paid for.
func (r *rowRun) buyAll(ctx context.Context) error {
	var group errgroup.Group
	var inFlight int
	finished := make(chan struct{}, rowsAtOnce)
	start := func(job rowJob) {
		for ; inFlight >= r.width(); inFlight-- {
			<-finished
		}
		inFlight++
		group.Go(func() error {
			defer func() { finished <- struct{}{} }()
			err := r.recovering(func() error { return r.buy(ctx, job) })
			if err != nil {
				r.halt(err.Error())
			}
			return err
		})
	}
	for after := 0; ; {
		var jobs []rowJob
		db := r.cfg.DB.Read(ctx)
		err := db.Order("number").Limit(batchRows).
			Find(&jobs, "session_id = ? AND step_id = ? AND status = ? AND number > ?", r.row.SessionID, r.row.ID, session.StepPlanned, after).Error
		if err != nil || len(jobs) == 0 {
			return errors.Join(group.Wait(), err)
		}
		keys := make([]string, len(jobs))
		for i, job := range jobs {
			keys[i], after = job.key(), job.Number
		}
		begun, err := buyer.BriefsOf(db, keys)
		if err != nil {
			return errors.Join(group.Wait(), err)
		}
		for _, job := range jobs {
			if r.stopped() == "" || len(begun[job.key()]) > 0 {
				start(job)
			}
		}
	}
}

func (r *rowRun) width() int {
	if r.isOwn.Load() {
		return rowsAtOnce
	}
	return rowsAtOnceRemote
}

func (r *rowRun) halt(reason string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.stop = cmp.Or(r.stop, reason)
}

func (r *rowRun) stopped() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.stop
}

// buy ends one row's job, unless what stands in its way is no fault of the row's: then the row stays planned, and the step stops.
func (r *rowRun) buy(ctx context.Context, job rowJob) error {
	if err := r.rowSlots.Acquire(ctx, 1); err != nil {
		return err
	}
	defer r.rowSlots.Release(1)
	input, err := r.inputOf(ctx, &job)
	if input == nil || err != nil {
		if err = cmp.Or(err, ctx.Err()); err == nil && job.Status != session.StepPlanned {
			r.end(job, false)
		}
		return err
	}
	var wasStopped atomic.Bool
	limits := r.limits(job.SessionID, job.StepID, time.Now().Add(signingWindow))
	result, err := r.cfg.Hirer.Hire(ctx, hire.Job{
		Key: job.key(), SessionID: job.SessionID, StepID: session.RowID(job.StepID, job.Number), Wallet: r.cfg.Wallet,
		Capability: r.step.Capability, Input: input, Terms: termsOf(r.choice, r.step), Barred: barredFor(r.step),
		Limits: func(db *gorm.DB) ([]budget.Limit, error) {
			all, err := limits(db)
			if stop, ok := errors.AsType[*hire.Stop](err); ok {
				wasStopped.Store(true)
				r.halt(stop.Reason)
			}
			return all, err
		},
	})
	switch {
	case err != nil:
		return err
	case result.Output != nil:
		r.isOwn.Store(result.Purchases[len(result.Purchases)-1].Proof == session.Own)
		job.Status, job.Cells = session.StepDone, plan.CellsOf(r.step.Capability, result.Output, job.Amount)
	case wasStopped.Load() || len(result.Purchases) == 0:
		r.halt(result.Failure)
		return nil
	default:
		last := result.Purchases[len(result.Purchases)-1]
		job.Status, job.Error = session.StepFailed, cmp.Or(last.Reason, result.Failure)
	}
	r.end(job, result.Output == nil && result.Purchases[len(result.Purchases)-1].Status() != session.HireDeclined)
	return nil
}

// inputOf fills in a row's references. With no input, it has set the row's status if that is final.
func (r *rowRun) inputOf(ctx context.Context, job *rowJob) (json.RawMessage, error) {
	needed := map[string]result{}
	for _, need := range r.step.Needs {
		earlier, id := rowJob{SessionID: job.SessionID, StepID: need, Number: job.Number}, session.RowID(need, job.Number)
		if err := r.cfg.DB.Read(ctx).Select("status").Take(&earlier).Error; err != nil || earlier.Status == session.StepPlanned {
			return nil, err
		}
		if earlier.Status != session.StepDone {
			job.Status, job.Error = session.StepFailed, fmt.Sprintf("it needs step %s, which was not done", need)
			return nil, nil
		}
		found, err := r.results(ctx, job.SessionID, []string{id})
		if err != nil {
			return nil, err
		}
		if paid, ok := found[id]; ok {
			needed[need] = paid
		}
	}
	step := r.step
	step.Input = job.Input
	input, err := r.resolve(ctx, job.SessionID, step, "", needed)
	if err == nil {
		if len(step.FileFields) == 0 { // It is kept for a dispute, which could not check a file.
			job.Input = input
		}
		return input, nil
	}
	// A page may have gone since an earlier run paid for this row. Its purchase then has what was sent.
	begun, readErr := buyer.OfJob(r.cfg.DB.Read(ctx), job.key())
	if readErr != nil || slices.ContainsFunc(begun, buyer.Purchase.Covers) {
		return job.Input, readErr
	}
	job.Status, job.Error = session.StepFailed, plaintext.Line(err.Error(), maxCauseLength)
	return nil, nil
}

func (r *rowRun) end(job rowJob, isWorkersFault bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.ended = append(r.ended, job)
	if job.Status == session.StepDone {
		r.failures = 0
	} else if isWorkersFault {
		r.failures++
	}
	if r.failures >= maxFailuresInARow {
		r.stop = cmp.Or(r.stop, fmt.Sprintf("%d rows failed one after another", maxFailuresInARow))
	}
}

// save stores the rows that have ended, and tells followers once the step has gained a percent.
func (r *rowRun) save(ctx context.Context, isLast bool) error {
	r.mu.Lock()
	ended := r.ended
	r.ended = nil
	r.mu.Unlock()
	if len(ended) == 0 && (!isLast || r.counts == r.reported) {
		return nil
	}
	for _, job := range ended {
		if job.Status == session.StepDone {
			r.counts.Done++
		} else {
			r.counts.Failed++
		}
		for _, cell := range job.Cells {
			if len(r.row.NewColumns) < maxNewColumns && !slices.Contains(r.row.NewColumns, cell.Column) {
				r.row.NewColumns = append(r.row.NewColumns, cell.Column)
			}
		}
	}
	isNews := isLast || 100*(r.reported.Left()-r.counts.Left()) >= r.counts.Total || time.Since(r.reportedAt) >= reportEvery
	if isNews {
		r.reported, r.reportedAt = r.counts, time.Now()
	}
	return r.cfg.DB.Write(ctx, func(tx *store.Tx) error {
		for _, job := range ended {
			err := tx.Exec("UPDATE step_rows SET status = ?, input = ?, cells = ?, error = ? WHERE session_id = ? AND step_id = ? AND number = ?",
				job.Status, job.Input, string(plaintext.MustJSON(job.Cells)), job.Error, job.SessionID, job.StepID, job.Number).Error
			if err != nil {
				return err
			}
		}
		if err := tx.Select("new_columns").Updates(&r.row).Error; err != nil || !isNews {
			return err
		}
		return r.cfg.Journal.Append(tx, r.row.SessionID, session.Event{Type: session.EventRows, StepID: r.row.ID, Rows: &r.reported})
	})
}
