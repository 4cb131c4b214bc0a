package hire

import (
	"fmt"
	"time"

	"gorm.io/gorm"

	"souk/internal/payment/buyer"
	"souk/internal/platform/store"
	"souk/x402"
)

const (
	// An agent that takes a payment for nothing sits out for an hour, and twice as long each time after.
	firstLossBench = time.Hour
	maxDoublings   = 10

	// A node that cannot record failures on the chain benches an agent after so many in a row.
	failuresToBench = 3
	shortBench      = 10 * time.Minute
)

// standing is what this node has seen of an agent that let it down.
type standing struct {
	Agent        string `gorm:"primaryKey"`
	Failures     int
	Losses       int
	BenchedUntil store.Millis
	Reason       string
}

// updateStanding takes a closed purchase.
func updateStanding(tx *store.Tx, purchase buyer.Purchase, recording bool) error {
	if purchase.Verdict == buyer.Delivered {
		return tx.Model(&standing{}).Where("agent = ? AND failures > 0", purchase.Agent).Update("failures", 0).Error
	}
	failed := purchase.Verdict == buyer.Failed
	if !failed && purchase.State != x402.Settled {
		return nil
	}
	current := standing{Agent: purchase.Agent}
	if err := tx.Limit(1).Find(&current).Error; err != nil {
		return err
	}
	if failed {
		current.Failures++
	}
	switch {
	case !failed:
		// It is not marked, but it may have staged what looked like our trouble, and must not do so on every job.
		current.bench(shortBench, "it was paid, and its output could not be collected")
	case purchase.Spent() && current.Losses > 0 && current.BenchedUntil > store.Now():
		// Jobs that were in flight together are one offence.
	case purchase.Spent():
		current.bench(firstLossBench<<min(current.Losses, maxDoublings), "it took a payment and gave no valid output")
		current.Losses++
	case !recording && current.Failures >= failuresToBench:
		current.bench(shortBench, fmt.Sprintf("it failed %d jobs in a row", current.Failures))
	}
	return tx.Save(&current).Error
}

func (s *standing) bench(length time.Duration, reason string) {
	if until := store.Now().Add(length); until > s.BenchedUntil {
		s.BenchedUntil, s.Reason = until, reason
	}
}

// benched maps each agent that sits out now to the reason.
func benched(db *gorm.DB) (map[string]string, error) {
	var rows []standing
	if err := db.Where("benched_until > ?", store.Now()).Find(&rows).Error; err != nil {
		return nil, err
	}
	reasons := make(map[string]string, len(rows))
	for _, row := range rows {
		reasons[row.Agent] = fmt.Sprintf("benched until %s: %s", row.BenchedUntil.Time().Format("2006-01-02 15:04 MST"), row.Reason)
	}
	return reasons, nil
}
