package arith

import (
	"slices"

	"souk/manager/internal/planner/lex"
)

// The word problems here name their figures in any order, so they are read by what each figure is, not by a grammar.

// figures sorts a request's numbers by the word that follows each.
type figures struct {
	rates, people, amounts []term
	rest                   lex.Tokens
}

func figuresOf(tokens lex.Tokens) figures {
	var f figures
	for i := 0; i < len(tokens); i++ {
		if tokens[i].Kind != lex.Number && tokens[i].Kind != lex.Result {
			f.rest = append(f.rest, tokens[i])
			continue
		}
		value := number(tokens[i].Text)
		_, shared := tokens.Match(i-1, "between|among|amongst")
		if end, ok := tokens.Match(i+1, "%|percent", "per cent"); ok {
			f.rates, i = append(f.rates, percent(value)), end-1
		} else if end, ok := tokens.Match(i+1, "people|persons|ways|friends|guests|diners|roommates", "of us"); ok || shared {
			f.people, i = append(f.people, value), end-1
		} else {
			f.amounts = append(f.amounts, value)
		}
	}
	return f
}

var (
	surcharges = lex.Words("tip tips tipping gratuity tax vat gst commission markup interest")
	discounts  = lex.Words("off discount discounted sale")
	shares     = lex.Words("split splitting divide divided share shared each per evenly equally")
	billWords  = lex.Words(`bill check tab meal dinner lunch restaurant total price cost costs item sales leave pay person
		including included plus after add final save saving savings between among amongst`)
)

// readBill reads tips, taxes, discounts and shares of one amount.
func readBill(tokens lex.Tokens) (Problem, bool) {
	f := figuresOf(tokens)
	if len(f.amounts) != 1 || len(f.rates) > 1 || len(f.people) > 1 || len(f.people) == 1 && !tokens.Any(shares) {
		return Problem{}, false
	}
	value, note := f.amounts[0], ""
	switch {
	case len(f.rates) == 0 && tokens.Has("tip|gratuity") && tokens.Has("how much", "what", "calculate"):
		f.rates, note = []term{percent(number("18"))}, "No rate was given for the tip, so 18% is assumed."
	case len(f.rates) == 0 && len(f.people) == 0:
		return Problem{}, false
	}
	wantsTotal := len(f.people) == 1 || tokens.Has("including|included|plus|after|add|with|final|+", "what is total", "in total")
	switch {
	case len(f.rates) == 0:
	case tokens.Has("before|excluding|without|original"), tokens.Has("interest") && tokens.Has("compound|compounded|monthly|month|daily|loan|mortgage"):
		return Problem{}, false
	case tokens.Any(surcharges) && wantsTotal:
		value = plus(value, f.rates[0])
	case tokens.Any(surcharges), tokens.Any(discounts) && tokens.Has("save|saving|savings"):
		value = times(f.rates[0], value)
	case tokens.Any(discounts):
		value = minus(value, f.rates[0])
	default:
		return Problem{}, false
	}
	if len(f.people) == 1 {
		value = over(value, f.people[0])
	}
	return Problem{Expression: value.text, Rest: f.rest.Without(surcharges, discounts, shares, billWords), Note: note}, true
}

// comparisons are questions about two numbers that no operator joins.
var comparisons = []struct {
	phrase, note string
	build        func(a, b term) term
}{
	{"# is what percent|percentage|% of #", "", percentage},
	{"# as percent|percentage|% of #", "", percentage},
	{"# out? of|/ # as|in|to|is what? percent|percentage|%", "", percentage},
	{"percent|percentage|% of|for|is? # out of #", "", percentage},
	{"# is # percent|% of what", "", func(a, b term) term { return over(a, percent(b)) }},
	{"# evenly? divisible by #", "The result is the remainder: 0 means yes, and anything else no.", mod},
	{"how many # s? are? there? in #", "", swapped(over)},
}

func readComparison(tokens lex.Tokens) (Problem, bool) {
	for _, c := range comparisons {
		if start, end, ok := tokens.Find(c.phrase); ok {
			numbers := tokens[start:end].Of(lex.Number)
			value := c.build(number(numbers[0].Text), number(numbers[1].Text))
			return Problem{Expression: value.text, Rest: tokens.Replace(start, end), Note: c.note}, true
		}
	}
	return Problem{}, false
}

// readPercentage reads "three eighths as a percentage".
func readPercentage(tokens lex.Tokens) (Problem, bool) {
	end, after, ok := tokens.Find("as|to|into|in percent|percentage|%")
	start := slices.IndexFunc(tokens[:end], func(t lex.Token) bool { return t.Kind == lex.Number })
	if !ok || start < 0 {
		return Problem{}, false
	}
	p := parser{tokens: tokens[:end]}
	value, read, ok := p.expression(start, sum)
	rest := tokens.Replace(start, after).Drop("convert|express|write")
	return Problem{Expression: times(value, number("100")).text, Rest: rest, Loose: true}, ok && read == end && !value.percent
}

// readPlainSum reads "what is two and two" and "what do five and six make".
func readPlainSum(tokens lex.Tokens) (Problem, bool) {
	start, end, ok := tokens.Find("what is|are # and #", "what do|does # and # make|equal")
	if !ok || end < len(tokens) && tokens[end].Kind != lex.Word {
		return Problem{}, false
	}
	numbers := tokens[start:end].Of(lex.Number)
	return Problem{Expression: plus(number(numbers[0].Text), number(numbers[1].Text)).text, Rest: tokens.Replace(start, end), Loose: true}, true
}

var areaWords = lex.Words("area square footage feet foot ft meters metres meter metre inches yards room rectangle floor wall garden")

// readArea reads the area of a rectangle whose sides are in one unit.
func readArea(tokens lex.Tokens) (Problem, bool) {
	sides := tokens.Without(areaWords)
	start, end, ok := sides.Find("# by|x|* #")
	if !ok || !tokens.Has("area", "square feet|foot|footage|ft|meters|metres|yards|inches") ||
		tokens.Has("inches|yards") && tokens.Has("feet|foot|ft") {
		return Problem{}, false
	}
	value := times(number(sides[start].Text), number(sides[end-1].Text))
	return Problem{Expression: value.text, Rest: sides.Replace(start, end)}, true
}
