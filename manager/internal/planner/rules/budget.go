package rules

import (
	"strings"

	"souk/internal/model/money"
	"souk/manager/internal/planner/lex"
)

// limits introduce a budget. Each speaks of spending on the query itself, so "is BTC above $90000" sets none.
var limits = []string{
	"spend|spending|pay|paying|use|using|costing at most",
	"spend|spending|pay|paying|use|using|costing no|not more than",
	"spend|spending|pay|paying|costing less than",
	"spend|spending|pay|paying up to",
	"spend|spending a? under|only|max|maximum of?",
	"do not spend|pay|use|exceed|go more|over|above? than?",
	"without spending|paying more|over than?",
	"keep it|the? cost|spend|spending|total? under|below",
	"with|on|within a? max|maximum? budget of?",
	"max|maximum spend|cost|budget of|is|:?",
}

// closingLimits introduce a budget only in a phrase of their own, at either end of the query.
var closingLimits = []string{"my? budget of|is|:|=?", "for? under", "for? less than", "for? at most", "for? no more than", "max|maximum"}

// TakeBudget removes phrases such as "spend at most 2 cents", and returns the lowest amount among them.
func TakeBudget(tokens lex.Tokens) (lex.Tokens, *money.Amount) {
	var lowest *money.Amount
	var kept lex.Tokens
	for i := 0; i < len(tokens); i++ {
		amount, end, ok := budgetAt(tokens, i)
		if !ok {
			kept = append(kept, tokens[i])
			continue
		}
		for kept.Last().Is("but") {
			kept = kept[:len(kept)-1]
		}
		if lowest == nil || amount < *lowest {
			lowest = &amount
		}
		i, _ = tokens.Match(end, "on this|it", "in? total", "or less", "max")
		i--
	}
	return kept, lowest
}

func budgetAt(tokens lex.Tokens, i int) (money.Amount, int, bool) {
	if at, ok := tokens.Match(i, limits...); ok {
		return amountAt(tokens, at)
	}
	at, ok := tokens.Match(i, closingLimits...)
	if !ok {
		return 0, 0, false
	}
	amount, end, ok := amountAt(tokens, at)
	starts := i == 0 || tokens[i-1].In(lex.Punctuation, conjunctions) || tokens[i-1].Is("(") || tokens[i].Is("for", "budget")
	ends := end == len(tokens) || tokens[end].In(lex.Punctuation, conjunctions) || tokens[end].Is(")")
	// A larger sum is part of the request: "for under $700, book a flight", "my budget is 500, what is 15% of it".
	return amount, end, ok && starts && ends && amount <= money.Unit && !tokens[at:end].Has("# ,", "# and")
}

// amountAt reads "$0.02", "0.02 USDC", "2 cents" or "half a cent", rounding down.
func amountAt(tokens lex.Tokens, at int) (money.Amount, int, bool) {
	at, _ = tokens.Match(at, "$")
	decimal, end := tokens.At(at).Text, at+1
	if next, ok := tokens.Match(at, "half a"); ok {
		decimal, end = "0.5", next
	} else if tokens.At(at).Is("a") && tokens.At(end).Is("cent", "penny", "dollar") {
		decimal = "1"
	} else if tokens.At(at).Kind != lex.Number {
		return 0, 0, false
	}
	if tokens.At(end).Is("cent", "cents", "penny", "pennies", "c", "¢") {
		decimal, end = lex.Shift(decimal, -2), end+1
	} else if next, ok := tokens.Match(end, "usdc|usd|dollar|dollars|$"); ok {
		end = next
	} else if tokens.At(end).Is("%", "percent") {
		return 0, 0, false
	}
	whole, fraction, _ := strings.Cut(decimal, ".")
	amount, err := money.Parse(whole + "." + fraction[:min(len(fraction), 7)])
	return amount, end, err == nil
}
