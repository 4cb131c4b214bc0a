package quantity

import (
	"strings"
)

// expressions are the rules for quantities and the operators between them, from the tightest binding to the loosest.
var expressions = map[string][]rule{
	"Fraction": {
		{"Slashed", first},
		{"Number Denominator", spokenFraction},
		{"a|an? Denominator", func(a []value) value { return spokenFraction([]value{number("1"), a[0]}) }},
	},
	"Parts": {{"Number Denominator", spokenFraction}},
	"Figure": {
		{"Number (and Fraction | Slashed | Parts)", mixedNumber},
		{"Number Denominator", spokenFraction},
		{"Slashed", first},
		{"Number", first},
	},
	"PlainUnit": {
		{"square|sq .? UnitName", raisedUnit(2)},
		{"cubic|cu UnitName", raisedUnit(3)},
		{"UnitName (squared | Touches ^? Two)", raisedUnit(2)},
		{"UnitName (cubed | Touches ^? Three)", raisedUnit(3)},
		{"degrees|degree|deg UnitName", func(a []value) value { return a[0].when(a[0].is(dimTemperature)) }},
		{"UnitName", first},
	},
	"Two":   {{"Number", func(a []value) value { return a[0].when(a[0].t.text == "2") }}},
	"Three": {{"Number", func(a []value) value { return a[0].when(a[0].t.text == "3") }}},
	"One":   {{"Number", func(a []value) value { return a[0].when(a[0].t.isOne()) }}},
	"Unit": {
		{"PlainUnit per|/|a|an PlainUnit", perUnit},
		{"PlainUnit", first},
	},
	"Coin": {{"Currency", func(a []value) value { return a[0].when(a[0].isCoin()) }}},
	"Money": {
		{"Currency Figure Scale? Currency?", func(a []value) value { // "bitcoin 2024" is no amount.
			u := a[0].unit
			return moneyOf(a).when(u.Name == "" || !u.Coin && strings.EqualFold(u.Name, u.Code) || u.Name == "rs")
		}},
		{"Figure Scale? Currency", moneyOf},
		{"Figure Currency Scale", moneyOf},
		{"Figure Place Converting", moneyOf},
		{"(a|an single|whole|full? | One single|whole|full) Currency", func(a []value) value {
			return moneyOf([]value{number("1"), a[len(a)-1]}).when(a[len(a)-1].unit.Name != "")
		}},
		{"Fraction (of a|an? | a|an) Currency", moneyOf},
		{"Fraction of One Currency", func(a []value) value { return moneyOf([]value{a[0], a[2]}) }},
		{"(Figure | a) Subunit", inSubunits},
		{"Figure Currency Subunit", func(a []value) value { return withCents(moneyOf([]value{number("0"), a[1]}), a[0]) }},
		{"Figure Currency and|,? Number Subunit", func(a []value) value { return withCents(moneyOf(a[:2]), a[2]) }},
		{"a Currency and? Number Subunit?", func(a []value) value {
			return withCents(moneyOf([]value{number("1"), a[0]}), a[1]).when(a[0].unit.Name != "")
		}},
		{"Currency Number and Number Subunit", func(a []value) value { return withCents(moneyOf(a[:2]), a[2]) }},
		{"Number Currency Number", func(a []value) value {
			return withCents(moneyOf(a[:2]), a[2]).when(len(a[2].t.text) == 2 && a[1].unit.Name != "")
		}},
		{"Money and a half", func(a []value) value { return andAHalf(a[0]) }},
	},
	"Measure": {
		{"(Figure | Fraction of? a|an) Unit", counted},
		{"a|an single? Unit", func(a []value) value { return counted([]value{number("1"), a[0]}) }},
		{"Number Prime Number", func(a []value) value { // 5'11"
			return compound([]value{counted([]value{a[0], unitValue(units()["foot"])}), a[1], unitValue(units()["inch"])})
		}},
		{"Measure and a half", func(a []value) value { return andAHalf(a[0]) }},
		{"Measure and a quarter", func(a []value) value {
			return a[0].with(apply("+", a[0].t, literal("0.25"))).given().when(a[0].t.isOne())
		}},
		{"Measure and|,? Figure PlainUnit", compound},
		{"Measure Number", func(a []value) value { // "5 foot 10"
			smaller := units()[map[string]string{"feet": "inch", "stone": "lb", "hours": "minute"}[a[0].unit.name]]
			if smaller == nil || a[0].per != nil {
				return value{}
			}
			return compound([]value{a[0], a[1], unitValue(smaller)})
		}},
	},
	"Count": {{"Figure Plural", counted}},
	"Amount": {
		{"Money", first},
		{"Measure", first},
		{"Count", first},
		{"Figure", first},
	},
	"Percent": {
		{"Figure NoModulo PercentWord", func(a []value) value { return percentOf(a[0]) }},
		{"Fraction of? (a | One) PercentWord", func(a []value) value { return percentOf(a[0]) }},
		{"Figure (bps|bp|bips | basis point|points)", func(a []value) value { return percentOf(over(a[0], number("100")).given()) }},
	},
	"PercentWord": patterns("%|percent|percentage|pc | per cent"),
	"Rate": {
		{"Money (per|/|a|an|each | for each|every) (PlainUnit | Currency | Plural)", perUnit},
		{"Number per|a|an PlainUnit", perUnit},
		{"Money Periodic", perUnit},
		{"(Measure | Count) per|/|a|an PlainUnit", perUnit},
	},
	"Periodic": {
		{"hourly", constantUnit("hour")}, {"daily", constantUnit("day")}, {"weekly", constantUnit("week")},
		{"monthly", constantUnit("month")}, {"yearly|annual|annually", constantUnit("year")},
	},
	"Atom": {
		{"Percent", first},
		{"Rate", first},
		{"Amount", first},
		{"Currency", first},
		{"Currency / Currency", func(a []value) value { return a[0].in(a[1].unit) }},
		{"Currency per Currency", func(a []value) value { return a[1].in(a[0].unit) }},
		{"Date", func(a []value) value { return a[0].when(a[0].period.Day) }},
		{"now Today", first},
		{"a|an Denominator", func(a []value) value { return spokenFraction([]value{number("1"), a[0]}) }},
		{"Pronoun It", first},
		{"lparen Sum rparen", bracketed},
		{"pi", func([]value) value { return number("1").with(literal("pi")) }},
		{"e", func([]value) value { return number("e") }},
		{"(a|an|my|our|this|that | The) Adjective? (Money | Number) (Thing | Noun? (AmountNoun | Income | Account | gain|profit|sale|trade|transfer|withdrawal))?", func(a []value) value { return a[0].when(!a[0].isCoin()) }},
		{"(Money | Number) AmountNoun", func(a []value) value { return a[0].when(!a[0].isCoin()) }},
		{"(a|an|my|our|this|that? Adjective? AmountNoun of|for? | my|our) Money", first},
		{"a|an|my|our? AmountNoun of Number", first},
		{"a|an Thing (that|which costs|cost|is | costing|worth | priced at) (Money | Number)", first},
		{"my|our? Money worth? of Coin", heldAs},
		{"my|our|a? Coins Account", first},
		{"number Number", first},
		{"Figure Tenor Noun", infix(times)},
		{"Current? PriceWord of|for (Money | Currency)", priceOf},
		{"Current? Coin Current? PriceWord", priceOf},
		{"about|around|roughly|approximately|exactly|~ (Amount | Percent)", first},
		{"Call", first},
	},
	"Current":   patterns("current|live|latest|spot|present|market|going | today | current market|spot|going"),
	"PriceWord": patterns("price|value|cost|worth"),
	"Pronoun":   patterns("it|that|this | that|this? result|answer | that|this total|sum|number|amount|figure|price|value"),
	"Postfix": {
		{"Atom", first},
		{"Postfix NoModulo PercentWord", func(a []value) value { return percentOf(a[0]) }},
		{"Postfix Touches !", function("!")},
		{"Postfix factorial", function("!")},
		{"Postfix squared", with(raise, "2")},
		{"Postfix cubed", with(raise, "3")},
		{"Postfix doubled", with(multiple, "2")},
		{"Postfix tripled", with(multiple, "3")},
		{"Postfix halved", with(over, "2")},
		{"Postfix degrees|degree|deg", func(a []value) value { a[0].degrees = true; return a[0].when(a[0].isNumber()) }},
		{"Postfix radians|radian|rad", func(a []value) value { return a[0].when(a[0].isNumber()) }},
		{"Postfix raised? to (Ordinal power? | Number power)", infix(raise)},
	},
	"Signed": {
		{"Postfix", first},
		{"Postfix (^ | raised? to? power|exponent of? | raised to) Signed", infix(raise)},
		{"-|minus|negative Signed", negate},
		{"+ Signed", first},
		{"Function", first},
		{"Form", func(a []value) value { a[0].open = true; return a[0] }},
	},
	"Portion": {
		{"Signed", first},
		{"Signed of Portion", infix(portion)},
		{"Denominator of Portion", func(a []value) value { return times(spokenFraction([]value{number("1"), a[0]}), a[1]) }},
		{"half Portion", with(over, "2")},
		{"Percent off of|on|from? Portion", swapped(minus)},
		{"Fraction off Portion", func(a []value) value { return minus(a[1], times(a[1], a[0])) }},
		{"Money off of|on|from? Portion", swapped(minus)},
		{"twice|double Portion", with(multiple, "2")},
		{"triple|thrice|treble Portion", with(multiple, "3")},
		{"quadruple Portion", with(multiple, "4")},
		{"halve Portion", with(over, "2")},
	},
	"Product": {
		{"Portion", first},
		{"Product (*|x|times by? | multiplied|multiply|timesed by|with|times? | lots|groups|sets of) Portion", infix(times)},
		{"Product (/ | divided|divide by|buy) Portion", infix(over)},
		{"Product over Portion", infix(func(a, b value) value { return over(a, b).when(a.isScalar()) })},
		{"Product out of Portion", infix(func(a, b value) value { return over(a, b).when(alike(a, b) != nil) })},
		{"Product (mod|modulo|modulus | Modulo %) Portion", infix(func(a, b value) value { return call("mod", a, b) })},
		{"Product Touches Factor", infix(func(a, b value) value { return times(a, b).when(a.isNumber() && b.isNumber()) })},
		{"Product [of Noun] (at|@ | priced at | at a? price of) Portion Each?", infix(atPrice)},
		{"Product (for|costing | that cost) Portion Each", infix(atPrice)},
		{"Count (at|with|lasting (Measure | Money) (Each | in each) | of (Measure | Money) Each?)", infix(times)},
		{"Product each|apiece for Count", infix(func(a, b value) value { return times(a, b).when(a.isCash()) })},
		{"Product for|over (Measure | Count)", infix(func(a, b value) value { return times(a, b).when(a.per != nil && a.per.measures(b.unit)) })},
	},
	"Factor": {
		{"lparen Sum rparen ^ Signed", func(a []value) value { return raise(bracketed(a), a[1]) }},
		{"lparen Sum rparen", bracketed},
		{"pi", func([]value) value { return number("pi") }},
		{"sqrt Postfix", function("sqrt")},
	},
	"Line": {{"Count at|@ Tag Each?", infix(atPrice)}},
	"Each": patterns("each|apiece | a piece|pop | per|a|each coin|token|unit|share|item|piece"),
	"Sum": {
		{"Measure (after|from Date | from now Today | later Today)", swapped(plus)},
		{"Measure (before Date | prior to Date | ago Today)", swapped(minus)},
		{"Product", first},
		{"Line Comma Line {Comma Line}", func(a []value) value { return total(a...) }},
		{"Sum (+|plus|add | added to|with) Product", infix(plus)},
		{"Sum (-|minus|less|subtract | take away) Product", infix(minus)},
		{"Sum increased|up|raised by (Product | Fraction)", infix(changeBy("+"))},
		{"Sum decreased|reduced|discounted|down by (Product | Fraction)", infix(changeBy("-"))},
		{"Sum (more|greater|higher than | on top of) Product", infix(func(a, b value) value { return plus(b, a).when(!a.bare) })},
		{"Sum (less|fewer|lower than | subtracted|taken|deducted away? from) Product", infix(func(a, b value) value { return minus(b, a).when(!a.bare) })},
	},
}
