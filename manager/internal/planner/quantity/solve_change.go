package quantity

import (
	"time"
)

func increase(from, to value) value { return share(minus(to, from), from) }
func decrease(from, to value) value { return share(minus(from, to), from) }

// solveChange gives the change between two figures as a percentage of the first.
func solveChange(s *problem, ask *statement) value {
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
		return increase(from, to).labelled("Relative change")
	}
	switch {
	case wanted == "annual":
		years := s.value("Term").in(units()["year"])
		years.unit = nil
		return asPercent(minus(raise(over(to, from), over(number("1"), years)), number("1"))).labelled("Growth a year")
	case wanted == "fall", ask.has("loss"), s.ts.Has("%|percent|percentage drop|decrease|decline|fall"):
		return decrease(from, to).labelled("Decrease")
	}
	return increase(from, to).labelled("Change")
}

// isInOrder uses the periods of "2.4m in 2024 and 3.3m in 2025", by checking that the first is the earlier.
func (s *problem) isInOrder() bool {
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
func solveMarketChange(s *problem, ask *statement) value {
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
		return minus(after, before).labelled(label)
	}
	return asPercent(minus(over(after, before), number("1"))).labelled(label)
}

func firstDay(p Period) Period {
	p.Start, p.Day = p.Start.Truncate(day), true
	return p
}
