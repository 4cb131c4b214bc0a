package policy

import (
	"fmt"
	"slices"

	"souk/internal/chain/registry"
	"souk/internal/market/hire"
	"souk/internal/platform/plaintext"
)

// Entrant is a listed worker, and what trials have shown of it.
type Entrant struct {
	registry.Agent
	Score
	// Own says that the node runs it, so it is no newcomer.
	Own bool
}

// Field is a bucket and its active workers.
type Field struct {
	Bucket
	Entrants []*Entrant
	// Formula ranks them. Only Due needs it.
	Formula hire.Formula
	// Automatic says that trials run by themselves here, so that a newcomer can get its own.
	Automatic bool
}

// Standing is where trials have left a worker.
type Standing string

// The standings.
const (
	// Untried is one of the node's own workers that has passed no trial yet.
	Untried   Standing = "untried"
	Newcomer  Standing = "newcomer"
	Good      Standing = "good"
	Benched   Standing = "benched"
	Probation Standing = "probation"
)

// Standing derives a worker's standing from its score.
func (b Bucket) Standing(e *Entrant) Standing {
	switch {
	case b.Jobs < e.BenchedUntil:
		return Benched
	case e.Owed > 0, !e.Own && e.Dodges >= maxDodges:
		return Probation
	case !e.Own && e.Passed < newcomerTrials:
		return Newcomer
	case e.Passed == 0:
		return Untried
	}
	return Good
}

// holdsNewcomers says that newcomers get no jobs before their trials, because a worker in good standing can do them.
func (f Field) holdsNewcomers() bool {
	return f.Automatic && slices.ContainsFunc(f.Entrants, func(e *Entrant) bool { return f.Standing(e) == Good })
}

func (f Field) excluded(e *Entrant, holdsNewcomers bool) bool {
	standing := f.Standing(e)
	return standing == Benched || standing == Probation || standing == Newcomer && holdsNewcomers
}

// Hireable lists the workers that may be given users' jobs.
func (f Field) Hireable() []*Entrant {
	holds := f.holdsNewcomers()
	return slices.DeleteFunc(slices.Clone(f.Entrants), func(e *Entrant) bool { return f.excluded(e, holds) })
}

// Exclusions maps each worker that may not be hired to the reason.
func (f Field) Exclusions() map[string]string {
	reasons, holds := map[string]string{}, f.holdsNewcomers()
	for _, e := range f.Entrants {
		if !f.excluded(e, holds) {
			continue
		}
		switch standing := f.Standing(e); {
		case standing == Benched:
			reasons[e.ID] = fmt.Sprintf("benched for a wrong answer in a trial, with %s to go", plaintext.Count(e.BenchedUntil-f.Jobs, "job"))
		case standing == Probation && e.Owed == 0:
			reasons[e.ID] = fmt.Sprintf("on probation until it passes a trial, after declining %d in a row", e.Dodges)
		case standing == Probation:
			reasons[e.ID] = fmt.Sprintf("on probation after a wrong answer in a trial, with %s to pass", plaintext.Count(e.Owed, "trial"))
		default:
			reasons[e.ID] = fmt.Sprintf("a newcomer that has passed %d of its %d trials", e.Passed, newcomerTrials)
		}
	}
	return reasons
}
