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
	"souk/manager/internal/planner/listing"
	"souk/manager/internal/planner/quantity"
)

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
	if len(r.parts) > 1 && slices.ContainsFunc(r.parts, part.isUnreadSum) {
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

// leadingWords lead into a phrase, and go with it.
var leadingWords = lex.Words("on at in from via using for with by but and the a an my , as to into about")

// without gives the words that are kept, less those that only led into the others.
func without(words lex.Tokens, keep []bool) string {
	var kept lex.Tokens
	for i, t := range words {
		if keep[i] {
			kept = append(kept, t)
			continue
		}
		for kept.Last().In(leadingWords) {
			kept = kept[:len(kept)-1]
		}
	}
	return kept.Raw()
}

// listingSuggestions offers the listings that fit a request best, if they can take it as it stands.
func (r reading) listingSuggestions() []plan.Suggestion {
	if r.request.Capability != "" {
		return nil
	}
	var suggestions []plan.Suggestion
	for _, role := range listing.For(r.request.Roles).Shortlist(r.tokens) {
		text := "Ask " + role.Capability
		if len(role.InputSchema) > 0 { // With no schema, any request fits.
			steps := r.stepsIfChosen(role)
			if len(steps) == 0 {
				continue
			}
			if !listing.TakesRequests(role) {
				text += " (" + plaintext.Line(inputsOf(steps), maxSuggestedRunes) + ")"
			}
		}
		text = strings.TrimSuffix(text+": "+plaintext.Line(role.Description, 100), ": ")
		suggestions = append(suggestions, plan.Suggestion{Text: text, Query: r.request.Query, Capability: role.Capability})
	}
	return suggestions
}

// stepsIfChosen is what would be bought if the user chose a listing.
func (r reading) stepsIfChosen(role plan.Role) []plan.Step {
	trial := &draft{request: r.request, isPasted: r.isPasted}
	trial.request.Capability, trial.request.Roles = role.Capability, []plan.Role{role}
	trial.recall()
	trial.readWith(clause{words: r.tokens, end: len(r.tokens)}, readChosenListing)
	chosen, _ := reading{draft: trial, tokens: r.tokens}.conclude()
	return chosen.Steps
}

// inputsOf shows how a request was read, so that the user can see a misreading before choosing it.
func inputsOf(steps []plan.Step) string {
	const mostFields = 8
	var inputs []string
	for _, step := range steps {
		input := strings.Join(plan.Fields(step.Input, mostFields), ", ")
		input = plan.Mask(input, "…")
		inputs = append(inputs, input)
	}
	return strings.Join(inputs, "; ")
}
