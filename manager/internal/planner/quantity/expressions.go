package quantity

import (
	"math/big"
	"slices"
	"strconv"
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
	"PercentWord": sayings("%|percent|percentage|pc | per cent"),
	"Rate": {
		{"Money (per|/|a|an|each | for each|every) (PlainUnit | Currency | Plural)", perUnit},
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
		{"(a|an|my|our|this|that | The) Adjective? (Money | Number) (Thing | Noun? (Sumword | Income | Purse | gain|profit|sale|trade|transfer|withdrawal))?", func(a []value) value { return a[0].when(!a[0].isCoin()) }},
		{"(Money | Number) Sumword", func(a []value) value { return a[0].when(!a[0].isCoin()) }},
		{"(a|an|my|our|this|that? Adjective? Sumword of|for? | my|our) Money", first},
		{"a|an|my|our? Sumword of Number", first},
		{"a|an Thing (that|which costs|cost|is | costing|worth | priced at) (Money | Number)", first},
		{"my|our? Money worth? of Coin", heldAs},
		{"my|our|a? Coins Purse", first},
		{"number Number", first},
		{"Figure Tenor Noun", infix(times)},
		{"Current? PriceWord of|for (Money | Currency)", priceOf},
		{"Current? Coin Current? PriceWord", priceOf},
		{"about|around|roughly|approximately|exactly|~ (Amount | Percent)", first},
		{"Call", first},
	},
	"Current":   sayings("current|live|latest|spot|present|market|going | today | current market|spot|going"),
	"PriceWord": sayings("price|value|cost|worth"),
	"Pronoun":   sayings("it|that|this | that|this? result|answer | that|this total|sum|number|amount|figure|price|value"),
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
	"Each": sayings("each|apiece | a piece|pop | per|a|each coin|token|unit|share|item|piece"),
	"Sum": {
		{"Measure (after|from Date | from now Today | later Today)", swapped(plus)},
		{"Measure (before Date | prior to Date | ago Today)", swapped(minus)},
		{"Product", first},
		{"Sum (+|plus|add | added to|with | increased|up|raised by) Product", infix(plus)},
		{"Sum (-|minus|less|subtract | take away | decreased|reduced|discounted|down by) Product", infix(minus)},
		{"Sum (more|greater|higher than | on top of) Product", infix(func(a, b value) value { return plus(b, a).when(!a.bare) })},
		{"Sum (less|fewer|lower than | subtracted|taken|deducted away? from) Product", infix(func(a, b value) value { return minus(b, a).when(!a.bare) })},
	},
}

func first(args []value) value { return args[0] }

// infix refuses "the sum of 3 and 4 divided by 2", which has two readings.
func infix(op func(a, b value) value) func([]value) value {
	return func(args []value) value {
		result := op(args[0], args[1]).when(!args[0].open)
		result.open = args[1].open
		return result
	}
}

func swapped(op func(a, b value) value) func([]value) value {
	return func(args []value) value { return op(args[1], args[0]) }
}

func with(op func(a, b value) value, operand string) func([]value) value {
	return func(args []value) value {
		result := op(args[0], number(operand))
		result.open = args[0].open
		return result
	}
}

func function(name string) func([]value) value {
	return func(args []value) value { return call(name, args...) }
}

// multiple keeps the type of what it multiplies: twice 25% is 50%.
func multiple(v, by value) value {
	if v.kind == percent {
		return asPercent(times(v, by))
	}
	return times(v, by)
}

func raise(a, b value) value {
	return call("^", a, b)
}

func negate(args []value) value {
	v := args[0]
	if v.kind == date || v.bare {
		return value{}
	}
	v.t = apply(opNegate, v.t)
	return v
}

func bracketed(args []value) value {
	v := operand(args[0])
	if v.ok() {
		v.t, v.open, v.fraction = apply(opBrackets, v.t), false, v.t.op == "/"
	}
	return v
}

func percentOf(v value) value {
	if !v.isNumber() {
		return value{}
	}
	return value{kind: percent, t: apply("%", v.t), traits: traits{worked: v.worked && !v.fraction}}
}

func spokenFraction(args []value) value {
	v := over(args[0], args[1])
	v.fraction, v.worked = true, false
	return v
}

