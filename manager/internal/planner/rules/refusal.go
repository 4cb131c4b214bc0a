package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"souk/internal/platform/plaintext"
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
	if r.hasIdleText && len(r.steps) > 0 {
		reasons = append(reasons, "The request gives a text or a link, and does not say what to do with it.")
	}
	if r.quoteFor != "" && len(r.parts) > 1 {
		reasons = append(reasons, "Ask for a quote by itself.")
	}
	for _, o := range objections {
		if p := r.parts[o.Part]; len(p.questions) == 0 && (o.Start < o.End || r.unknownIn(p) == "") {
			reasons = append(reasons, o.Error())
		}
	}
	// The clauses of one sum are explained together, since the fault may be in none of them alone.
	unread := slices.DeleteFunc(slices.Clone(r.parts), func(p part) bool { return r.unknownIn(p) == "" })
	if len(unread) > 0 {
		reasons = append(reasons, notUnderstood(r.tokens[unread[0].start:unread[len(unread)-1].end]))
	}
	result.Suggestions = r.suggestionsFor(objections)
	switch {
	case len(reasons) > 0:
		result.Declined = strings.Join(distinctLines(reasons), "\n")
	case len(result.Suggestions) > 0:
		result.Declined = "souk is not sure what this asks for."
	default:
		result.Declined = "No role fits this request. " + r.request.Offer()
	}
}

// unknownIn names the words that kept a part from being read as a sum or a price, if it looks like one.
func (r reading) unknownIn(p part) string {
	if p.understood || len(p.questions) > 0 || isCommand(p.Words) || !quantity.HasFigures(p.Words) {
		return ""
	}
	return notUnderstood(p.Words)
}

func notUnderstood(words lex.Tokens) string {
	unknown := quantity.Unknown(words)
	if len(unknown) == 0 {
		return fmt.Sprintf("souk knows the words of %s, and not how they fit together. Try one step at a time, or write the sum out.", quoted(words))
	}
	var names []string
	for i := range unknown[:min(len(unknown), maxNamedWords)] {
		names = append(names, quoted(unknown[i:i+1]))
	}
	return fmt.Sprintf("souk did not understand %s in %s.", strings.Join(names, ", "), quoted(words))
}

func distinctLines(lines []string) []string {
	var kept []string
	for _, line := range lines {
		if !slices.Contains(kept, line) {
			kept = append(kept, line)
		}
	}
	return kept
}

// suggestionsFor gives the readers' own suggestions, and then the request without what stood in its way. Each has been
// planned, and so is ready to run.
func (r reading) suggestionsFor(objections []gate.Objection) []plan.Suggestion {
	var candidates []plan.Suggestion
	for _, p := range r.parts {
		for _, s := range p.suggestions {
			s.Query = r.rewritten(r.tokens[:p.start].Raw(), s.Query, r.tokens[p.end:].Raw())
			candidates = append(candidates, s)
		}
	}
	for _, words := range r.reductions(objections) {
		candidates = append(candidates, plan.Suggestion{Text: plaintext.Line(words, maxSuggestedRunes), Query: r.rewritten(words)})
	}
	var ready []plan.Suggestion
	for _, s := range candidates[:min(len(candidates), maxTrials)] {
		request := r.request
		request.Capability = cmp.Or(s.Capability, request.Capability)
		if request.Query = s.Query; r.isPasted {
			request.Text = ""
		}
		isNew := !slices.ContainsFunc(ready, func(other plan.Suggestion) bool { return other.Query == s.Query })
		if trial, _ := read(request).conclude(); isNew && len(trial.Steps) > 0 && !trial.Partial {
			s.Text, s.Capability = cmp.Or(s.Text, plaintext.Line(s.Query, maxSuggestedRunes)), request.Capability
			ready = append(ready, s)
		}
	}
	ready = append(ready, r.listingSuggestions()...)
	return ready[:min(len(ready), maxSuggestions)]
}

// rewritten makes a query of pieces, with the budget and the passage that were taken out of the user's own.
func (r reading) rewritten(pieces ...string) string {
	query := strings.Join(slices.DeleteFunc(pieces, func(piece string) bool { return piece == "" }), " ")
	query = strings.NewReplacer(" ?", "?", " ,", ",").Replace(query)
	if r.budget != nil {
		query = fmt.Sprintf("spend at most %s USDC; %s", r.budget, query)
	}
	if r.isPasted {
		query += ": " + r.request.Text
	}
	return query
}

// reductions are smaller requests: the parts that were understood, without their unused terms, and a sum or a price
// without its unknown words.
func (r reading) reductions(objections []gate.Objection) []string {
	// A sum without one of its premises is another question.
	if len(r.parts) > 1 && slices.ContainsFunc(r.parts, func(p part) bool { return !p.understood && r.unknownIn(p) != "" }) {
		return nil
	}
	var served, others []string
	for i, p := range r.parts {
		var unused lex.Tokens
		keep := slices.Repeat([]bool{true}, len(p.Words))
		for _, o := range objections {
			for at := o.Start; o.Part == i && at < o.End; at++ {
				keep[at] = false
			}
		}
		if !p.understood && len(p.questions) == 0 && !isCommand(p.Words) && quantity.Resembles(p.Words) {
			unused = quantity.Unknown(p.Words)
		}
		for at, t := range p.Words {
			keep[at] = keep[at] && !slices.Contains(unused, t)
		}
		if p.understood {
			served = append(served, without(p.Words, keep))
		} else if len(unused) > 0 && len(unused) <= maxNamedWords && len(r.parts) == 1 && p.Words.Count(lex.Number) < 2 {
			others = append(others, without(p.Words, keep))
		}
	}
	if len(served) > 0 {
		return append([]string{strings.Join(served, "; ")}, others...)
	}
	return others
}

// danglers lead into a phrase, and go with it.
var danglers = lex.Words("on at in from via using for with by but and the a an my , as to into about")

// without gives the words that are kept, less those that only led into the others.
func without(words lex.Tokens, keep []bool) string {
	var kept lex.Tokens
	for i, t := range words {
		if keep[i] {
			kept = append(kept, t)
			continue
		}
		for kept.Last().In(danglers) {
			kept = kept[:len(kept)-1]
		}
	}
	return kept.Raw()
}
