// Package trials checks workers with paid jobs whose answers can be verified. The Runner buys and judges the trials,
// and the Vetter tells hiring which workers they have excluded.
package trials

import (
	"strings"
	"sync"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"souk/internal/chain/registry"
	"souk/internal/market/hire"
	"souk/internal/market/trials/exam"
	"souk/internal/market/trials/policy"
	"souk/internal/model/session"
	"souk/internal/payment/buyer"
	"souk/internal/platform/store"
)

// JobPrefix starts the job key of every trial's purchase, and of no other.
const JobPrefix = "trial/"

// Vetter implements hire.Vetter. It is safe for concurrent use.
type Vetter struct {
	own func(registry.Agent) bool
	// changed tells the runner that a trial may have fallen due.
	changed chan struct{}

	mu       sync.Mutex
	arrivals map[string]arrival // By capability.
}

// arrival is when a bucket had its latest job, and how long after the one before.
type arrival struct {
	latest time.Time
	gap    time.Duration
}

// NewVetter makes a Vetter. own says whether this node runs a worker.
func NewVetter(own func(registry.Agent) bool) *Vetter {
	return &Vetter{own: own, changed: make(chan struct{}, 1), arrivals: map[string]arrival{}}
}

// Vet implements hire.Vetter. It excludes no newcomer: hiring holds back all who are unproven, and knows who is trusted.
func (v *Vetter) Vet(db *gorm.DB, capability string) (func(registry.Agent) hire.Vetting, error) {
	if !hasExam(capability) {
		return func(registry.Agent) hire.Vetting { return hire.Vetting{} }, nil
	}
	var (
		bucket trialBucket
		scores map[string]policy.Score
	)
	err := store.Together(db, store.Into(&bucket, readBucket, capability), store.Into(&scores, readScores, capability))
	return func(agent registry.Agent) hire.Vetting {
		score, tried := scores[agent.ID]
		if !tried {
			return hire.Vetting{}
		}
		entrant := &policy.Entrant{Agent: agent, Score: score, Own: v.own(agent)}
		return hire.Vetting{Passed: bucket.Standing(entrant) == policy.Good, Exclusion: bucket.Exclusion(entrant)}
	}, err
}

// NoCandidate implements hire.Vetter. A bench lasts for a number of jobs, so a job that no one could take counts too:
// otherwise a bucket in which all are benched would stay so.
func (v *Vetter) NoCandidate(tx *store.Tx, capability string) error {
	if !hasExam(capability) {
		return nil
	}
	return v.countJob(tx, trialBucket{Capability: capability, Bucket: policy.Bucket{Jobs: 1}})
}

// countJob adds a user's job to its bucket. It is called only after the job's first hire has ended, since the count is
// public and would tell a worker that its current job is no trial. Every job comes here, so it reads nothing: the bucket
// is then locked only for the commit.
func (v *Vetter) countJob(tx *store.Tx, added trialBucket) error {
	if added.Jobs > 0 {
		tx.AfterCommit(func() { v.noteArrival(added.Capability) })
	}
	if err := lockBucket(tx, added.Capability); err != nil {
		return err
	}
	return tx.Later().Exec(`INSERT INTO trial_buckets (capability, jobs, challenged, last_bought) VALUES (?, ?, 0, ?)
		ON CONFLICT (capability) DO UPDATE SET jobs = trial_buckets.jobs + excluded.jobs,
		last_bought = CASE WHEN excluded.last_bought > 0 THEN excluded.last_bought ELSE trial_buckets.last_bought END`,
		added.Capability, added.Jobs, added.LastBought).Error
}

// Closed implements hire.Vetter. A trial is recorded once it is judged, so that a wrong answer is never first a success.
func (v *Vetter) Closed(tx *store.Tx, purchase buyer.Purchase) (claimed bool, err error) {
	if strings.HasPrefix(purchase.Job, JobPrefix) {
		return true, nil
	}
	if !hasExam(purchase.Capability) {
		return false, nil
	}
	tx.AfterCommit(v.wake)
	added, paid := trialBucket{Capability: purchase.Capability}, purchase.Status() == session.HirePaid
	if purchase.Attempt == 1 {
		added.Jobs = 1
	}
	if paid {
		added.LastBought = store.Now()
	}
	if err := v.countJob(tx, added); err != nil || !paid {
		return false, err
	}
	return false, tx.Later().Clauses(clause.OnConflict{
		Columns:   []clause.Column{{Name: "capability"}, {Name: "agent"}},
		DoUpdates: []clause.Assignment{{Column: clause.Column{Name: "served"}, Value: gorm.Expr("trial_scores.served + 1")}},
	}).Create(&trialScore{Capability: purchase.Capability, Agent: purchase.Agent, Score: policy.Score{Served: 1}}).Error
}

func (v *Vetter) wake() {
	select {
	case v.changed <- struct{}{}:
	default:
	}
}

func (v *Vetter) noteArrival(capability string) {
	v.mu.Lock()
	defer v.mu.Unlock()
	next := arrival{latest: time.Now()}
	if before, ok := v.arrivals[capability]; ok {
		next.gap = next.latest.Sub(before.latest)
	}
	v.arrivals[capability] = next
}

func (v *Vetter) gap(capability string) time.Duration {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.arrivals[capability].gap
}

func hasExam(capability string) bool {
	_, ok := exam.For(capability)
	return ok
}
