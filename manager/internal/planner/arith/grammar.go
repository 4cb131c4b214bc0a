package arith

// How tightly each kind of operator binds. A form's slot takes operators at its own level and above.
const (
	sum = iota + 1
	product
	// portion is "of": "10 divided by half of 4" divides by 2.
	portion
	sign
	power
	atom
)

// operator joins the value before its phrase (A) to the one after it (B). A suffix has no B.
type operator struct {
	phrase string
	level  int
	build  func(a, b term) term
}

func plus(a, b term) term  { return change(a, " + ", b) }
func minus(a, b term) term { return change(a, " - ", b) }
func times(a, b term) term { return binary(a, " * ", b, product) }
func over(a, b term) term  { return binary(a, " / ", b, product) }
func mod(a, b term) term   { return binary(a, " mod ", b, product) }

func raise(a, b term) term {
	return term{text: a.within(atom) + "^" + b.within(power), level: power, worked: true}
}

func swapped(build func(a, b term) term) func(a, b term) term {
	return func(a, b term) term { return build(b, a) }
}

// change reads the 15% in "80 plus 15%" as 15% of 80, as a pocket calculator does. Like every builder it writes each
// operand once, or nesting would double the text at each level.
func change(base term, symbol string, by term) term {
	if by.percent && !base.percent {
		return times(base, binary(number("1"), symbol, by, sum))
	}
	result := binary(base, symbol, by, sum)
	result.percent = base.percent && by.percent
	return result
}

var infixes = []operator{
	{"+|plus|add", sum, plus},
	{"added to|with", sum, plus},
	{"increased|up by", sum, plus},
	{"more|greater than", sum, swapped(plus)},
	{"less|fewer than", sum, swapped(minus)},
	{"subtracted|taken|deducted away? from", sum, swapped(minus)},
	{"-|minus|less|subtract", sum, minus},
	{"take away", sum, minus},
	{"decreased|reduced|discounted|down by", sum, minus},
	{"*|x|times by?", product, times},
	{"multiplied|multiply|timesed by|with|times?", product, times},
	{"lots|groups|sets of", product, times},
	{"/|over", product, over},
	{"divided|divide|split by|into|between|among?", product, over},
	{"mod|modulo|modulus", product, mod},
	{"^", power, raise},
	{"raised? to? power|exponent of?", power, raise},
	{"raised to", power, raise},
}

var suffixes = []operator{
	{"%|percent|percentage", atom, func(a, _ term) term { return percent(a) }},
	{"per cent", atom, func(a, _ term) term { return percent(a) }},
	{"!|factorial", atom, func(a, _ term) term { return factorial(a) }},
	{"squared", atom, func(a, _ term) term { return raise(a, number("2")) }},
	{"cubed", atom, func(a, _ term) term { return raise(a, number("3")) }},
	{"doubled", atom, func(a, _ term) term { return times(a, number("2")) }},
	{"tripled", atom, func(a, _ term) term { return times(a, number("3")) }},
	{"halved", atom, func(a, _ term) term { return over(a, number("2")) }},
	{"degrees|degree|deg", atom, func(a, _ term) term { a.degrees = true; return a }},
	{"radians|radian|rad", atom, func(a, _ term) term { return a }},
}

// form is an operation that leads with its name. Its pattern is phrases around slots: "_" takes a value, and "…" a
// list of two or more. The first form that fits wins.
type form struct {
	pattern string
	level   int
	build   func(args []term) term
}

func pair(build func(a, b term) term) func([]term) term {
	return func(args []term) term {
		result := args[0]
		for _, arg := range args[1:] {
			result = build(result, arg)
		}
		return result
	}
}

func with(build func(a, b term) term, operand string) func([]term) term {
	return func(args []term) term { return build(args[0], number(operand)) }
}

func function(name string) func([]term) term {
	return func(args []term) term { return call(name, args...) }
}

// angular builds a function of an angle, which is in radians unless degrees are named.
func angular(name string) func([]term) term {
	return func(args []term) term {
		if args[0].degrees {
			return call(name, call("deg", args[0]))
		}
		return call(name, args[0])
	}
}

func percentage(part, whole term) term {
	return times(over(part, whole), number("100"))
}

func percentChange(from, to term) term {
	return times(minus(over(to, from), number("1")), number("100"))
}

