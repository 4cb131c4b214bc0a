package trials

import (
	"encoding/json"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"souk/internal/market/trials/exam"
	"souk/internal/market/trials/policy"
	"souk/internal/model/money"
	"souk/internal/model/wire"
	"souk/internal/platform/store"
)

type trial struct {
	Job        string `gorm:"primaryKey"`
	Request    string
	Panel      string
	Agent      string
	Capability string
	Cause      policy.Cause
	Witness    bool
	exam.Question
	// Answer is the start of the output, and Payment the id of the purchase.
	Answer, Payment string
	Verdict         policy.Verdict
	Reason          string
	Spent           money.Amount
	Tx              string
	Created         store.Millis
	Closed          store.Millis
}

func (t trial) show() wire.Trial {
	shown := wire.Trial{
		Agent: t.Agent, Capability: t.Capability, Cause: string(t.Cause), Input: json.RawMessage(t.Input),
		Verdict: string(t.Verdict), Reason: t.Reason, Price: t.Spent, Tx: t.Tx, At: t.Closed.Time(),
		Answer: t.Answer, Payment: t.Payment,
	}
	if e, _ := exam.For(t.Capability); e.Exact {
		shown.Expected = t.Expected
	}
	return shown
}

// Judged reads the trials with the given jobs, by job. It leaves out those that are still secret.
func Judged(db *gorm.DB, jobs ...string) (map[string]wire.Trial, error) {
	if len(jobs) == 0 {
		return nil, nil
	}
	var rows []trial
	err := db.Where("job IN ? AND closed > 0", jobs).Find(&rows).Error
	judged := make(map[string]wire.Trial, len(rows))
	for _, t := range rows {
		judged[t.Job] = t.show()
	}
	return judged, err
}

type trialScore struct {
	Capability string `gorm:"primaryKey"`
	Agent      string `gorm:"primaryKey"`
	policy.Score
}

type trialBucket struct {
	Capability string `gorm:"primaryKey"`
	policy.Bucket
	// LastBought is when a user last paid for a job here.
	LastBought    store.Millis
	AllowanceUsed money.Amount
	AllowanceAsOf store.Millis
}

func readBucket(db *gorm.DB, capability string) (trialBucket, error) {
	row := trialBucket{Capability: capability}
	err := db.Limit(1).Find(&row).Error
	return row, err
}

func readScores(db *gorm.DB, capability string) (map[string]policy.Score, error) {
	var rows []trialScore
	err := db.Find(&rows, "capability = ?", capability).Error
	scores := make(map[string]policy.Score, len(rows))
	for _, row := range rows {
		scores[row.Agent] = row.Score
	}
	return scores, err
}

func changeBucket(tx *store.Tx, capability string, change func(*trialBucket)) error {
	row := trialBucket{Capability: capability}
	return upsert(tx, capability, &row, func() { change(&row) })
}

func changeScore(tx *store.Tx, capability, agent string, change func(*policy.Score)) error {
	row := trialScore{Capability: capability, Agent: agent}
	return upsert(tx, capability, &row, func() { change(&row.Score) })
}

// lockBucket guards a bucket's row, and the scores of its agents.
func lockBucket(tx *store.Tx, capability string) error {
	return tx.Lock("trials/" + capability)
}

// upsert reads a bucket's row with the given key if there is one, changes it and stores it.
func upsert[Row any](tx *store.Tx, capability string, row *Row, change func()) error {
	if err := lockBucket(tx, capability); err != nil {
		return err
	}
	if err := tx.Limit(1).Find(row).Error; err != nil {
		return err
	}
	change()
	return tx.Later().Clauses(clause.OnConflict{UpdateAll: true}).Create(row).Error
}
