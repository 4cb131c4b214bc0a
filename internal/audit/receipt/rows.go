package receipt

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"gorm.io/gorm"

	"souk/internal/market/hire"
	"souk/internal/model/session"
	"souk/internal/model/wire"
	"souk/internal/payment/buyer"
)

// rowsPerRead is how many rows' records are read at a time.
const rowsPerRead = 500

// Rows is a step that had a job for each row of a table.
type Rows struct {
	Total int `json:"total" doc:"The rows that were asked for and are not empty"`
	// Decisions holds each ranking once. Rows that are bought together mostly share one.
	Decisions []Decision `json:"decisions"`
	Jobs      []RowJob   `json:"jobs" doc:"The rows for which anyone was considered, in order"`
}

// RowJob is a Job whose decisions are among its step's.
type RowJob struct {
	Row      int          `json:"row" doc:"From 1"`
	Input    *Digest      `json:"input,omitempty"`
	Units    int64        `json:"units"`
	Attempts []RowAttempt `json:"attempts"`
	Dispute  *Dispute     `json:"dispute,omitempty"`
}

// RowAttempt is an Attempt that names its decision by its place, from 0.
type RowAttempt struct {
	Decision int   `json:"decision"`
	Hire     *Hire `json:"hire,omitempty"`
}

func (s Step) rowJobs() []RowJob {
	if s.Rows == nil {
		return nil
	}
	return s.Rows.Jobs
}

// job spells a row's job out. A decision that is not there becomes an empty one, which no check passes.
func (s Step) job(row RowJob) Job {
	job := Job{Capability: s.Capability, Input: row.Input, Units: row.Units}
	for _, a := range row.Attempts {
		attempt := Attempt{Hire: a.Hire}
		if a.Decision >= 0 && a.Decision < len(s.Rows.Decisions) {
			attempt.Decision = s.Rows.Decisions[a.Decision]
		}
		job.Attempts = append(job.Attempts, attempt)
	}
	return job
}

func (s Step) placeOf(row RowJob) string {
	return fmt.Sprintf("step %s, row %d", s.ID, row.Row)
}

func readRows(db *gorm.DB, sessionID string, from session.Step, disputes map[string]wire.Dispute) (*Rows, error) {
	keys, err := hire.JobsOf(db, sessionID)
	if err != nil {
		return nil, err
	}
	var numbers []int
	for _, key := range keys {
		if stepID, number, ok := session.ParseRowID(strings.TrimPrefix(key, sessionID+"/")); ok && stepID == from.ID {
			numbers = append(numbers, number)
		}
	}
	slices.Sort(numbers)
	rows := &Rows{Total: from.Rows.Total, Decisions: []Decision{}, Jobs: []RowJob{}}
	for some := range slices.Chunk(numbers, rowsPerRead) {
		keys := make([]string, len(some))
		for i, number := range some {
			keys[i] = sessionID + "/" + session.RowID(from.ID, number)
		}
		decisions, err := hire.DecisionsOfJobs(db, keys)
		if err != nil {
			return nil, err
		}
		purchases, err := buyer.OfJobs(db, keys)
		if err != nil {
			return nil, err
		}
		for i, key := range keys {
			job, err := jobOf(db, decisions[key], purchases[key], 0)
			if err != nil {
				return nil, fmt.Errorf("row %d: %w", some[i], err)
			}
			rows.add(some[i], job, disputeOf(disputes, session.RowID(from.ID, some[i])))
		}
	}
	return rows, nil
}

func (r *Rows) add(number int, job Job, dispute *Dispute) {
	const lookBack = 8 // Rows are bought nearly in order.
	row := RowJob{Row: number, Input: job.Input, Units: job.Units, Dispute: dispute}
	for _, attempt := range job.Attempts {
		from := max(len(r.Decisions)-lookBack, 0)
		at := slices.IndexFunc(r.Decisions[from:], func(d Decision) bool { return reflect.DeepEqual(d, attempt.Decision) })
		if at < 0 {
			at, r.Decisions = len(r.Decisions)-from, append(r.Decisions, attempt.Decision)
		}
		row.Attempts = append(row.Attempts, RowAttempt{Decision: from + at, Hire: attempt.Hire})
	}
	r.Jobs = append(r.Jobs, row)
}

// checkRows holds each row to the rules for a job, and gives the rows that were done. Those of earlier steps are by step.
func (f *faults) checkRows(step Step, earlier map[string]map[int]bool) map[int]bool {
	done, last := map[int]bool{}, 0
	for _, row := range step.Rows.Jobs {
		if row.Row <= last {
			f.add("%s: it is out of order, or there are two of that number", step.placeOf(row))
		}
		if slices.ContainsFunc(step.Needs, func(need string) bool { return !earlier[need][row.Row] }) {
			f.add("%s: it was hired for without the steps that it needs", step.placeOf(row))
		}
		if last = row.Row; f.checkJob(step.placeOf(row), step.job(row)) {
			done[row.Row] = true
		}
	}
	// A step that could not go on has failed, whatever it had done.
	isWhole := len(done) == step.Rows.Total
	if len(step.Attempts) > 0 || len(step.Rows.Jobs) > step.Rows.Total || step.Status == session.StepDone && !isWhole ||
		step.Status == session.StepPartial && (isWhole || len(done) == 0) {
		f.add("step %s: its status, %s, does not follow from the %d of its %d rows that were done", step.ID, step.Status, len(done), step.Rows.Total)
	}
	return done
}
