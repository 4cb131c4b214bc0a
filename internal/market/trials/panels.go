package trials

import (
	"cmp"
	"slices"

	"souk/internal/market/trials/exam"
	"souk/internal/market/trials/policy"
)

// witnessCount is how many must agree to show a compared answer to be wrong.
const witnessCount = 2

// panels puts calls to their questions. Each worker gets one of its own, unless the answers are to be compared.
func (r *Runner) panels(capability string, field policy.Field, calls ...policy.Call) []panel {
	e, _ := exam.For(capability)
	dice := newDice()
	if e.Compared && len(calls) > 0 {
		return []panel{{capability: capability, question: e.Basic(dice), seats: r.withWitnesses(field, calls)}}
	}
	panels := make([]panel, len(calls))
	for i, call := range calls {
		draw := e.Basic
		// To a stranger, a spot check must look like any job. Some of those may fairly be declined, so the one after a
		// decline is plain. So is that of a worker of our own, which is not asked again.
		if call.Cause == policy.ForSpotCheck && call.Dodges == 0 && !call.Own {
			draw = e.Any
		}
		panels[i] = panel{capability: capability, question: draw(dice), seats: []seat{{Call: call}}}
	}
	return panels
}

// withWitnesses seats the calls, and others until each has two workers of other owners to be compared with.
func (r *Runner) withWitnesses(field policy.Field, calls []policy.Call) []seat {
	seats := make([]seat, len(calls))
	for i, call := range calls {
		seats[i].Call = call
	}
	chosen := r.mostTrusted(field)
	for _, call := range calls {
		others := slices.DeleteFunc(slices.Clone(chosen), func(e *policy.Entrant) bool { return e.Owner == call.Owner })
		for _, e := range others[:min(len(others), witnessCount)] {
			at := slices.IndexFunc(seats, func(s seat) bool { return s.ID == e.ID })
			if at < 0 {
				at, seats = len(seats), append(seats, seat{Call: policy.Call{Entrant: e, Cause: policy.ForWitness}})
			}
			seats[at].witness = field.Standing(e) != policy.Newcomer
		}
	}
	return seats
}

// mostTrusted gives enough workers, of different owners, for any worker to find its witnesses among them: first the
// node's own, then by the trials that they have passed.
func (r *Runner) mostTrusted(field policy.Field) []*policy.Entrant {
	ranked := field.Hireable()
	stranger := func(e *policy.Entrant) int {
		if e.Own {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(ranked, func(a, b *policy.Entrant) int {
		return cmp.Or(stranger(a)-stranger(b), cmp.Compare(b.Passed, a.Passed))
	})
	var chosen []*policy.Entrant
	for _, e := range ranked {
		sameOwner := func(other *policy.Entrant) bool { return other.Owner == e.Owner }
		if len(chosen) <= witnessCount && !r.tooDear(e.Agent) && !slices.ContainsFunc(chosen, sameOwner) {
			chosen = append(chosen, e)
		}
	}
	return chosen
}
