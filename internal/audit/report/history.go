package report

import (
	"cmp"
	"context"
	"encoding/hex"
	"fmt"
	"slices"

	"gorm.io/gorm"

	"souk/internal/chain/registry"
	"souk/internal/market/hire"
	"souk/internal/platform/store"
)

// Change is one write to an agent's row in the registry.
type Change struct {
	EventID    string `gorm:"primaryKey"`
	Agent      string
	Capability string
	Kind       registry.ChangeKind
	// Outcome and JobHash are set if it records a job. JobHash is then that payment's id.
	Outcome registry.Outcome
	JobHash string
	// Done and Failed count a summary's jobs. FirstRecord is the number of its first, if it is this node's.
	Done, Failed int64
	FirstRecord  int64
	Reputation   int64
	PriceMicro   int64
	Ledger       uint32
	Tx           string
	At           store.Millis
}

// TableName implements gorm's Tabler.
func (Change) TableName() string { return "agent_changes" }

// Tally words what a summary counted.
func (c Change) Tally() string {
	return fmt.Sprintf("%d done, %d failed", c.Done, c.Failed)
}

func changeOf(event registry.Change, recorder string) Change {
	change := Change{
		EventID: event.EventID, Agent: event.Agent.ID, Capability: event.Agent.Capability, Kind: event.Kind,
		Reputation: event.Agent.Reputation, PriceMicro: event.Agent.PriceMicro,
		Ledger: event.Ledger, Tx: event.Tx, At: store.Millis(event.At.UnixMilli()),
	}
	if event.Record != nil {
		change.Outcome, change.JobHash = event.Record.Outcome, hex.EncodeToString(event.Record.Job[:])
	}
	if event.Summary != nil {
		if change.Done, change.Failed = event.Summary.Counts(); event.Recorder == recorder {
			change.FirstRecord = event.Summary.First
		}
	}
	return change
}

// AgentHistory lists an agent's changes, newest first, from before an event if one is named.
func (r Reader) AgentHistory(ctx context.Context, agent, before string, limit int) ([]Change, error) {
	query := r.DB.Read(ctx).Where("agent = ?", agent)
	if before != "" {
		query = query.Where("event_id < ?", before)
	}
	return newest(query, limit)
}

// BucketHistory lists the changes to a capability's agents, newest first.
func (r Reader) BucketHistory(ctx context.Context, capability string, limit int) ([]Change, error) {
	return newest(r.DB.Read(ctx).Where("capability = ?", capability), limit)
}

// Records lists what the registry was told of a payment, newest first.
func (r Reader) Records(ctx context.Context, paymentID string) ([]Change, error) {
	const most = 10 // An honest recorder gives a result, and at most one dispute.
	db := r.DB.Read(ctx)
	singles, err := newest(db.Where("job_hash = ?", paymentID), most)
	if err != nil {
		return nil, err
	}
	records, err := hire.SummarizedRecords(db, []string{paymentID})
	if err != nil {
		return nil, err
	}
	summaries, err := summariesOf(db, records)
	changes := append(singles, summaries...)
	slices.SortStableFunc(changes, func(a, b Change) int { return cmp.Compare(b.EventID, a.EventID) })
	return changes, err
}

// summariesOf finds the changes that counted some of this node's records, the last record first. It gives each change
// its record's job and outcome.
func summariesOf(db *gorm.DB, records []hire.Record) (changes []Change, err error) {
	for _, record := range slices.Backward(records) {
		var found []Change
		err := db.Where("first_record > 0 AND first_record BETWEEN ? AND ?", record.Batch, record.Number).
			Order("first_record DESC").Limit(1).Find(&found).Error
		if err != nil {
			return nil, err
		}
		if len(found) > 0 && found[0].Agent == record.Agent {
			found[0].Outcome, found[0].JobHash = record.Outcome, record.JobHash
			changes = append(changes, found[0])
		}
	}
	return changes, nil
}

// faultedJobs gives those of some jobs that the registry has counted against their sellers.
func faultedJobs(db *gorm.DB, jobHashes []string) (faulted []string, err error) {
	if err := db.Model(&Change{}).Where("job_hash IN ? AND outcome <> ?", jobHashes, registry.Success).Pluck("job_hash", &faulted).Error; err != nil {
		return nil, err
	}
	records, err := hire.SummarizedRecords(db, jobHashes)
	if err != nil {
		return nil, err
	}
	summaries, err := summariesOf(db, slices.DeleteFunc(records, func(r hire.Record) bool { return r.Outcome == registry.Success }))
	for _, change := range summaries {
		faulted = append(faulted, change.JobHash)
	}
	return faulted, err
}

func newest(query *gorm.DB, limit int) ([]Change, error) {
	var changes []Change
	err := query.Order("event_id DESC").Limit(limit).Find(&changes).Error
	return changes, err
}
