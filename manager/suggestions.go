package manager

import (
	"cmp"
	"context"
	"fmt"

	"souk/internal/market/hire"
	"souk/internal/model/money"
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

// answerWithCost ends a request that only asks what an order would cost. It gives the price of those who would be hired,
// who need not be the cheapest, and suggests the order if the budget covers it.
func (m *Manager) answerWithCost(ctx context.Context, d draft) (draft, error) {
	var total money.Amount
	for i, need := range d.needs {
		ranking, err := m.cfg.Hirer.Rank(ctx, d.snapshot, need)
		if err != nil || ranking.Winner == nil {
			return d.declined(nobodyFor(d.plan.Steps[i].Role, ranking.Candidates)), err
		}
		cost, err := hire.Cost(*ranking.Winner, need.Units)
		if err != nil {
			return draft{}, err
		}
		total += cost
	}
	order := d.plan.QuoteFor
	answer := fmt.Sprintf("To %s would cost %s USDC now, if enough is in stock. Nothing has been bought.", order, total)
	if total > d.budget {
		return d.declined(fmt.Sprintf("%s To order it, raise the budget of %s USDC.", answer, d.budget)), nil
	}
	d.plan.Suggestions = []plan.Suggestion{{Text: fmt.Sprintf("%s, for %s USDC", order, total), Query: order}}
	return d.declined(answer), nil
}
