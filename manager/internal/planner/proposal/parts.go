package proposal

import (
	"slices"
	"strings"

	"souk/internal/model/capability"
	"souk/manager/internal/plan"
	"souk/manager/internal/planner/gate"
	"souk/manager/internal/planner/lex"
	"souk/manager/internal/planner/rules"
)

// partsOf sorts a request's clauses for the gate: those that the steps serve are one part, and each that is left out is
// another. A model need not own up to leaving one out.
func partsOf(clauses []rules.Clause, steps []plan.Step, leftOut []string, query string) []gate.Part {
	parts := []gate.Part{{Steps: steps}}
	var named []string
	for _, words := range leftOut[:min(len(leftOut), plan.MaxSteps)] {
		// Only the user's own words count, so that a model cannot speak in souk's voice.
		if words = wordsOf(words); words != "" && strings.Contains(wordsOf(query), words) {
			named = append(named, words)
		}
	}
	for _, clause := range clauses {
		own := wordsOf(clause.Words.Raw())
		isNamed := func(words string) bool { return strings.Contains(words, own) }
		if slices.ContainsFunc(named, isNamed) || len(clauses) > 1 && !serves(steps, clause) {
			parts = append(parts, gate.Part{Words: clause.Words})
			continue
		}
		parts[0].Words = slices.Concat(parts[0].Words, clause.Words, lex.Scan("."))
		for _, words := range named {
			if strings.Contains(own, words) {
				parts = append(parts, gate.Part{Words: lex.Scan(words)})
			}
		}
	}
	return parts
}

func serves(steps []plan.Step, clause rules.Clause) bool {
	isAsked := func(step plan.Step) bool {
		isSum := step.Capability == capability.Math || step.Capability == capability.Price
		// A story's sentences are all premises of its sum, or its question.
		return step.Capability == clause.Role || isSum && (clause.Role == capability.Math || clause.Role == "" && !gate.IsCommand(clause.Words))
	}
	return slices.ContainsFunc(steps, isAsked) || gate.Mentions(steps, clause.Words)
}
