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
	// Trusted says that the node's owner has it hired without waiting for its trials.
	Trusted bool
}

// new says that it has yet to pass a newcomer's trials.
func (e *Entrant) new() bool {
	return !e.Own && e.Passed < NewcomerTrials
}

// Field is a bucket and its active workers.
type Field struct {
	Bucket
	Entrants []*Entrant
	// Formula ranks them.
	Formula hire.Formula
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
	case e.new():
		return Newcomer
	case e.Passed == 0:
		return Untried
	}
	return Good
}

// Exclusion is the reason why a worker may not be hired now, or "".
func (b Bucket) Exclusion(e *Entrant) string {
	switch standing := b.Standing(e); {
	case standing == Benched:
		return fmt.Sprintf("benched for a wrong answer, with %s to go", plaintext.Count(e.BenchedUntil-b.Jobs, "job"))
	case standing != Probation:
		return ""
	case e.Owed == 0:
		return fmt.Sprintf("on probation until it passes a trial, after declining %d in a row or leaving them unconfirmed", e.Dodges)
	}
	return fmt.Sprintf("on probation after a wrong answer, with %s to pass", plaintext.Count(e.Owed, "trial"))
}

// Hireable lists the workers that are not excluded.
func (f Field) Hireable() []*Entrant {
	return slices.DeleteFunc(slices.Clone(f.Entrants), func(e *Entrant) bool {
		standing := f.Standing(e)
		return standing == Benched || standing == Probation
	})
}

// Proven lists the hireable workers that get users' jobs ahead of newcomers.
func (f Field) Proven() []*Entrant {
	return slices.DeleteFunc(f.Hireable(), func(e *Entrant) bool { return e.new() && !e.Trusted })
}

// Leader is the proven worker with the best score, or nil.
func (f Field) Leader() *Entrant {
	proven := f.Proven()
	if len(proven) == 0 {
		return nil
	}
	return slices.MinFunc(proven, func(a, b *Entrant) int { return f.Formula.Compare(a.Agent, b.Agent) })
}
