package quantity

import (
	"slices"
)

// operand lets a coin with no amount stand for its price, as in "BTC times 2". Other bare units are no operands.
func operand(v value) value {
	if v.bare {
		return worth(v).when(v.isCoin())
	}
	return v
}

// alike gives values one type, so that they can be added or compared. A plain number takes the type of the others.
func alike(values ...value) []value {
	values = slices.Clone(values)
	var common value
	for i := range values {
		v := operand(values[i])
		switch values[i] = v; {
		case v.kind != amount && v.kind != percent:
			return nil
		case !common.ok() || common.isNumber():
			common = v
		case v.unit.is(dimMoney) && common.unit.is(dimMoney) && v.unit.Code != common.unit.Code:
			common.unit = quote
		case v.unit != nil && v.unit.measures(common.unit) && v.unit.size != nil && v.unit.size.Cmp(common.unit.size) < 0:
			common.unit = v.unit
		}
	}
	for i, v := range values {
		switch {
		case v.kind != common.kind, v.unit.is(dimTemperature) && v.unit.name != common.unit.name:
			return nil
		case v.isNumber() && (common.isNumber() || common.isCash() || common.is(dimCount)):
			v.unit = common.unit
		case v.kind == percent:
		case v.per != nil || common.per != nil:
			v = v.in(common.unit).each(common.per)
		default:
			v = v.in(common.unit)
		}
		if values[i] = v; !v.ok() {
			return nil
		}
	}
	return values
}

func plus(a, b value) value { return add(a, "+", b) }

func minus(a, b value) value { return add(a, "-", b) }

// add reads the 15% in "80 plus 15%" as 15% of 80, as a pocket calculator does.
func add(a value, op string, b value) value {
	switch {
	case a.kind == date || b.kind == date:
		return addToDate(a, op, b)
	case a.kind == amount && b.kind == percent:
		return times(a, growth(op, b))
	case b.isSpokenPart() && !a.fraction && (a.unit != nil || len(a.t.text) > 1): // "90 minus a third" may be 60.
		return value{}
	}
	both := alike(a, b)
	if both == nil {
		return value{}
	}
	return both[0].with(apply(op, both[0].t, both[1].t))
}

// changeBy reads the fraction in "reduce 900 by a third" as a part of the amount.
func changeBy(op string) func(a, b value) value {
	return func(a, b value) value {
		if b.fraction && b.isNumber() && b.t.op == "/" && !a.fraction {
			b = asPercent(b)
		}
		return add(a, op, b)
	}
}

// growth is the factor 1 + rate, or 1 - rate.
func growth(op string, rate value) value {
	return number("1").with(apply(op, literal("1"), rate.t))
}

func times(a, b value) value {
	a, b = operand(a), operand(b)
	switch {
	case a.kind != amount && a.kind != percent, b.kind != amount && b.kind != percent:
		return value{}
	case a.isScalar() && b.isScalar():
		return number("1").with(apply("*", a.t, b.t))
	case b.isScalar(), b.is(dimCount) && (a.isMoney() || a.isMeasure()):
		return a.with(apply("*", a.t, b.t))
	case a.isScalar(), a.is(dimCount) && (b.isMoney() || b.isMeasure()):
		return b.with(apply("*", a.t, b.t))
	case a.per != nil && b.per == nil:
		return timesRate(b, a)
	case b.per != nil && a.per == nil:
		return timesRate(a, b)
	case a.isCoin() && b.isCash():
		return b.with(apply("*", a.t, b.t))
	case a.is(dimLength) && b.is(dimLength):
		area := a.with(apply("*", a.t, b.in(a.unit).t))
		area.unit = a.unit.raised(2)
		return area
	case a.is(dimArea) && b.is(dimLength):
		volume := b.with(apply("*", a.in(b.unit.raised(2)).t, b.t))
		volume.unit = b.unit.raised(3)
		return volume
	}
	return value{}
}

// timesRate is "3 hours at $20 an hour".
func timesRate(quantity, rate value) value {
	if !quantity.unit.measures(rate.per) || !rate.each(quantity.unit).ok() {
		return value{}
	}
	product := rate.with(apply("*", quantity.in(rate.per).t, rate.t))
	product.per = nil
	return product
}

func over(a, b value) value {
	a, b = operand(a), operand(b)
	switch {
	case a.kind != amount && a.kind != percent, b.kind != amount && b.kind != percent:
		return value{}
	case a.kind == percent && b.kind == percent:
		return number("1").with(apply("/", a.t, b.t))
	case b.isScalar(), a.isNumber() && b.is(dimCount):
		return a.with(apply("/", a.t, b.t))
	case a.unit == nil || a.per != nil:
		return value{}
	case b.per != nil: // $100 at $4 a kg is so many kg.
		if a = a.in(b.unit); !a.ok() {
			return value{}
		}
		quotient := a.with(apply("/", a.t, b.t))
		quotient.unit = b.per
		return quotient
	case a.unit.dim == b.unit.dim && (!a.isCash() || !b.isCoin()) && (!a.is(dimCount) || a.unit.measures(b.unit)):
		both := alike(a, b)
		if both == nil {
			return value{}
		}
		return number("1").with(apply("/", both[0].t, both[1].t))
	}
	rate := a.with(apply("/", a.t, b.t))
	if rate.per = b.unit; b.t.isOne() {
		rate.t = a.t
	}
	return rate
}

// call applies a function that takes and gives plain numbers.
func call(name string, args ...value) value {
	terms := make([]*term, len(args))
	for i, arg := range args {
		if terms[i] = arg.t; !arg.isScalar() {
			return value{}
		}
	}
	return number("1").with(apply(name, terms...))
}

// keeping applies a function whose result has the type of its arguments.
func keeping(name string, args ...value) value {
	if args = alike(args...); args == nil {
		return value{}
	}
	terms := make([]*term, len(args))
	for i, arg := range args {
		terms[i] = arg.t
	}
	return args[0].with(apply(name, terms...))
}

func asPercent(v value) value {
	v.kind, v.computed = percent, true
	return v.when(v.t != nil && v.unit == nil && v.period == nil)
}

// share is what percentage a part is of a whole.
func share(part, whole value) value {
	both := alike(part, whole)
	if both == nil {
		return value{}
	}
	return asPercent(call("/", value{kind: amount, t: both[0].t}, value{kind: amount, t: both[1].t}))
}

func total(values ...value) value {
	sum := values[0]
	for _, v := range values[1:] {
		sum = plus(sum, v).when(v.kind == sum.kind)
	}
	return sum
}
