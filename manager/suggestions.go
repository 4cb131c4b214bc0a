package manager

import (
	"cmp"

	"souk/internal/model/session"
	"souk/internal/platform/plaintext"
	"souk/manager/internal/plan"
)

const maxSuggestionRunes = 200

// suggestions makes whole requests of a declined plan's suggestions. The supplied text is named by textFrom, or else
// copied from the row, in which case there are only as many as keep the copies within the size of one longest text.
func suggestions(p plan.Plan, row sessionRow, textFrom string) []session.Suggestion {
	terms := session.Suggested{
		Budget: row.Budget, DailyCap: row.CallerCap, TextFrom: textFrom, After: row.Lineage.AfterID,
		Choice: session.Choice{Pin: row.Choice.Pin, Exclude: row.Choice.Exclude},
	}
	if textFrom == "" {
		terms.Text = row.Text
	}
	var all []session.Suggestion
	for _, s := range p.Suggestions {
		request := terms
		request.Query, request.Capability = s.Query, cmp.Or(s.Capability, row.Choice.Capability)
		if len(s.Query) <= session.MaxQueryBytes && (len(all)+1)*len(terms.Text) <= session.MaxTextBytes {
			all = append(all, session.Suggestion{Text: plaintext.Line(s.Text, maxSuggestionRunes), Capability: request.Capability, Request: request})
		}
	}
	return all
}
