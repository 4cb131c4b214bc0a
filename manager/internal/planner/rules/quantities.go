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
		if inner := lex.Scan(stretch[at].Text[:min(len(stretch[at].Text), 8*maxClauseTokens)], speller); len(inner) <= maxClauseTokens && len(stretch[at].Text) <= 8*maxClauseTokens {
			stretch = stretch.Replace(at, at+1, inner...)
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
	for _, note := range reading.Notes {
		d.note(note)
	}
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

const askCurrencies = `Which coins or currencies should the price role compare? Try "100 dollars in euros" or "the price of bitcoin".`

// askForMissing names the role that a clause is about, when it lacks what that role needs.
func askForMissing(d *draft, clause lex.Tokens) bool {
	switch {
	case isCommand(clause):
		return false
	case namesCoin(clause) && clause.Has("market cap|capitalization", "volume|supply|dominance|hashrate"):
		return d.ask("The price role knows only what a coin costs, not its market cap, volume or supply.")
	case isAboutShares(clause) && clause.Has("price|prices|worth|value|trading|doing|quote", "how much"):
		return d.ask("The price role quotes coins and currencies, not shares. " + d.request.Offer())
	case clause.Has("derivative|integral|integrate|differentiate|algebra|calculus|polynomial|quadratic", "solve for x|y", "x squared|cubed|^|+|="):
		return d.ask(`The math role works out numbers, and cannot do algebra or calculus. Try "what is 3 squared plus 5?".`)
	case clause.Has("math|maths|mathematics|arithmetic|calculator|calculation|calculations|equation|sums", "square root"),
		clause.Has("calculate|compute") && !clause.Any(errands),
		clause.Has("# plus|minus|divided|multiplied|+|*|^", "what is # by|into #"):
		return d.ask(`What should the math role work out? Give the whole calculation, such as "what is 17.5% of 2,480?".`)
	case clause.Has("exchange|conversion|currency|forex rate|rates", "convert|exchange currency|currencies|money", "currency conversion|converter|exchange"),
		clause.Has("crypto|cryptocurrency|coin price|prices"), clause.Has("convert") && len(currency.Find(clause.Until(lex.Words("to into")))) > 0 && clause.Count(lex.Number) > 0:
		return d.ask(askCurrencies)
	}
	return false
}
