// Package quota bounds what callers hold at one time, such as open streams and uploaded bytes, in all and for each.
package quota

import (
	"net/http"
	"sync"

	"souk/internal/model/wire"
)

// Quota is safe for concurrent use. Its last quarter goes only to callers who hold nothing, so that a few callers who
// each take a whole share cannot shut out the rest.
type Quota struct {
	what         string
	total, share int64

	mu     sync.Mutex
	used   int64
	usedBy map[string]int64
}

// New makes a Quota. In a refusal, what follows "too many".
func New(what string, total, share int64) *Quota {
	return &Quota{what: what, total: total, share: share, usedBy: map[string]int64{}}
}

// Acquire never waits. It refuses with 429 beyond the caller's share, and with 503 beyond the total. Call release once.
func (q *Quota) Acquire(caller string, amount int64) (release func(), refused *wire.Error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	held, room := q.usedBy[caller], q.total-q.used
	if held > 0 {
		room -= q.total / 4
	}
	switch {
	case amount > q.share-held:
		return nil, wire.Errorf(http.StatusTooManyRequests, "you have too many %s; try again once some have ended", q.what)
	case amount > room:
		return nil, wire.Errorf(http.StatusServiceUnavailable, "the server has too many %s; try again shortly", q.what)
	}
	q.add(caller, amount)
	return func() {
		q.mu.Lock()
		defer q.mu.Unlock()
		q.add(caller, -amount)
	}, nil
}

// Used is what all callers hold.
func (q *Quota) Used() int64 {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.used
}

func (q *Quota) add(caller string, amount int64) {
	q.used += amount
	if q.usedBy[caller] += amount; q.usedBy[caller] == 0 {
		delete(q.usedBy, caller)
	}
}
