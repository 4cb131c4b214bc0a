package policy

import (
	"math/rand/v2"
	"slices"
	"time"

	"souk/internal/model/money"
)

const (
	// refillTime is how long an empty allowance takes to fill.
	refillTime = 24 * time.Hour
	// A bucket's newcomers get these parts of the day's budget, by whether users buy there.
	busyPercent, idlePercent = 10, 5
	// leastCharge stands for a trial's network fee, so that free listings and declines use up the allowance too.
	leastCharge = 300 * money.Micro
)

// Allowance is what one bucket may spend on newcomers. It is a token bucket: it refills all day, so a flood of listings
// that empties it only slows the draw, and only in that bucket.
type Allowance struct {
	// Left is below zero after a trial that cost more than there was.
	Size, Left money.Amount
}

// NewAllowance gives the allowance some time after so much of it was used.
func NewAllowance(budget money.Amount, busy bool, used money.Amount, since time.Duration) Allowance {
	size := budget / 100 * idlePercent
	if busy {
		size = budget / 100 * busyPercent
	}
	refilled := min(float64(used), float64(size)*max(since, 0).Seconds()/refillTime.Seconds())
	return Allowance{Size: size, Left: size - used + money.Amount(refilled)}
}

// Take charges for one trial.
func (a *Allowance) Take(price money.Amount) {
	a.Left -= max(price, leastCharge)
}

// Admits says whether a newcomer's trial may start now. leader may be nil.
func (a Allowance) Admits(e, leader *Entrant) bool {
	switch {
	case outpriced(e, leader): // It is unlikely to win work, and must leave half for those that are.
		return a.Left-e.Price() >= a.Size/2
	case e.underWay():
		return a.Left > -(NewcomerTrials-1)*max(e.Price(), leastCharge)
	}
	return a.Left > 0
}

// TooDear says that even a full allowance would not see a newcomer through its trials.
func (a Allowance) TooDear(e, leader *Entrant) bool {
	return outpriced(e, leader) && NewcomerTrials*e.Price() > a.Size/2
}

func outpriced(e, leader *Entrant) bool {
	return leader != nil && e.PriceMicro > leader.PriceMicro
}

// underWay says that a newcomer has passed all its trials so far, and at least one.
func (e *Entrant) underWay() bool {
	return e.Passed > 0 && e.Wrong == 0 && e.Misses == 0
}

// Draw orders newcomers for their trials: those under way first, and otherwise at random, with one listing of each owner
// before the second of any. Neither listing early or late nor listing many under one key improves the odds.
func Draw(calls []Call, random *rand.Rand) []Call {
	owned := map[string][]Call{}
	var owners []string
	for _, call := range calls {
		if owned[call.Owner] = append(owned[call.Owner], call); len(owned[call.Owner]) == 1 {
			owners = append(owners, call.Owner)
		}
	}
	turn := make(map[*Entrant]int, len(calls))
	for place, at := range random.Perm(len(owners)) {
		listings := owned[owners[at]]
		for round, at := range random.Perm(len(listings)) {
			if e := listings[at].Entrant; e.underWay() {
				turn[e] = place - len(owners)
			} else {
				turn[e] = place + round*len(owners)
			}
		}
	}
	return slices.SortedStableFunc(slices.Values(calls), func(a, b Call) int { return turn[a.Entrant] - turn[b.Entrant] })
}
