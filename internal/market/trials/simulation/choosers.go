package simulation

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"souk/internal/market/hire"
	"souk/internal/market/trials/policy"
	"souk/internal/model/money"
)

// Chooser is a way to pick workers.
type Chooser struct {
	Name string
	// order sorts the workers from the first to try.
	order func([]*worker, hire.Formula, *rand.Rand)
	// trials, if set, gives the policy that runs beside it.
	trials func(secret uint64) policy.Policy
	// unit, if set, overrides the bucket's own unit of price.
	unit money.Amount
}

// The choosers.
var (
	// Knowing is told how often each worker is right at that moment, and takes the cheapest of the best.
	Knowing = Chooser{Name: "knows each worker's quality", order: sortBy(func(a, b *worker) int {
		return cmp.Or(cmp.Compare(b.right, a.right), cmp.Compare(a.PriceMicro, b.PriceMicro))
	})}
	// Souk is what a node does.
	Souk      = Chooser{Name: "**souk**", order: byFormula, trials: policy.Default}
	FixedUnit = Chooser{Name: "`--price-unit 0.000001`", order: byFormula, trials: policy.Default, unit: money.Micro}
	PlainRule = Chooser{Name: "formula, plain trials", order: byFormula, trials: func(secret uint64) policy.Policy {
		return policy.Policy{Secret: secret}
	}}
	NoTrials = Chooser{Name: "formula, no trials", order: byFormula}
	Cheapest = Chooser{Name: "cheapest first", order: sortBy(func(a, b *worker) int { return cmp.Compare(a.PriceMicro, b.PriceMicro) })}
	Random   = Chooser{Name: "random", order: func(workers []*worker, _ hire.Formula, random *rand.Rand) {
		random.Shuffle(len(workers), func(i, j int) { workers[i], workers[j] = workers[j], workers[i] })
	}}
)

func byFormula(workers []*worker, formula hire.Formula, _ *rand.Rand) {
	slices.SortFunc(workers, func(a, b *worker) int { return formula.Compare(a.Agent, b.Agent) })
}

func sortBy(compare func(a, b *worker) int) func([]*worker, hire.Formula, *rand.Rand) {
	return func(workers []*worker, _ hire.Formula, _ *rand.Rand) { slices.SortFunc(workers, compare) }
}
