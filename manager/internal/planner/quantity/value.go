package quantity

import (
	"time"

	"souk/manager/internal/plan"
)

type kind int

const (
	// invalid is the value of an operation whose types do not fit. Any operation on it gives it again.
	invalid kind = iota
	// amount is a number, with a unit or without.
	amount
	// percent has the fraction as its term: 20% and not 20.
	percent
	date
	// word is only a name, such as that of a charge.
	word
)

// value is a typed quantity.
type value struct {
	kind kind
	t    *term
	// unit and per are the km and the hour of "60 km per hour".
	unit, per *unit
	// name is the kind of charge, or the role that a pattern gave the value.
	name string
	// period is set if the value is a date as it was written.
	period *Period
	// figure says how the answer names the value.
	figure *plan.Figure
	// source is the money that the value was converted from, and sourceDay the day of that rate.
	source    *value
	sourceDay time.Time
	flags
}

// flags say how a value was put.
type flags struct {
	// computed: there is an operation in it. bare: it is a unit with no number. fraction: "of" may follow it.
	computed, bare, fraction bool
	// open: it ends in a list, so that an operator after it could belong to the last item or to the whole.
	open bool
	// degrees: it is an angle, or a temperature on no named scale.
	degrees bool
	// unsure: it is one number as written, but in a list could be two, as 3,4 could.
	unsure bool
	// converted: its unit was asked for.
	converted bool
}

func number(text string) value {
	return value{kind: amount, t: literal(text)}
}

func (v value) ok() bool {
	return v.kind == word || v.kind != invalid && v.t != nil && v.t.size <= maxTermSize
}
func (v value) isNumber() bool  { return v.kind == amount && v.unit == nil && v.per == nil }
func (v value) isScalar() bool  { return v.isNumber() || v.kind == percent }
func (v value) isMoney() bool   { return v.is(dimMoney) }
func (v value) isCoin() bool    { return v.isMoney() && v.unit.Coin }
func (v value) isCash() bool    { return v.isMoney() && !v.unit.Coin }
func (v value) isMeasure() bool { return v.unit != nil && v.unit.size != nil && v.per == nil }
func (v value) isCounted() bool { return v.isNumber() || v.is(dimCount) }

func (v value) isSpokenPart() bool {
	return v.isNumber() && v.fraction && !v.computed && v.t.op == "/"
}

func (v value) is(dim string) bool {
	return v.kind == amount && v.unit.is(dim) && v.per == nil
}

// with gives a value of the same type, worked out by another term.
func (v value) with(t *term) value {
	if t == nil || !v.ok() {
		return value{}
	}
	return value{kind: v.kind, t: t, unit: v.unit, per: v.per, flags: flags{computed: true}}
}

// given marks a value as one that was stated, though it may have taken arithmetic to write: "5 feet 10 inches".
func (v value) given() value {
	if v.computed = false; v.ok() {
		if text, ends := decimal(v.t.exact()); ends && v.isMoney() && text[0] != '-' {
			v.t = literal(text).noting(v.t.notes())
		}
	}
	return v
}

func (v value) labelled(label string) value {
	v.figure = &plan.Figure{Label: label}
	return v
}

func (v value) when(holds bool) value {
	if !holds {
		return value{}
	}
	return v
}

// in converts to another unit. Money gets a rate, which is filled in later.
func (v value) in(to *unit) value {
	switch {
	case v.kind != amount || v.unit == nil || to == nil:
		return value{}
	case v.unit.is(dimMoney) && to.is(dimMoney) && v.unit.Code != to.Code:
		t := apply(opExchange, v.t)
		t.exchange = &exchange{from: v.unit.Code, to: to.Code}
		v.t, v.bare = t, false
	default:
		if v.t = rescale(v.t, v.unit, to); v.t == nil {
			return value{}
		}
	}
	v.unit, v.source = to, nil
	return v
}

// each converts the unit that a rate is per. Pay by the hour has no fixed ratio to pay by the week.
func (v value) each(per *unit) value {
	if v.per == nil || !v.per.measures(per) || (v.unit == nil || v.unit.is(dimMoney)) && v.per.isUnderADay() != per.isUnderADay() {
		return value{}
	}
	if v.t = rescale(v.t, per, v.per); v.t == nil {
		return value{}
	}
	v.per = per
	return v
}

// worth is money in the currency of the answer.
func worth(v value) value {
	return v.in(quote).when(v.isMoney())
}
