package rules

import (
	"cmp"
	"slices"

	"souk/manager/internal/planner/currency"
	"souk/manager/internal/planner/lex"
)

// conversion is which currencies to price in which. Either side may be empty.
type conversion struct {
	from, to []currency.Mention
	// joiner is the operator between the values, if they are wanted as one.
	joiner string
}

// side is what the words before a mention make of it.
type side int

const (
	unmarked side = iota
	// held is what the user has: "25 euros", "per dollar", "from yen".
	held
	// wanted is what the answer should be in: "in euros", "above $90000".
	wanted
	// counted is wanted beyond doubt, and leaves all others held: "how many yen in a dollar".
	counted
)

var determiners = lex.Words("the a an my")

func sideOf(clause lex.Tokens, m currency.Mention) side {
	lead := clause[:m.Start]
	for lead.Last().In(determiners) {
		lead = lead[:len(lead)-1]
	}
	follows := func(words int, phrase string) bool {
		end, ok := lead.Match(len(lead)-words, phrase)
		return ok && end == len(lead)
	}
	hasAmount := m.Amount != "" && (!clause[m.Start].Is("a", "an") || !follows(1, "to|against|vs"))
	switch {
	case follows(1, "above|below|over|under|than|hit|reached|past") && hasAmount:
		return wanted
	case hasAmount, follows(1, "per|from|each"):
		return held
	case follows(2, "how many|much"), follows(2, "number|amount of"), follows(3, "how many|much of"):
		return counted
	case follows(1, "in|to|into|against|vs|/|as"), follows(2, "terms of"):
		return wanted
	}
	return unmarked
}

// arrange decides the direction of a conversion.
func arrange(c priceClause) conversion {
	clause, mentions := c.Tokens, c.mentions
	sides := make([]side, len(mentions))
	for i, m := range mentions {
		sides[i] = sideOf(clause, m)
		// "in yen and rubles" wants both.
		if i > 0 && sides[i] == unmarked && sides[i-1] >= wanted && isList(clause[mentions[i-1].End:m.Start]) {
			sides[i] = sides[i-1]
		}
	}
	var q conversion
	for i, m := range mentions {
		var isWanted bool
		switch {
		case slices.Contains(sides, counted):
			isWanted = sides[i] == counted
		case sides[i] != unmarked:
			isWanted = sides[i] == wanted
		case slices.Contains(sides, wanted) || slices.Contains(sides, held):
			isWanted = !slices.Contains(sides, wanted) && (!m.Coin || !isListed(clause, mentions, i))
		default:
			isWanted = isQuoteOfPair(clause, mentions, i)
		}
		if isWanted {
			q.to = appendNew(q.to, m)
		} else {
			q.from = append(q.from, m)
		}
	}
	q.tidy(clause, c.rest)
	return q
}

// isQuoteOfPair decides among mentions that nothing marks. Coins are priced in money, and else the first in the rest.
func isQuoteOfPair(clause lex.Tokens, mentions []currency.Mention, i int) bool {
	isCoin := func(m currency.Mention) bool { return m.Coin }
	coins := len(slices.DeleteFunc(slices.Clone(mentions), func(m currency.Mention) bool { return !isCoin(m) }))
	switch {
	case coins > 0 && coins < len(mentions):
		return !mentions[i].Coin
	case coins > 0 && isListed(clause, mentions, i) && !clause.Has("between"), coins > 2:
		return false
	}
	return i > 0
}

func isListed(clause lex.Tokens, mentions []currency.Mention, i int) bool {
	return i > 0 && isList(clause[mentions[i-1].End:mentions[i].Start]) ||
		i+1 < len(mentions) && isList(clause[mentions[i].End:mentions[i+1].Start])
}

func isList(between lex.Tokens) bool {
	return between.Has("and|or|,") && len(between.Without(determiners, priceCues).Drop("and|or|,|of")) == 0
}

func appendNew(mentions []currency.Mention, m currency.Mention) []currency.Mention {
	if slices.ContainsFunc(mentions, func(o currency.Mention) bool { return o.Code == m.Code }) {
		return mentions
	}
	return append(mentions, m)
}

// tidy settles what is left once each mention has a side.
func (q *conversion) tidy(clause, rest lex.Tokens) {
	// "I have 20 euros, what are euros worth in yen" names the euros twice.
	q.from = slices.DeleteFunc(slices.Clone(q.from), func(m currency.Mention) bool {
		return m.Amount == "" && slices.ContainsFunc(q.from, func(o currency.Mention) bool {
			return o.Code == m.Code && (o.Amount != "" || o.Start < m.Start)
		})
	})
	// Two on one side that are not a list are a pair: "the rate in pounds to euros", "from yen for a dollar".
	if both := slices.Concat(q.from, q.to); len(both) == 2 && len(q.from) != 1 && !isListed(clause, both, 0) && cmp.Or(both[1].Amount, "1") == "1" {
		q.from, q.to = both[:1], both[1:]
	}
	if len(q.from) == 1 && len(q.to) == 1 && q.from[0].Code == q.to[0].Code {
		q.to = nil
	}
	// Dictation may part an amount from its currency: "dollars to yen for 10".
	if stray := rest.Of(lex.Number); len(stray) == 1 && len(q.from) == 1 && len(q.to) > 0 && q.from[0].Amount == "" &&
		!rest.Has("above|below|over|under|than|hit|reached|past|times|plus|minus|divided|multiplied|*|+|%|percent") {
		q.from[0].Amount, q.from[0].End = stray[0].Text, 0
	}
	switch {
	case len(q.from) < 2:
	case rest.Has("minus|-"):
		q.joiner = " - "
	case rest.Has("together|total|combined|altogether|sum|plus|+|add|portfolio"):
		q.joiner = " + "
	}
}

// isConversion says whether a stretch names both sides of a conversion.
func isConversion(ts lex.Tokens) bool {
	mentions := currency.Find(ts)
	return len(mentions) > 1 && slices.ContainsFunc(mentions[1:], func(m currency.Mention) bool {
		return sideOf(ts, m) == wanted || sideOf(ts, mentions[0]) == counted
	})
}
