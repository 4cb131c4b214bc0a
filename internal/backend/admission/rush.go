package admission

import (
	"sync"
	"time"
)

// quoteLife is how long a caller who was given the terms has a place kept for it.
const quoteLife = 2 * time.Second

// rush is a time in which more buyers sign than there is room for. It begins when a payment is turned away. Then the terms
// go to one caller for each free place. It ends when a place is kept in vain, so callers who only ask can shut no one out.
type rush struct {
	mu sync.Mutex
	on bool
	// quotes are the times at which the places that are being kept were given, oldest first.
	quotes []time.Time
}

// arrive notes a payment.
func (r *rush) arrive(turnedAway bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.on = r.on || turnedAway
	if len(r.quotes) > 0 {
		r.quotes = r.quotes[1:]
	}
}

// quote says whether one more caller may have the terms.
func (r *rush) quote(free int) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.quotes) > 0 && time.Since(r.quotes[0]) > quoteLife {
		r.on, r.quotes = false, nil
	}
	if r.on && len(r.quotes) >= free {
		return false
	}
	if r.on {
		r.quotes = append(r.quotes, time.Now())
	}
	return true
}
