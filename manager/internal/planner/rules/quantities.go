package rules

import (
	"slices"

	"souk/manager/internal/plan"
	"souk/manager/internal/planner/currency"
	"souk/manager/internal/planner/lex"
	"souk/manager/internal/planner/quantity"
)

// readQuantities reads a stretch as premises and a question about a sum or a price.
func readQuantities(d *draft, stretch lex.Tokens) bool {
	if at := slices.IndexFunc(stretch, func(t lex.Token) bool { return t.Kind == lex.Quote }); at > 0 && stretch.Has("calculate|compute|evaluate|solve") {
		if quote := stretch[at].Text; len(quote) <= 8*maxClauseTokens {
			if inner := speller.Scan(quote); len(inner) <= maxClauseTokens {
				stretch = stretch.Replace(at, at+1, inner...)
			}
		}
	}
	context := quantity.Context{Now: d.request.Now, Results: d.results, Subject: d.subject}
	if len(d.steps) == 0 && d.request.Earlier != nil {
		context.Results = quantity.Recall(*d.request.Earlier)
	}
	reading, ok := quantity.Read(stretch, context)
	if !ok {
		return false
	}
	if reading.Doubt != nil {
		for _, suggestion := range reading.Doubt.Readings {
			d.suggest(suggestion)
		}
		return d.ask(reading.Doubt.Question)
	}
	d.note(reading.Notes...)
	for _, result := range reading.Compile(d.add) {
		d.results = append(slices.Clip(d.results), result)
		if result.Price.Symbol != "" {
			d.subject = result.Price.Symbol
		}
	}
	for _, m := range currency.Find(stretch) {
		if m.Code == d.subject && m.Coin && len(m.Name) > len(m.Code) {
			d.subject = m.Name
		}
	}
	return true
}

// figures are the results that the request asked for.
func (d *draft) figures() []plan.Figure {
	var figures []plan.Figure
	for _, result := range d.results {
		if result.Step != "" && !slices.ContainsFunc(figures, func(f plan.Figure) bool { return f.Step == result.Step }) {
			figures = append(figures, result.Figure)
		}
	}
	return figures
}

var (
	mathWords = lex.Words("calculate compute evaluate solve work figure")
	priceCues = lex.Words(`exchange exchanges exchanging exchanged convert converts converted converting conversion currency currencies
		forex fx price prices priced worth value valued cost costs rate rates trading quote`)
	determiners = lex.Words("the a an my")
)

func namesCoin(ts lex.Tokens) bool {
	return slices.ContainsFunc(currency.Find(ts), func(m currency.Mention) bool { return m.Coin && !m.Weak })
}
