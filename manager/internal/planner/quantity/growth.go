package quantity

import (
	"slices"
	"time"
)

func increase(from, to value) value { return share(minus(to, from), from) }
func decrease(from, to value) value { return share(minus(from, to), from) }

// solveChange gives the change between two figures as a percentage of the first.
func solveChange(s *story, ask *statement) value {
	from, to := s.value("From"), s.value("To")
	if from.per == nil { // "from £1,150 to £1,265 a month"
		from.per = to.per
	}
	if size := from.t.exact(); size == nil || size.Sign() <= 0 && from.kind == amount || from.kind == date || from.kind != to.kind || from.bare || to.bare {
		return value{}
	}
	wanted := ask.oneOf("change", "percent", "return", "fall", "annual", "difference")
	if !s.isInOrder() {
		return value{}
	}
	if s.take("Percentage") == nil && wanted == "" || from.is(dimTemperature) {
		return value{}
	}
	if wanted == "difference" {
		s.ask("A percentage of which figure?", "percent change from "+from.t.String()+" to "+to.t.String(), "percent change from "+to.t.String()+" to "+from.t.String())
	}
	if from.kind == percent { // Their difference in points is another figure, so the label says which this is.
		from.kind, to.kind = amount, amount
		return increase(from, to).called("Relative change")
	}
	switch {
	case wanted == "annual":
		years := s.value("Term").in(units()["year"])
		years.unit = nil
		return asPercent(minus(raise(over(to, from), over(number("1"), years)), number("1"))).called("Growth a year")
	case wanted == "fall", ask.has("loss"), s.ts.Has("%|percent|percentage drop|decrease|decline|fall"):
		return decrease(from, to).called("Decrease")
	}
	return increase(from, to).called("Change")
}

// isInOrder uses the periods of "2.4m in 2024 and 3.3m in 2025", by checking that the first is the earlier.
func (s *story) isInOrder() bool {
	var starts []time.Time
	for _, role := range []string{"From", "To"} {
		for _, st := range s.statements {
			if st.role == role && st.mentions("period") {
				starts = append(starts, st.get("period").period.Start)
			}
		}
	}
	return len(starts) == 0 || len(starts) == 2 && starts[0].Before(starts[1])
}

// lately is the period of "24h" or "weekly", which runs up to the present.
func lately(args []value) value {
	length := args[1]
	if length.is(dimTime) && length.unit.isUnderADay() {
		length = length.in(units()["day"])
	}
	start, ok := dayOf(minus(args[0], length))
	return dateValue(Period{Start: start, End: args[0].period.End}).when(ok)
}

// solveMarketChange compares a price on some day with that of today, or of a later day.
func solveMarketChange(s *story, ask *statement) value {
	v := s.value("Value")
	if !s.says("Value") && s.it.source != nil {
		v = *s.it.source
	}
	isAmount := ask.has("amount")
	if target := s.value("In"); target.ok() {
		isAmount = isAmount || !s.ts.Has("%|percent|percentage") && (target.unit.Code == "USD" || s.ts.Has("how much"))
		v = v.in(target.unit)
	} else if v.ok() && v.t.op != opExchange {
		v = worth(v).when(v.isCoin() || v.isCash() && v.unit.Code != "USD")
	}
	since, during := s.value("Since"), s.value("During")
	if !v.ok() || v.t.op != opExchange || ask.oneOf("change", "fall", "return") == "" || since.ok() == during.ok() {
		return value{}
	}
	s.take("Percentage")
	s.take("Then")
	var start, end time.Time
	switch {
	case since.ok():
		start = s.pastDay(dateValue(firstDay(*since.period)))
		if last := s.value("On"); last.ok() {
			start, end = inYearOf(*since.period, *last.period).Start, s.pastDay(last)
		}
	case during.period.Start.After(s.now):
		start = s.pastDay(during)
	case during.period.Day: // A day's change is from the day before.
		start, end = during.period.Start.Add(-day), s.pastDay(during)
	default:
		if start = during.period.Start.Truncate(day); during.period.End.Before(s.now) {
			end = during.period.End.Add(-day)
		}
	}
	if start.IsZero() || !start.Before(s.today()) || !end.IsZero() && !start.Before(end) {
		return value{}
	}
	label := "Change of " + v.t.exchange.from + " since " + start.Format(dayLayout)
	if !end.IsZero() {
		label = "Change of " + v.t.exchange.from + " from " + start.Format(dayLayout) + " to " + end.Format(dayLayout)
	}
	before, after := onDay(v, start), onDay(v, end)
	if isAmount || !v.t.args[0].isOne() && !s.ts.Has("%|percent|percentage") {
		return minus(after, before).called(label)
	}
	return asPercent(minus(over(after, before), number("1"))).called(label)
}

