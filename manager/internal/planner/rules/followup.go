package rules

import (
	"encoding/json"
	"slices"
	"strings"

	"souk/internal/model/capability"
	"souk/internal/platform/plaintext"
	"souk/manager/internal/plan"
	"souk/manager/internal/planner/lex"
	"souk/manager/internal/planner/quantity"
)

// recall makes the earlier query's subject and texts those that "it" means, as if both had been one request.
func (d *draft) recall() {
	earlier := d.request.Earlier
	if earlier == nil || d.request.Text != "" {
		return
	}
	for _, step := range earlier.Plan.Steps {
		var in struct{ Topic, Symbol string }
		_ = json.Unmarshal(step.Input, &in) // A listing's fields may have other types, and are then no subject.
		if subject := in.Topic + in.Symbol; subject != "" && subject != capability.TopStories && subject != capability.ThisDocument {
			d.subject = subject
		}
		switch prose := earlier.Prose(step); {
		case step.Capability == capability.Math, step.Capability == capability.Price, prose == "":
		case isTextRole(step.Capability):
			d.prose = earlier.TextOf(step)
			if step.Capability == capability.Summarize {
				d.summary = plan.Text{Value: prose}
			}
		default:
			d.prose, d.summary = plan.Text{Value: prose}, plan.Text{}
		}
	}
}

// document is the text that came with the request, or else with the query that it follows up.
func (d *draft) document() string {
	if d.request.Text == "" && d.request.Earlier != nil {
		return d.request.Earlier.Text
	}
	return d.request.Text
}

// readNewSubject takes "what about Nvidia?" for the earlier steps again, on another subject.
func readNewSubject(d *draft, clause lex.Tokens) bool {
	earlier := d.request.Earlier
	if earlier == nil || len(d.steps) > 0 {
		return false
	}
	words := clause.Trim(pleasantries, lex.Punctuation)
	start, _ := words.Match(0, "what|how about", "do? the? same for|with|on", "for|about|on")
	subject := words[start:].TrimLeft(determiners)
	isNamed := start > 0 || len(subject) > 0 && (subject[0].IsCapitalized() || namesCoin(subject)) && strings.HasPrefix(strings.ToLower(d.request.Query), "and ")
	if !isNamed || len(subject) == 0 || len(subject) > mostLeadingWords || subject.Count(lex.Word, lex.Quote) < len(subject) ||
		subject.Any(requestWords, personalPronouns, pronouns) || d.guessRole(subject) != "" || len(quantity.Dates(words, d.request.Now)) > 0 {
		return false
	}
	old, ok := soleSubject(earlier.Plan.Steps)
	if !ok {
		return false
	}
	for _, step := range earlier.Plan.Steps {
		input := strings.ReplaceAll(string(step.Input), `:`+string(plaintext.MustJSON(old)), `:`+string(plaintext.MustJSON(nameOf(subject))))
		d.add(step.Capability, json.RawMessage(input), step.Templates...)
	}
	return true
}

// soleSubject finds the one name that some steps are about, if they can be run again for another.
func soleSubject(steps []plan.Step) (string, bool) {
	var subjects []string
	for _, step := range steps {
		var fields map[string]json.RawMessage
		_, standard := capability.Lookup(step.Capability)
		if step.Capability == capability.Math || step.Capability == capability.Price || capability.IsCityTrade(step.Capability) ||
			slices.Contains(step.References(), plan.Supplied) || json.Unmarshal(step.Input, &fields) != nil {
			return "", false
		}
		for name, field := range fields {
			var value string
			_ = json.Unmarshal(field, &value) // Only a string can be a subject.
			if standard && name == "text" && value != "" && !slices.Contains(step.Templates, name) {
				return "", false // The text is about the old subject.
			}
			isName := !standard && value != "" && name != "query" && lex.Scan(value[:min(len(value), 40)]).At(0).IsCapitalized()
			if (standard && (name == "topic" || name == "product") || isName) && !slices.Contains(subjects, value) {
				subjects = append(subjects, value)
			}
		}
	}
	if len(subjects) != 1 {
		return "", false
	}
	return subjects[0], true
}
