package hire

import (
	"fmt"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"souk/internal/chain/custody"
	"souk/internal/model/session"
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

	// An agent that gives no output for a job may be ranked last for so long, doubling with each such job in a row.
	firstMissDelay   = 10 * time.Minute
	maxMissDoublings = 7
)

// standing is this node's own record of an agent that has failed.
type standing struct {
	Agent        string `gorm:"primaryKey"`
	Owner        string
	Failures     int
	Losses       int
	BenchedUntil store.Millis
	Reason       string
	// Misses counts the jobs in a row for which it gave no output, whoever was to blame: a listing can stage what looks
	// like our trouble, such as a host name that does not resolve.
	Misses    int
	LastUntil store.Millis // Until when its misses may rank it last.
}

// updateStanding counts a closed purchase for or against its agent, and benches the agent if need be.
func updateStanding(tx *store.Tx, purchase buyer.Purchase, owner string, recording bool) error {
	if purchase.Verdict == buyer.Delivered {
		return tx.Later().Exec("UPDATE standings SET failures = 0, misses = 0 WHERE agent = ? AND failures + misses > 0", purchase.Agent).Error
	}
	// The upsert locks the row, and makes one to lock at an agent's first failure.
	current := standing{Agent: purchase.Agent}
	if err := tx.Later().Clauses(clause.OnConflict{Columns: []clause.Column{{Name: "agent"}}, DoUpdates: clause.AssignmentColumns([]string{"agent"})}).
		Create(&current).Error; err != nil {
		return err
	}
	if err := tx.Limit(1).Find(&current).Error; err != nil {
		return err
	}
	current.Owner = owner
	// Trials keep their own count, and a caller must not push a worker back by pinning it to jobs that it cannot do.
	if purchase.Proof != "" && purchase.Proof != session.Pinned {
		current.LastUntil = store.Now().Add(firstMissDelay << min(current.Misses, maxMissDoublings))
		current.Misses++
	}
	failed := purchase.Verdict == buyer.Failed
	if failed {
		current.Failures++
	}
	switch {
	case failed && purchase.Escrow != nil && purchase.Escrow.State == string(custody.Expired):
		current.bench(firstLossBench, "it let a job under escrow run out of time")
	case !failed && (purchase.State != x402.Settled || !purchase.Spent()):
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
	return tx.Later().Model(&current).Select("*").Updates(&current).Error
}

func (s *standing) bench(length time.Duration, reason string) {
	if until := store.Now().Add(length); until > s.BenchedUntil {
		s.BenchedUntil, s.Reason = until, reason
	}
}

// standings is what counts against agents now.
type standings struct {
	// benched gives the reason for each agent that is.
	benched map[string]string
	// misses gives standing.Misses for each agent whose LastUntil has not passed.
	misses map[string]int
	// lostTo holds the owners that have an agent on the bench and have taken a payment for nothing with it.
	lostTo map[string]bool
}

func readStandings(db *gorm.DB) (standings, error) {
	var rows []standing
	now := store.Now()
	err := db.Where("benched_until > ? OR last_until > ?", now, now).Find(&rows).Error
	s := standings{benched: map[string]string{}, misses: map[string]int{}, lostTo: map[string]bool{}}
	for _, row := range rows {
		if row.LastUntil > now {
			s.misses[row.Agent] = row.Misses
		}
		if row.BenchedUntil > now {
			s.benched[row.Agent] = fmt.Sprintf("benched until %s: %s", row.BenchedUntil.Time().Format("2006-01-02 15:04 MST"), row.Reason)
			s.lostTo[row.Owner] = s.lostTo[row.Owner] || row.Losses > 0
		}
	}
	return s, err
}
