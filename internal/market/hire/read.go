package hire

import (
	"gorm.io/gorm"

	"souk/internal/payment/buyer"
	"souk/internal/platform/store"
)

// Attempt is a decision and the brief of its purchase, which is zero if none was stored.
type Attempt struct {
	Decision
	Purchase buyer.Purchase
}

// LatestAttempts reads a bucket's last decisions, the newest first. A trial has none.
func LatestAttempts(db *gorm.DB, capability string, limit int) ([]Attempt, error) {
	return findAttempts(db, db.Where("capability = ?", capability).Order("created DESC, attempt DESC").Limit(limit))
}

func findAttempts(db, ofDecisions *gorm.DB) ([]Attempt, error) {
	var decisions []Decision
	if err := ofDecisions.Find(&decisions).Error; err != nil {
		return nil, err
	}
	jobs := make([]string, len(decisions))
	for i, decision := range decisions {
		jobs[i] = decision.Job
	}
	briefs, err := buyer.BriefsOf(db, jobs)
	attempts := make([]Attempt, len(decisions))
	for i, decision := range decisions {
		attempts[i].Decision = decision
		for _, purchase := range briefs[decision.Job] {
			if purchase.Attempt == decision.Attempt {
				attempts[i].Purchase = purchase
			}
		}
	}
	return attempts, err
}

// DecisionsOf reads a job's decisions in order.
func DecisionsOf(db *gorm.DB, job string) (decisions []Decision, err error) {
	err = db.Order("attempt").Find(&decisions, "job = ?", job).Error
	return decisions, err
}

// EachPrivate visits the job and attempt of each decision whose input held a document that was not shared.
func EachPrivate(db *gorm.DB, visit func(Decision) error) error {
	return store.Each(db.Raw("SELECT job, attempt FROM decisions WHERE private"), visit)
}

// JobsOf gives the key of each job of a session that has a decision.
func JobsOf(db *gorm.DB, sessionID string) (jobs []string, err error) {
	err = db.Raw("SELECT job FROM decisions WHERE session_id = ? AND attempt = 1", sessionID).Scan(&jobs).Error
	return jobs, err
}

// DecisionsOfJobs is DecisionsOf for up to a thousand jobs.
func DecisionsOfJobs(db *gorm.DB, jobs []string) (map[string][]Decision, error) {
	var decisions []Decision
	err := db.Order("job, attempt").Find(&decisions, "job IN ?", jobs).Error
	byJob := map[string][]Decision{}
	for _, decision := range decisions {
		byJob[decision.Job] = append(byJob[decision.Job], decision)
	}
	return byJob, err
}
