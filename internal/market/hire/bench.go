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
	// An agent that takes a payment and gives no output is benched (not hired) for an hour, doubling each time.
	firstLossBench = time.Hour
	maxDoublings   = 10

	// A node that cannot record failures on the chain benches an agent after so many in a row.
	failuresToBench = 3
	shortBench      = 10 * time.Minute
)

// standing is this node's own record of an agent that has failed.
type standing struct {
	Agent        string `gorm:"primaryKey"`
	Failures     int
	Losses       int
	BenchedUntil store.Millis
	Reason       string
}

// updateStanding counts a closed purchase for or against its agent, and benches the agent if need be.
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
		// The fault looked like ours, so the registry gets no failure. But the agent may have staged it, and must not
		// be able to do so on every job.
		current.bench(shortBench, "it was paid, and its output could not be collected")
	case purchase.Spent() && current.Losses > 0 && current.BenchedUntil > store.Now():
		// It is already benched for a loss: concurrent jobs count as one offence.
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

// benched maps each agent that is benched now to the reason.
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