var forms = []form{
	{"add|sum|total|adding|addition up|together? of? …", sum, pair(plus)},
	{"add|adding _ to|onto|with _", sum, pair(swapped(plus))},
	{"subtract|take|deduct|remove|minus|subtracting away? _ away? from|off of? _", sum, pair(swapped(minus))},
	{"subtract|subtraction of? _ and|by _", sum, pair(minus)},
	{"percent|percentage|% change|increase|decrease|growth|difference|gain|drop is? it? from|between _ to|and _", sum, pair(percentChange)},
	{"difference between|of _ and _", sum, func(args []term) term { return call("abs", binary(args[0], " - ", args[1], sum)) }},
	{"increase|raise _ by _", sum, pair(plus)},
	{"decrease|reduce|discount|lower _ by _", sum, pair(minus)},
	{"multiply|multiplying|times _ by|with|to _", sum, pair(times)},
	{"multiply|product|multiplication together? of? …", sum, pair(times)},
	{"remainder of|when|if|from|for|after? you|i|we? divide|dividing? _ is? divided? by|/ _", portion, pair(mod)},
	{"divide|dividing|split|share _ evenly|equally? by|into|between|among|amongst|with|in _", sum, pair(over)},
	{"split|divide _ evenly|equally? _ ways", sum, pair(over)},
	{"quotient|ratio|division of _ and|to|by _", sum, pair(over)},
	{"how many times does|can|will|would|do? _ go|goes|fit|fits into|in _", sum, pair(swapped(over))},
	{"what percent|percentage|% of _ is _", sum, pair(swapped(percentage))},
	{"what percent|percentage|% is _ out? of _", sum, pair(percentage)},
	{"raise _ to power of? _", sign, pair(raise)},
	{"average|mean|avg of? …", sum, function("avg")},
	{"max|maximum|largest|biggest|greatest of? …", sum, function("max")},
	{"min|minimum|smallest|least of? …", sum, function("min")},
	{"gcd|gcf|hcf of? …", sum, function("gcd")},
	{"greatest|highest common divisor|factor|denominator of? …", sum, function("gcd")},
	{"lcm of? …", sum, function("lcm")},
	{"least|lowest common multiple of? …", sum, function("lcm")},
	{"round _ to _ decimal|decimals|places|dp|digits place|places|points?", sum, function("round")},
	{"round _ up", sum, function("ceil")},
	{"round _ down", sum, function("floor")},
	{"round ( … )", sum, function("round")},
	{"round off? _ to nearest whole|integer", sum, function("round")},
	{"round off? _", sum, function("round")},
	{"root ( … )", sum, function("root")},
	{"log ( … )", sum, function("log")},
	{"square|squared|sq root|route|roots of|for? _", sign, function("sqrt")},
	{"cube|cubed|cubic root of? _", sign, function("cbrt")},
	{"sqrt|squareroot|root of? _", sign, function("sqrt")},
	{"cbrt of? _", sign, function("cbrt")},
	{"square of? _", sign, with(raise, "2")},
	{"cube of? _", sign, with(raise, "3")},
	{"double|twice of? _", sign, with(times, "2")},
	{"triple|thrice of? _", sign, with(times, "3")},
	{"halve _", sign, with(over, "2")},
	{"reciprocal|inverse of _", sign, with(swapped(over), "1")},
	{"antilog of? _", sign, with(swapped(raise), "10")},
	{"factorial of? _", sign, func(args []term) term { return factorial(args[0]) }},
	{"abs|absolute value? of? _", sign, function("abs")},
	{"floor of? _", sign, function("floor")},
	{"ceil|ceiling of? _", sign, function("ceil")},
	{"natural log|logarithm of? _", sign, function("ln")},
	{"ln of? _", sign, function("ln")},
	{"log|logarithm to? base _ of _", atom, pair(swapped(logarithm))},
	{"log|logarithm of? _ to|in|with? base _", sign, pair(logarithm)},
	{"log _ ( _ )", atom, pair(swapped(logarithm))}, // log2(8) scans as "log", 2 and a bracket.
	{"log|logarithm of? _", sign, function("log")},
	{"exp of? _", sign, function("exp")},
	{"sin|sine of? _", sign, angular("sin")},
	{"cos|cosine of? _", sign, angular("cos")},
	{"tan|tangent of? _", sign, angular("tan")},
	{"asin|arcsin|arcsine of? _", sign, function("asin")},
	{"acos|arccos|arccosine of? _", sign, function("acos")},
	{"atan|arctan|arctangent of? _", sign, function("atan")},
	{"deg ( _ )", sum, function("deg")},
}

func logarithm(x, base term) term {
	return call("log", x, base)
}
