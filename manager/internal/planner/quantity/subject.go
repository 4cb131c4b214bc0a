package quantity

import (
	"slices"

	"souk/manager/internal/planner/lex"
)

// subject is what a problem starts from: its one value, the sum of its items, or else what was spoken of before.
func (s *problem) subject(ask *statement, wanted string) (v value, paid bool) {
	values := s.takeAll("Value")
	if len(values) == 2 && !s.cues[vague] {
		if v := atRate(values[0].value, values[1].value, wanted); v.ok() {
			values[0].has("item")
			values[1].has("item")
			return v, false
		}
	}
	var items []value
	for _, st := range values {
		isItem, isBought := st.has("item") || s.addsUp(st.value, wanted), st.has("bought")
		if s.says("Times") {
			st.has("unit")
		}
		paid = st.has("paid") || paid
		switch {
		case st.has("before") && wanted == "original", st.has("after") && wanted != "original",
			len(values) > 1 && (!isItem || !st.isMoney() && !st.isNumber() && !st.is(dimTime)):
			return value{}, false
		case len(values) > 1 && st.t.has("%"): // "20% of $50 and $30"
			return value{}, false
		case isBought && st.isCash() && (s.ts.Has("worth|value") || wanted == "profit" || wanted == "loss"): // What it cost is not what it is worth.
			return value{}, false
		case isBought && !st.isCash() && !s.says("Step") && wanted != "worth" && wanted != "total":
			return value{}, false
		}
		items = append(items, st.value)
	}
	coin := ask.get("coin")
	switch budget := s.value("Budget"); {
	case budget.ok() && len(items) == 0:
		return budget, false
	case budget.ok():
		spent := total(items...)
		return minus(budget, spent).when(wanted == "left" && spent.isCash() && !s.cues[vague] && !s.cues["receiving"]), false
	case coin.ok() && (len(items) != 1 || !items[0].unit.measures(coin.unit)):
		return value{}, false
	case len(items) > 1:
		return total(items...).labelled("Total").when(s.listsItems() && wanted != "left"), paid
	case len(items) == 1:
		if amount := s.value("Times"); amount.ok() {
			if !items[0].bare {
				return times(amount, items[0]), paid
			}
			return moneyOf([]value{amount, items[0]}), paid
		}
		return items[0], paid
	}
	for _, st := range s.statements {
		for _, detail := range st.details {
			if detail.role == "coin" && detail.isCoin() && (st.role == "Price" || st.role == "Move") {
				if s.it.source != nil && s.it.source.unit.measures(detail.unit) {
					return *s.it.source, false
				}
				return detail.value, false
			}
		}
	}
	if s.says("Times") && s.it.source != nil && s.it.source.bare { // "and 5 of them?"
		return moneyOf([]value{s.value("Times"), *s.it.source}).in(s.it.unit), false
	}
	if weekday := s.value("Weekday"); weekday.ok() {
		day := inYear(weekday, s.now.Year())
		return day.with(day.t.noting(assumption(day))).when(weekday.period != nil && (weekday.period.yearly || s.ts.Count(lex.Number) > 0) && !s.ts.Has("ago|from")), false
	}
	if s.it.source != nil && s.says("Price", "On", "Move") {
		return *s.it.source, false
	}
	if s.it.ok() && s.says("Step", "Charge", "Split", "In", "Places", "Percentage", "Per", "Height", "Clock") {
		return s.it, false
	}
	if place := slices.IndexFunc(s.statements, func(st *statement) bool { return st.role == "In" && st.unit.Place }); place >= 0 && s.cues["exchange"] {
		s.statements[place].taken = true // "I am going to France. What is the exchange rate?"
		return s.statements[place].value, false
	}
	return s.topic.when(wanted == "worth"), false
}

// atRate joins a rate and how much of it there is, in either order: "$22 an hour" and "37 hours".
func atRate(a, b value, wanted string) value {
	if b.per == nil {
		a, b = b, a
	}
	if a.per != nil || b.per == nil {
		return value{}
	}
	return atPrice(a, b).when(a.unit.measures(b.per) && (wanted == "total" || wanted == "worth") || a.is(dimLength) && wanted == "length")
}

// addsUp says whether one of several amounts is an item of their total, though nothing but the question says so.
func (s *problem) addsUp(v value, wanted string) bool {
	isWanted := wanted == "total" || wanted == "owed" || wanted == "each" || wanted == "worth" && v.isCoin() || s.says("Budget")
	return isWanted && (v.isMoney() && !s.says("Charge") || v.is(dimTime)) && !v.bare && !s.cues[vague] && (!s.cues["paying"] || !s.cues["receiving"]) &&
		!s.ts.Has("from|now|was|were $|€|£? # now|then|before", "from $|€|£? #")
}

// ownershipVerbs say how the speaker stands to an amount. Only amounts of one stance add up.
var ownershipVerbs = []string{
	"have|has|hold|holds|holding|own|owns|keep", "had|held|owned", "owe|owes|owed", "want|wants|need|needs",
	"pay|paid|spent|spend|cost|costs|bill|price", "receive|received|earn|earned|salary|income", "sold|sell|selling", "bought|buy|buying",
}

// listsItems rules out "I have $50 and the bill is $20", and "I have $1000, what are 2 ETH worth?".
func (s *problem) listsItems() bool {
	first := slices.IndexFunc(s.ts, func(t lex.Token) bool { return t.Kind == lex.Number })
	last := first
	for i, t := range s.ts {
		if t.Kind == lex.Number {
			last = i
		}
	}
	if first < 0 {
		return true
	}
	between := s.ts[first:last]
	opening := s.ts[:first].Drop("want|need|have to", "would|will|does|do it cost", "total cost|price")
	if at, _, ok := opening.Find("what|how"); ok {
		opening = opening[:at]
	}
	isSplit := between.Has("what|how|now") && !between.Has("split|between|among|if")
	return !isSplit && len(slices.DeleteFunc(slices.Clone(ownershipVerbs), func(verbs string) bool { return !opening.Has(verbs) && !between.Has(verbs) })) < 2
}
