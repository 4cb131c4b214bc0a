package quantity

import (
	"math/big"
	"slices"
	"strconv"
)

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
	return value{kind: percent, t: apply("%", v.t), flags: flags{computed: v.computed && !v.fraction}}
}

func spokenFraction(args []value) value {
	v := over(args[0], args[1])
	v.fraction, v.computed = true, false
	return v
}

func mixedNumber(args []value) value {
	_, whole := args[0].t.whole()
	part := args[1].t.exact()
	v := args[0].with(apply("+", args[0].t, args[1].t)).given()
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
	case a.is(dimCount) && b.isNumber(): // The product is a price, and no count.
		return b.with(apply("*", a.t, b.t))
	}
	return times(a, b).when(b.isCash() && (a.isCounted() || a.isCoin()))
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
		case in == nil || in.Name == "" && in.Code == "USD" && !arg.unit.Coin && slices.Contains(withDollarSign, arg.unit.Code):
			in = arg.unit
		case in.Code != arg.unit.Code && (arg.unit.Code != "USD" || arg.unit.Name == "usd" || !slices.Contains(withDollarSign, in.Code)):
			return value{}
		}
	}
	if !in.is(dimMoney) {
		return value{}
	}
	return value{kind: amount, t: sum.noting(in.note), unit: in}.given()
}

var (
	dollars = []string{"USD", "CAD", "AUD", "NZD", "SGD", "HKD", "TWD", "JMD", "BSD", "FJD"}
	// withDollarSign are the currencies that are written with $.
	withDollarSign = append([]string{"MXN", "ARS", "COP", "CLP", "DOP", "UYU"}, dollars...)
)

func inSubunits(args []value) value {
	count, sub := literal("1"), args[len(args)-1].unit
	if len(args) > 1 {
		count = args[0].t
	}
	whole := value{kind: amount, unit: moneyUnit(sub.Code)}
	whole.t, whole.computed = timesRatio(count, sub.size, big.NewRat(1, 1)), true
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

// towards measures the way from a coin's price to a goal.
func towards(measure func(price, goal value) value) func([]value) value {
	return func(args []value) value { return measure(worth(args[0]), args[1]).labelled("Still to go") }
}

func typed(name string) func([]value) value {
	return func(args []value) value { return keeping(name, args...) }
}

func logarithm(x, base value) value {
	return call("log", x, base)
}

// angular applies a function of an angle, which is in radians unless degrees are named.
func angular(args []value) value {
	if args[1].degrees {
		return call(args[0].name, call("deg", args[1]))
	}
	return call(args[0].name, args[1])
}

// aggregate applies the function that its first argument names to the rest.
func aggregate(args []value) value {
	switch name, items := args[0].name, args[1:]; name {
	case "+":
		return total(items...)
	case "*":
		product := items[0]
		for _, item := range items[1:] {
			product = times(product, item)
		}
		return product
	case "gcd", "lcm":
		return call(name, items...)
	case "range":
		return minus(keeping("max", items...), keeping("min", items...))
	case "median":
		return median(items)
	default:
		return keeping(name, items...)
	}
}

// median is written with min and max, which any math worker knows.
func median(items []value) value {
	if items = alike(items...); len(items) < 2 || slices.ContainsFunc(items, func(v value) bool { return v.t.exact() == nil }) {
		return value{}
	}
	slices.SortStableFunc(items, func(a, b value) int { return a.t.exact().Cmp(b.t.exact()) })
	half := (len(items) + 1) / 2
	lower := keeping("max", items[:half]...)
	if len(items)%2 == 1 {
		return keeping("min", append([]value{lower}, items[half:]...)...).labelled("Median")
	}
	return keeping("avg", lower, keeping("min", items[half:]...)).labelled("Median")
}

func difference(args []value) value {
	if args[0].kind == date {
		return daysBetween(args[0], args[1])
	}
	return keeping("abs", minus(args[0], args[1])).when(len(args) == 2 && args[0].kind == args[1].kind && !args[0].bare)
}

// undo gives what must have stood before a figure was added, or taken away.
func undo(op string) func(result, by value) value {
	return func(result, by value) value {
		if by.kind == percent {
			return over(result, growth(op, by))
		}
		return add(result, map[string]string{"+": "-", "-": "+"}[op], by)
	}
}

func rectangle(sides []value) value {
	if sides[0].isNumber() {
		sides[0].unit = sides[1].unit
	}
	return times(sides[0], sides[1]).labelled("Area").when(sides[0].isNumber() || sides[0].is(dimLength) && sides[1].is(dimLength))
}

// asArea gives an area in a unit, in which its sides are taken to be if they had none.
func asArea(area, in value) value {
	if area.isNumber() {
		area.unit = in.unit
		return area.when(in.isNumber() || in.is(dimArea))
	}
	return area.in(in.unit)
}