func mixedNumber(args []value) value {
	_, whole := args[0].t.whole()
	part := args[1].t.exact()
	v := plus(args[0], args[1]).given()
	v.fraction = true
	return v.when(whole && part != nil && part.Cmp(big.NewRat(1, 1)) < 0)
}

func portion(a, b value) value {
	size := a.t.exact()
	return times(a, b).when(a.kind == percent || a.isNumber() && (a.fraction || size != nil && !size.IsInt()))
}

// atPrice is "3 coffees at $4", "2 ETH at 1800", "40 hours at $20 an hour" or "300 km at 60 km/h".
func atPrice(a, b value) value {
	switch {
	case a.bare || b.bare, a.t.has(opExchange): // "$1000 of BTC at $50000" is a cost and a price.
		return value{}
	case b.per != nil && a.unit.measures(b.per):
		return times(a, b)
	case b.per != nil && a.unit.measures(b.unit):
		return over(a, b)
	case b.per.is(dimCount) && a.isCounted():
		b.per = nil
	case a.isCoin() && b.isNumber():
		b.unit = quote
	}
	return times(a, b).when(b.isCash() && (a.isCounted() || a.isCoin()) || a.is(dimCount) && b.isNumber())
}

func constantUnit(name string) func([]value) value {
	return func([]value) value { return unitValue(units()[name]) }
}

func raisedUnit(power int) func([]value) value {
	return func(args []value) value {
		if !args[0].is(dimLength) {
			return value{}
		}
		return unitValue(args[0].unit.raised(power))
	}
}

func perUnit(args []value) value {
	v := args[0]
	v.per = args[1].unit
	return v.when(args[0].per == nil && args[1].per == nil && !v.unit.measures(v.per) || v.unit.is(dimTime) && v.unit != v.per && !v.bare)
}

func counted(args []value) value {
	return args[1].with(args[0].t).given()
}

func andAHalf(v value) value {
	_, whole := v.t.whole()
	return v.with(apply("+", v.t, literal("0.5"))).given().when(whole)
}

// compound is "3 hours 20 minutes": an amount, and one in a smaller unit.
func compound(args []value) value {
	rest := counted(args[1:])
	return plus(args[0], rest).given().when(args[0].unit.measures(rest.unit) && rest.unit.size.Cmp(args[0].unit.size) < 0)
}

// moneyOf multiplies the figures and scales among its arguments. A name after "$" says which dollar or peso it is.
func moneyOf(args []value) value {
	var in *unit
	sum := literal("1")
	for _, arg := range args {
		switch {
		case arg.unit == nil:
			sum = scaled(sum, arg.t)
		case in == nil || in.Name == "" && in.Code == "USD" && !arg.unit.Coin && slices.Contains(dollars, arg.unit.Code):
			in = arg.unit
		case in.Code != arg.unit.Code && (arg.unit.Code != "USD" || arg.unit.Name == "usd" || !slices.Contains(dollars, in.Code)):
			return value{}
		}
	}
	if !in.is(dimMoney) {
		return value{}
	}
	return value{kind: amount, t: sum.noting(in.note), unit: in}.given()
}

// dollars are the currencies that are written with $.
var dollars = []string{"USD", "CAD", "AUD", "NZD", "SGD", "HKD", "TWD", "JMD", "BSD", "FJD", "MXN", "ARS", "COP", "CLP", "DOP", "UYU"}

func inSubunits(args []value) value {
	count, sub := literal("1"), args[len(args)-1].unit
	if len(args) > 1 {
		count = args[0].t
	}
	whole := value{kind: amount, unit: moneyUnit(sub.Code)}
	whole.t, whole.worked = timesRatio(count, sub.size, big.NewRat(1, 1)), true
	v := whole.given()
	v.source = &whole
	return v
}

func withCents(sum, cents value) value {
	if !sum.isCash() {
		return value{}
	}
	_, whole := sum.t.whole()
	n, wholeCents := cents.t.whole()
	return sum.with(apply("+", sum.t, apply("%", literal(strconv.Itoa(n))))).given().when(whole && wholeCents && n < 100)
}

// heldAs is "$500 worth of BTC", at the market's price whatever is supposed later.
func heldAs(args []value) value {
	if !args[0].isCash() {
		return value{}
	}
	v := args[0].in(args[1].unit)
	v.t.exchange.actual = true
	return v
}

func priceOf(args []value) value {
	return worth(args[0]).when(args[0].isCoin())
}
