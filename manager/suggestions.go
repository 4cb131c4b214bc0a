package manager

import (
	"cmp"

	"souk/internal/model/session"
	"souk/internal/platform/plaintext"
	"souk/manager/internal/plan"
)

const maxSuggestionRunes = 200

// suggestions makes whole requests of a declined plan's suggestions. Each names the session that was supplied with a
// text, or else copies what was supplied: then there are only as many as keep the copies within one longest text.
func suggestions(p plan.Plan, row sessionRow, supplied session.Request) []session.Suggestion {
	terms := session.Suggested{
		Budget: row.Budget, DailyCap: row.CallerCap, After: row.Lineage.AfterID,
		Text: supplied.Text, Files: supplied.Files, TextFrom: supplied.TextFrom,
		Choice: session.Choice{Pin: row.Choice.Pin, Exclude: row.Choice.Exclude},
	}
	size := len(terms.Text) + session.SizeOf(terms.Files)
	var all []session.Suggestion
	for _, s := range p.Suggestions {
		request := terms
		request.Query, request.Capability = s.Query, cmp.Or(s.Capability, row.Choice.Capability)
		request.Share = s.Share || row.Choice.Share
		if len(s.Query) <= session.MaxQueryBytes && (len(all)+1)*size <= session.MaxTextBytes {
			all = append(all, session.Suggestion{Text: plaintext.Line(s.Text, maxSuggestionRunes), Capability: request.Capability, Request: request})
		}
	}
	return all
}
