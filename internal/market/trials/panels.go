package trials

import (
	"cmp"
	"slices"

	"souk/internal/market/trials/exam"
	"souk/internal/market/trials/policy"
)

// witnessCount is how many must agree to show a compared answer to be wrong.
const witnessCount = 2

// panels draws the questions for the trials that are due. Each worker gets its own, unless the answers are to be
// compared.
func (r *Runner) panels(capability string, field policy.Field, calls ...policy.Call) []panel {
	e, _ := exam.For(capability)
	random := newRandom()
	if e.Compared && len(calls) > 0 {
		return []panel{{capability: capability, question: e.Basic(random), participants: r.withWitnesses(field, calls)}}
	}
	panels := make([]panel, len(calls))
	for i, call := range calls {
		draw := e.Basic
		// A stranger's spot check must look like any job, so it may be a question that can fairly be declined. A basic
		// one is used after a decline, and for the node's own workers, which are not asked again.
		if call.Cause == policy.ForSpotCheck && call.Dodges == 0 && !call.Own {
			draw = e.Any
		}
		panels[i] = panel{capability: capability, question: draw(random), participants: []participant{{Call: call}}}
	}
	return panels
}

// withWitnesses adds workers to a panel until each one on trial has two of other owners to be compared with.
func (r *Runner) withWitnesses(field policy.Field, calls []policy.Call) []participant {
	participants := make([]participant, len(calls))
	for i, call := range calls {
		participants[i].Call = call
	}
	chosen := r.mostTrusted(field)
	for _, call := range calls {
		others := slices.DeleteFunc(slices.Clone(chosen), func(e *policy.Entrant) bool { return e.Owner == call.Owner })
		for _, e := range others[:min(len(others), witnessCount)] {
			at := slices.IndexFunc(participants, func(s participant) bool { return s.ID == e.ID })
			if at < 0 {
				at, participants = len(participants), append(participants, participant{Call: policy.Call{Entrant: e, Cause: policy.ForWitness}})
			}
			participants[at].witness = field.Standing(e) != policy.Newcomer
		}
	}
	return participants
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
		if len(chosen) <= witnessCount && !r.tooExpensive(e.Agent) && !slices.ContainsFunc(chosen, sameOwner) {
			chosen = append(chosen, e)
		}
	}
	return chosen
}