func firstDay(p Period) Period {
	p.Start, p.Day = p.Start.Truncate(day), true
	return p
}

var timesAYear = map[string]string{"twice": "2", "quarterly": "4", "monthly": "12", "weekly": "52", "daily": "365"}

// solveInterest works out simple and compound interest, growth at a steady rate, and the payment on a loan.
func solveInterest(s *story, ask *statement) value {
	principal, rate, method := s.value("Value"), s.take("Rate"), s.take("Method")
	if rate == nil || principal.kind != amount || principal.per != nil || principal.bare {
		return value{}
	}
	for _, st := range s.statements {
		st.has("item")
	}
	wanted := ask.oneOf("interest", "payment", "total", "worth", "profit", "principal")
	term, period := s.value("Term"), units()["year"]
	if rate.has("monthly") {
		period = units()["month"]
	}
	if !s.says("Term") && wanted == "interest" && method == nil { // "5% interest on 2000"
		if !s.ts.Has("%|percent interest") {
			s.ask("For how long?", s.typed.Raw()+" for 1 year")
		}
		return times(rate.value, principal).called("Interest for one period")
	}
	periods := term.in(period)
	periods.unit = nil
	isSimple := slices.Contains([]bool{method.has("simple"), rate.has("simple"), ask.has("simple"), s.ts.Has("simple interest")}, true)
	isCompound := slices.Contains([]bool{method != nil && !isSimple, rate.has("compound"), ask.has("compound")}, true)
	r := number("1").with(rate.t)
	if wanted == "payment" {
		months := term.in(units()["month"])
		months.unit = nil
		if period.name == "years" {
			r = over(r, number("12"))
		}
		method.has("monthly")
		return over(times(principal, r), minus(number("1"), raise(growth("+", r), negate([]value{months})))).called("Monthly payment").when(!isSimple)
	}
	op := map[bool]string{true: "-", false: "+"}[rate.has("down")]
	goal := principal
	if wanted == "principal" {
		principal = number("1")
	}
	simple := times(principal, growth(op, times(r, periods)))
	end := times(principal, raise(growth(op, r), periods))
	switch often := method.oneOf("twice", "quarterly", "monthly", "weekly", "daily", "continuously"); {
	case isSimple && isCompound, often != "" && period.name == "months" && often != "monthly", !periods.ok(),
		period.name == "months" && s.ts.Has("compounded|compounding annually|yearly"):
		return value{}
	case isSimple:
		end = simple
	case often == "continuously":
		end = times(principal, call("exp", times(r, periods)))
	case often != "" && period.name == "years":
		n := number(timesAYear[often])
		end = times(principal, raise(growth(op, over(r, n)), times(n, periods))).when(!s.ts.Has("apy"))
	case isCompound, periods.t.exact() != nil && periods.t.exact().RatString() == "1":
	case s.cues["grows"] && (wanted != "interest" || s.ts.Has("apy")) && end.ok():
		end.t = end.t.noting("The rate is taken to compound once a " + singular(period.name) + ".")
	default:
		s.ask("Is the interest simple, or compound?", s.typed.Raw()+" compounded "+map[string]string{"years": "annually", "months": "monthly"}[period.name], s.typed.Raw()+" with simple interest")
	}
	switch {
	case s.ts.Has("inflation"): // It may ask what things will cost, or what the money will buy.
		return value{}
	case wanted == "principal":
		return over(goal, end).called("Needed now")
	case wanted == "interest" && isSimple:
		return times(times(principal, r), periods).called("Interest")
	case wanted == "interest", wanted == "profit":
		return minus(end, principal).called("Interest")
	}
	return end.called("Final amount")
}
