// Package trials checks workers with paid jobs whose answers can be verified. The Runner buys and judges the trials,
// and the Vetter tells hiring which workers they have excluded.
package trials

import (
	"strings"
	"sync"
	"time"

	"souk/internal/chain/registry"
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

// NoCandidate implements hire.Vetter. A bench lasts for a number of jobs, so a job that no one could take counts too:
// otherwise a bucket in which all are benched would stay so.
func (v *Vetter) NoCandidate(tx *store.Tx, capability string) error {
	if !hasExam(capability) {
		return nil
	}
	return changeBucket(tx, capability, func(bucket *trialBucket) { v.countJob(tx, bucket) })
}

// countJob adds a user's job to its bucket. It is called only after the job's first hire has ended, since the count is
// public and would tell a worker that its current job is no trial.
func (v *Vetter) countJob(tx *store.Tx, bucket *trialBucket) {
	tx.AfterCommit(func() { v.noteArrival(bucket.Capability) })
	bucket.Jobs++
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
	paid := purchase.Status() == session.HirePaid
	err = changeBucket(tx, purchase.Capability, func(bucket *trialBucket) {
		if purchase.Attempt == 1 {
			v.countJob(tx, bucket)
		}
		if paid {
			bucket.LastBought = store.Now()
		}
	})
	if err != nil || !paid {
		return false, err
	}
	return false, changeScore(tx, purchase.Capability, purchase.Agent, func(score *policy.Score) { score.Served++ })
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
