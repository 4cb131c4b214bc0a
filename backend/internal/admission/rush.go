package admission

import (
	"sync"
	"time"
)

// quoteLife is how long a caller who was given the terms has a place kept for it.
const quoteLife = 2 * time.Second

// rush is a time in which more buyers sign than there is room for. It begins when a payment is turned away. Then the terms
// go to one caller for each free place. It ends when a place is kept in vain, or no one has had to wait for as long, so
// callers who only ask can shut no one out.
type rush struct {
	mu sync.Mutex
	// refused is when a caller last found no room. It is zero outside a rush.
	refused time.Time
	// quotes are the times at which the places that are being kept were given, oldest first. A payment does not say
	// which was its own, so it takes the oldest.
	quotes []time.Time
}

// arrive notes a payment.
func (r *rush) arrive(turnedAway bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if turnedAway {
		r.refused = time.Now()
	}
	if len(r.quotes) > 0 {
		r.quotes = r.quotes[1:]
	}
}

// quote says whether one more caller may have the terms.
func (r *rush) quote(free int) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case time.Since(r.refused) > quoteLife, len(r.quotes) > 0 && time.Since(r.quotes[0]) > quoteLife:
		r.refused, r.quotes = time.Time{}, nil
	case len(r.quotes) >= free:
		r.refused = time.Now()
		return false
	default:
		r.quotes = append(r.quotes, time.Now())
	}
	return true
}
