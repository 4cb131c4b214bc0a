package hire

import (
	"cmp"
	"encoding/hex"
	"fmt"
	"slices"

	"gorm.io/gorm"

	"souk/internal/chain/registry"
	"souk/internal/platform/store"
)

// Record is a job's result for the registry. It stays stored after it has been sent.
type Record struct {
	JobHash string           `gorm:"primaryKey"`
	Outcome registry.Outcome `gorm:"primaryKey"`
	Agent   string
	Tx      string
	// Number is fixed before the record is first sent. The contract skips numbers that it has seen.
	Number int64
	// Batch is fixed with it. It is 0 for a single record, and else the first number of a transaction of summaries.
	// A batch's records of one agent make one summary.
	Batch    int64
	Recorded bool
	// ChainTx is the transaction that recorded it. It is "" if a crash kept us from seeing which.
	ChainTx string
	Created store.Millis
}

// ForRegistry gives records as the registry takes them.
func ForRegistry(stored []Record) ([]registry.Record, error) {
	records := make([]registry.Record, len(stored))
	for i, record := range stored {
		job, err := hex.DecodeString(record.JobHash)
		if err != nil || len(job) != len(records[i].Job) {
			return nil, fmt.Errorf("%w: record %d has no job hash", registry.ErrInvalidRecord, record.Number)
		}
		records[i] = registry.Record{Number: record.Number, Agent: record.Agent, Job: [32]byte(job), Outcome: record.Outcome, Tx: record.Tx}
	}
	return records, nil
}

// TreeOf summarizes one agent's records, which are in the order of their numbers.
func TreeOf(stored []Record) (registry.Tree, error) {
	records, err := ForRegistry(stored)
	if err != nil {
		return registry.Tree{}, err
	}
	return registry.Summarize(records)
}

// SummarizedRecords reads the records of some jobs that have a place in a summary. It may not be on the chain yet.
func SummarizedRecords(db *gorm.DB, jobHashes []string) (records []Record, err error) {
	const perRead = 500
	for some := range slices.Chunk(jobHashes, perRead) {
		var found []Record
		if err := db.Find(&found, "job_hash IN ?", some).Error; err != nil {
			return nil, err
		}
		records = append(records, slices.DeleteFunc(found, func(r Record) bool { return r.Batch == 0 })...)
	}
	slices.SortFunc(records, byNumber)
	return records, nil
}

// SummaryOf makes again the summary that a record is in.
func SummaryOf(db *gorm.DB, record Record) (registry.Tree, error) {
	var records []Record
	if err := db.Find(&records, "batch > 0 AND batch = ? AND agent = ?", record.Batch, record.Agent).Error; err != nil {
		return registry.Tree{}, err
	}
	slices.SortFunc(records, byNumber)
	return TreeOf(records)
}

func byNumber(a, b Record) int { return cmp.Compare(a.Number, b.Number) }

// byAgent groups records, and keeps their order. The agents are in the order of their first records.
func byAgent(records []Record) (groups [][]Record) {
	places := map[string]int{}
	for _, record := range records {
		place, known := places[record.Agent]
		if !known {
			place, groups = len(groups), append(groups, nil)
			places[record.Agent] = place
		}
		groups[place] = append(groups[place], record)
	}
	return groups
}

// Unrecorded counts the results that the registry does not have yet.
func Unrecorded(db *gorm.DB) (count int64, err error) {
	err = db.Model(&Record{}).Where("NOT recorded").Count(&count).Error
	return count, err
}

// EachRecord visits every record, for an audit.
func EachRecord(db *gorm.DB, visit func(Record) error) error {
	return store.Each(db.Raw("SELECT number, batch, agent, job_hash, outcome, tx, chain_tx, recorded FROM records"), visit)
}
