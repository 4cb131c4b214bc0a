package admission

import (
	"sync"
	"time"
)

// reservationLife is how long a slot is reserved for a caller who was sent a 402 offer.
const reservationLife = 2 * time.Second

// congestion is the state in which more buyers sign payments than the paywall has capacity for. It begins when a payment
// is refused. While it lasts, each 402 offer reserves a free slot, and no offer is sent without one. It ends when a
// reserved slot expires unused, or after 2 s without a refusal, so callers who never pay cannot shut others out.
type congestion struct {
	mu sync.Mutex
	// lastRefusal is zero while there is no congestion.
	lastRefusal time.Time
	// reservations holds the time at which each reserved slot was given, oldest first.
	reservations []time.Time
}

// notePayment uses up the oldest reservation, since a payment does not say which one was its own.
func (c *congestion) notePayment(refused bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if refused {
		c.lastRefusal = time.Now()
	}
	if len(c.reservations) > 0 {
		c.reservations = c.reservations[1:]
	}
}

// reserve says whether one more caller may be sent an offer.
func (c *congestion) reserve(freeSlots int) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case time.Since(c.lastRefusal) > reservationLife, len(c.reservations) > 0 && time.Since(c.reservations[0]) > reservationLife:
		c.lastRefusal, c.reservations = time.Time{}, nil
	case len(c.reservations) >= freeSlots:
		c.lastRefusal = time.Now()
		return false
	default:
		c.reservations = append(c.reservations, time.Now())
	}
	return true
}
