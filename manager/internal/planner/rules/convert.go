package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"souk/internal/model/capability"
	"souk/manager/internal/planner/arith"
	"souk/manager/internal/planner/currency"
	"souk/manager/internal/planner/lex"
)

const askCurrencies = `Which coins or currencies should the price role compare? Try "100 dollars in euros" or "the price of bitcoin".`

// completeFrom takes what is to be priced, or its amount, from an earlier step where the clause leaves it unsaid.
func (d *draft) completeFrom(q *conversion, c priceClause) bool {
	var last value
	if len(d.values) > 0 {
		last = d.values[len(d.values)-1]
	}
	switch {
	case len(q.from) > 0:
		lacksAmount := len(q.from) == 1 && q.from[0].Amount == "" && !q.from[0].Coin
		if lacksAmount && last.symbol == "" && c.Has("it|that|result|total") { // "convert that from euros to yen"
			q.from[0].Amount = last.expression
		}
	case last.symbol != "": // "and in euros?"
		q.from = []currency.Mention{{Code: last.symbol, Amount: last.amount}}
	case len(q.to) == 1 && c.Count(lex.Number) == 0 && last.expression == "": // "the exchange rate in Japan"
		q.from, q.to = q.to, nil
	}
	return len(q.from) > 0
}

// completeTo assumes dollars where no currency is named to price in.
func (d *draft) completeTo(q *conversion, c priceClause) bool {
	if len(q.to) > 0 {
		return true
	}
	from, quote := q.from[0], "USD"
	if from.Code == quote {
		quote = "EUR"
	}
	if c.namesUnknownCurrency() || from.Code == "USD" && cmp.Or(from.Amount, "1") != "1" {
		return false
	}
	if !from.Coin {
		d.note(fmt.Sprintf("No second currency was named, so the price is in %s.", quote))
	}
	q.to = []currency.Mention{{Code: quote}}
	return true
}

// namesUnknownCurrency spots "in doubloons", for which dollars would be the wrong answer.
func (c priceClause) namesUnknownCurrency() bool {
	for i, t := range c.Tokens {
		leads := t.Is("in", "to", "into", "many") || t.Is("and") && c.Has("between")
		if leads && slices.Contains(c.unknown, c.Tokens[i+1:].TrimLeft(determiners).At(0)) {
			return true
		}
	}
	return false
}

// addPrices adds a step for each pair, and the arithmetic before and after them.
func (d *draft) addPrices(q conversion, c priceClause) bool {
	start, end := c.mentions[0].Start, c.mentions[len(c.mentions)-1].End
	// In "15% of 200 dollars in euros" the amount is itself a sum.
	if only := &q.from[0]; len(q.from) == 1 && only.Amount != "" && only.End > 0 {
		amount := lex.Token{Kind: lex.Number, Text: only.Amount}
		if problem, ok := arith.Read(c.Tokens[:only.End].Replace(only.Start, only.End, amount)); ok {
			only.Amount, start = d.addMath(problem).expression, 0
		}
	}
	for _, m := range slices.Concat(q.from, q.to) {
		if len(m.Rivals) > 0 {
			d.note(fmt.Sprintf("%q is taken as %s. For another, name its country or its code (%s).", m.Name, m.Code, strings.Join(m.Rivals, ", ")))
		}
	}
	earlier := len(d.values)
	for _, to := range q.to {
		var parts []string
		for _, from := range q.from {
			parts = append(parts, d.addPrice(from, to))
		}
		if q.joiner != "" {
			d.addMath(arith.Problem{Expression: strings.Join(parts, q.joiner)})
		}
	}
	if len(d.values) == earlier {
		return d.ask(askCurrencies)
	}
	// In "half the price of bitcoin" the price is part of a sum.
	around := c.Replace(start, end, d.values[len(d.values)-1].token()).Drop("current? price|value|cost|worth|rate of?")
	compares := c.Tokens[end:].Has("over|than") // "is ETH over 4000" is no division.
	if problem, ok := arith.Read(around); ok && !compares && len(q.to) == 1 && (len(q.from) == 1 || q.joiner != "") {
		d.addMath(problem)
	}
	return true
}

// addPrice adds one conversion, and returns its value as a piece of an expression. The amount is multiplied in there,
// since a worker need give only the price of one unit.
func (d *draft) addPrice(from, to currency.Mention) string {
	if from.Code == to.Code {
		return cmp.Or(from.Amount, "1")
	}
	input := capability.PriceInput{Symbol: from.Code, Currency: to.Code}
	factor := ""
	if cmp.Or(from.Amount, "1") != "1" {
		input.Amount, factor = capability.Decimal(from.Amount), from.Amount+" * "
	}
	expression := factor + d.add(capability.Price, input, numeric(from.Amount).fields("amount")...).Template()
	d.values = append(d.values, value{expression: expression, symbol: from.Code, amount: from.Amount})
	d.subject = from.Code
	if from.Coin && len(from.Name) > len(from.Code) {
		d.subject = from.Name
	}
	return expression
}
