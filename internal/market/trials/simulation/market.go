// Package simulation measures the trials' policy in a seeded market of one bucket. The policy, the manager's formula and
// the contract's reputation steps are the real ones; the workers answer at random.
package simulation

import (
	"math/rand/v2"

	"souk/internal/chain/registry"
	"souk/internal/market/trials/policy"
)

// Market is what varies between the simulated markets.
type Market struct {
	Name string
	// HonestRight is the share of an honest worker's answers that are right, and TurncoatRight the turncoat's once it has turned.
	HonestRight, TurncoatRight float64
	// LatePrice is the latecomer's price, against the cheapest honest worker's 1,000.
	LatePrice int64
	// Scale, if set, multiplies every price.
	Scale int64
}

// Markets has the base market first, and then those that each make one thing harder.
func Markets() []Market {
	return []Market{
		{Name: "base", HonestRight: 0.99, LatePrice: 900},
		{Name: "half-price latecomer", HonestRight: 0.99, LatePrice: 500},
		{Name: "honest workers 90% right", HonestRight: 0.90, LatePrice: 900},
		{Name: "turncoat lies half the time", HonestRight: 0.99, TurncoatRight: 0.5, LatePrice: 900},
		{Name: "jobs cost 2 USDC", HonestRight: 0.99, LatePrice: 900, Scale: 2000},
	}
}

const (
	// The turncoat turns at a random one of the hundred jobs from earliestTurn, when it has long led.
	earliestTurn  = 300
	latecomerJoin = 500
	turncoatID    = "turncoat"
)

// worker is an entrant, and the truth about it.
type worker struct {
	policy.Entrant
	// errs is the share of jobs that end in an error, which is free; right is the share of its answers that are right.
	errs, right float64
	joins       int64
}

// workers registers in a random order, since ties go to the earlier.
func (m Market) workers(random *rand.Rand) []*worker {
	all := []*worker{
		newWorker("honest", 1000, m.HonestRight),
		newWorker("honest_dearer", 1200, m.HonestRight),
		newWorker("overpriced", 3000, m.HonestRight),
		newWorker("liar", 400, 0),
		newWorker(turncoatID, 700, m.HonestRight),
	}
	flaky := newWorker("flaky", 800, 0.75)
	flaky.errs = 0.2
	all = append(all, flaky)
	random.Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
	latecomer := newWorker("latecomer", m.LatePrice, m.HonestRight)
	latecomer.joins = latecomerJoin
	all = append(all, latecomer)
	for i, w := range all {
		w.Number, w.PriceMicro = int64(i+1), w.PriceMicro*max(m.Scale, 1)
	}
	return all
}

func newWorker(id string, priceMicro int64, right float64) *worker {
	w := &worker{right: right}
	w.ID, w.PriceMicro, w.Reputation = id, priceMicro, registry.InitialReputation
	return w
}

func (w *worker) answer(random *rand.Rand) policy.Verdict {
	switch {
	case random.Float64() < w.errs:
		return policy.Failed
	case random.Float64() < w.right:
		return policy.Passed
	}
	return policy.Wrong
}

func (w *worker) record(success bool) {
	outcome := registry.Failure
	if success {
		outcome = registry.Success
	}
	w.Reputation = registry.NextReputation(w.Reputation, outcome)
}
