// Package trials keeps the market honest with paid jobs whose answers can be checked. The Book holds what they have
// shown and tells hiring who sits out; the Runner buys and judges them.
package trials

import (
	"strings"
	"sync"
	"time"

	"gorm.io/gorm"

	"souk/internal/chain/registry"
	"souk/internal/market/trials/exam"
	"souk/internal/market/trials/policy"
	"souk/internal/model/session"
	"souk/internal/payment/buyer"
	"souk/internal/platform/store"
)

// JobPrefix starts the job key of every trial's purchase, and of no other.
const JobPrefix = "trial/"

// Book implements hire.Referee. It is safe for concurrent use.
type Book struct {
	own       func(registry.Agent) bool
	automatic bool
	// changed tells the runner that a trial may have fallen due.
	changed chan struct{}

	mu      sync.Mutex
	rhythms map[string]rhythm // By capability.
}

// rhythm is when a bucket had its latest job, and how long after the one before.
type rhythm struct {
	latest time.Time
	gap    time.Duration
}

// NewBook makes a Book. own tells the workers that the node runs; automatic says that it runs trials by itself.
func NewBook(own func(registry.Agent) bool, automatic bool) *Book {
	return &Book{own: own, automatic: automatic, changed: make(chan struct{}, 1), rhythms: map[string]rhythm{}}
}

// Unstaffed implements hire.Referee. Such a job counts too, so that every bench ends.
func (b *Book) Unstaffed(tx *store.Tx, capability string) error {
	if !hasExam(capability) {
		return nil
	}
	return b.countJob(tx, capability)
}

// countJob waits for a job's first hire to end. The count is public, and would tell a worker at work that it is no trial.
func (b *Book) countJob(tx *store.Tx, capability string) error {
	tx.AfterCommit(func() { b.beat(capability) })
	return changeBucket(tx, capability, func(bucket *policy.Bucket) { bucket.Jobs++ })
}

// Closed implements hire.Referee. A trial is recorded once it is judged, so that a wrong answer is never first a success.
func (b *Book) Closed(tx *store.Tx, purchase buyer.Purchase) (claimed bool, err error) {
	if strings.HasPrefix(purchase.Job, JobPrefix) {
		return true, nil
	}
	if !hasExam(purchase.Capability) {
		return false, nil
	}
	if purchase.Attempt == 1 {
		if err := b.countJob(tx, purchase.Capability); err != nil {
			return false, err
		}
	}
	tx.AfterCommit(b.wake)
	if purchase.Status() != session.HirePaid {
		return false, nil
	}
	return false, changeScore(tx, purchase.Capability, purchase.Agent, func(score *policy.Score) { score.Served++ })
}

func (b *Book) field(db *gorm.DB, capability string, agents []registry.Agent) (policy.Field, error) {
	bucket, err := readBucket(db, capability)
	if err != nil {
		return policy.Field{}, err
	}
	scores, err := readScores(db, capability)
	field := policy.Field{Bucket: bucket, Automatic: b.automatic, Entrants: make([]*policy.Entrant, len(agents))}
	for i, agent := range agents {
		field.Entrants[i] = &policy.Entrant{Agent: agent, Score: scores[agent.ID], Own: b.own(agent)}
	}
	return field, err
}

func (b *Book) wake() {
	select {
	case b.changed <- struct{}{}:
	default:
	}
}

func (b *Book) beat(capability string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	next := rhythm{latest: time.Now()}
	if before, ok := b.rhythms[capability]; ok {
		next.gap = next.latest.Sub(before.latest)
	}
	b.rhythms[capability] = next
}

func (b *Book) gap(capability string) time.Duration {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.rhythms[capability].gap
}

func hasExam(capability string) bool {
	_, ok := exam.For(capability)
	return ok
}
