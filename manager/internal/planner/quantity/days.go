package quantity

import (
	"fmt"
	"strconv"
	"time"

	"souk/manager/internal/plan"
)

// A date is worked with as the number of its day, counted from 1 January 1970.

const (
	dayLayout     = "2 Jan 2006"
	longDayLayout = "2 January 2006"
)

func dateValue(p Period) value {
	return value{kind: date, period: &p, t: dayNumber(p.Start)}
}

func dayNumber(t time.Time) *term {
	n := t.Truncate(day).Unix() / int64(day/time.Second)
	if n < 0 {
		return apply(opNegate, literal(strconv.FormatInt(-n, 10)))
	}
	return literal(strconv.FormatInt(n, 10))
}

// dayOf is the one day that a date stands for.
func dayOf(v value) (time.Time, bool) {
	if v.kind != date || v.period != nil && !v.period.Day {
		return time.Time{}, false
	}
	n, ok := v.t.whole()
	return time.Unix(0, 0).UTC().AddDate(0, 0, n), ok
}

// inYear moves a date that was given with no year to some year.
func inYear(v value, year int) value {
	if v.period == nil || !v.period.yearly || !v.period.Day {
		return v
	}
	start, ok := dateOf(year, int(v.period.Start.Month()), v.period.Start.Day())
	p := *v.period
	p.Start = start
	return dateValue(p).when(ok)
}

func addToDate(a value, op string, b value) value {
	switch {
	case a.kind == date && b.kind == date:
		return daysBetween(b, a).when(op == "-")
	case b.kind == date:
		return addToDate(b, op, a).when(op == "+")
	case a.period != nil && a.period.Assumed && !a.period.yearly && a.period.To == a.period.From+1: // Which Friday?
		return value{}
	case a.period != nil:
		a = inYear(a, a.period.thisYear)
	}
	start, ok := dayOf(a)
	if !ok || !b.is(dimTime) {
		return value{}
	}
	days := b.in(units()["day"])
	if months := b.unit.monthsIn(); months > 0 {
		n, whole := b.in(units()["month"]).t.whole()
		sign := map[string]int{"+": 1, "-": -1}[op]
		days = number(strconv.Itoa(sign * int((shift(start, sign*n, "month").Unix()-start.Unix())/86400))).when(whole && n < maxLength)
	}
	if !days.ok() {
		return value{}
	}
	_, whole := days.t.whole()
	return a.with(apply(op, a.t, days.t).noting(assumption(a))).when(whole)
}

func assumption(v value) string {
	if v.period == nil || !v.period.Assumed {
		return ""
	}
	return fmt.Sprintf("The date is taken as %s.", v.period.Start.Format(dayLayout))
}

// daysBetween counts from one day to another. A date with no year takes the one that puts them in order.
func daysBetween(from, to value) value {
	yearly := func(v value) bool { return v.period != nil && v.period.yearly }
	if yearly(from) && yearly(to) {
		from = inYear(from, from.period.thisYear)
	}
	start, okStart := dayOf(from)
	end, okEnd := dayOf(to)
	switch {
	case yearly(to):
		if end, _ = dayOf(inYear(to, start.Year())); end.Before(start) {
			end = end.AddDate(1, 0, 0)
		}
		to = inYear(to, end.Year())
	case yearly(from):
		if start, _ = dayOf(inYear(from, end.Year())); start.After(end) {
			start = start.AddDate(-1, 0, 0)
		}
		from = inYear(from, start.Year())
	case to.period != nil && to.period.Assumed && end.Before(start): // "until Friday"
		end = end.AddDate(0, 0, 7)
		to.t = dayNumber(end)
	}
	if !okStart || !okEnd || !from.ok() || !to.ok() {
		return value{}
	}
	days := value{kind: amount, unit: units()["day"], name: "dates"}
	days.t, days.computed = apply("-", to.t, from.t), true
	days.figure = &plan.Figure{Label: "From " + start.Format(dayLayout) + " to " + end.Format(dayLayout)}
	return days
}

// forwards counts the days from one date to a later one.
func forwards(args []value) value {
	days := daysBetween(args[0], args[1])
	n, ok := days.t.whole()
	return days.when(ok && n >= 0)
}

func eitherWay(args []value) value {
	if days := forwards(args); days.ok() {
		return days
	}
	return daysBetween(args[1], args[0])
}

// daysIn is the length of a month or a year that is named.
func daysIn(v value) value {
	if v.period == nil || v.period.Day || !v.period.Start.Equal(v.period.Start.Truncate(day)) {
		return value{}
	}
	years := 0
	if v.period.yearly {
		years = v.period.thisYear - v.period.Start.Year()
	}
	return daysBetween(dateValue(oneDay(v.period.Start.AddDate(years, 0, 0), 0)), dateValue(oneDay(v.period.End.AddDate(years, 0, 0), 0)))
}
