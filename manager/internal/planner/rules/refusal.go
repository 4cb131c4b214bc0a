package rules

import (
	"fmt"
	"slices"
	"strings"

	"souk/manager/internal/plan"
	"souk/manager/internal/planner/gate"
	"souk/manager/internal/planner/lex"
	"souk/manager/internal/planner/quantity"
)

const (
	maxSuggestions = 5
	// maxTrials bounds how many candidates for a suggestion are planned.
	maxTrials = 8
	// maxNamedWords bounds the words that a refusal names, or that a suggestion does without.
	maxNamedWords     = 4
	maxSuggestedRunes = 120
)

// explain says why nothing is bought, and what could be.
func (r reading) explain(result *plan.Plan, objections []gate.Objection) {
	var reasons []string
	for _, p := range r.parts {
		reasons = append(reasons, p.questions...)
	}
	for _, job := range r.waiting {
		reasons = append(reasons, job.question())
	}
	if r.hasUnusedText && len(r.steps) > 0 {
		reasons = append(reasons, "The request gives a text or a link, and does not say what to do with it.")
	}
	if r.quoteFor != "" && len(r.parts) > 1 {
		reasons = append(reasons, "Ask for a quote by itself.")
	}
	for _, o := range objections {
		if p := r.parts[o.Part]; len(p.questions) == 0 && (o.Start < o.End || !p.isUnreadSum()) {
			reasons = append(reasons, o.Error())
		}
	}
	// The clauses of one sum are explained together, since the fault may be in none of them alone.
	unread := slices.DeleteFunc(slices.Clone(r.parts), func(p part) bool { return !p.isUnreadSum() })
	if len(unread) > 0 {
		reasons = append(reasons, notUnderstood(r.tokens[unread[0].start:unread[len(unread)-1].end]))
	}
	result.Suggestions = r.suggestionsFor(objections)
	switch {
	case len(reasons) > 0:
		result.Declined = strings.Join(plan.AddNotes(nil, reasons...), "\n")
	case len(result.Suggestions) > 0:
		result.Declined = "souk is not sure what this asks for."
	default:
		result.Declined = "No role fits this request. " + r.request.Offer()
	}
}

// isUnreadSum says whether a part looks like a sum or a price, and no reader took it.
func (p part) isUnreadSum() bool {
	return !p.understood && len(p.questions) == 0 && !isCommand(p.Words) && quantity.HasFigures(p.Words)
}

// notUnderstood names the words that kept a stretch from being read as a sum or a price.
func notUnderstood(words lex.Tokens) string {
	unknown := quantity.Unknown(words)
	if len(unknown) == 0 {
		return fmt.Sprintf("souk knows the words of %s, and not how they fit together. Try one step at a time, or write the sum out.", words.Quoted())
	}
	var names []string
	for i := range unknown[:min(len(unknown), maxNamedWords)] {
		names = append(names, unknown[i:i+1].Quoted())
	}
	return fmt.Sprintf("souk did not understand %s in %s.", strings.Join(names, ", "), words.Quoted())
}
