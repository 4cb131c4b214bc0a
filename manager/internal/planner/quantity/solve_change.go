package quantity

import (
	"slices"
	"time"

	"souk/manager/internal/planner/currency"
	"souk/manager/internal/planner/lex"
)

func increase(from, to value) value { return share(minus(to, from), from) }
func decrease(from, to value) value { return share(minus(from, to), from) }

// solveChange gives the change between two figures as a percentage of the first.
func solveChange(s *problem, ask *statement) value {
	from, to := s.value("From"), s.value("To")
	if !s.says("From", "To") {
		from, to = s.inTimeOrder()
	}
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

// inTimeOrder takes two figures that are each told with a time, as in "94 kg in January and 86 kg now".
func (s *problem) inTimeOrder() (earlier, later value) {
	values, moments := s.takeAll("Value"), s.takeAll("When")
	at := func(st *statement) int { return slices.Index(s.statements, st) }
	if len(values) != 2 || len(moments) != 2 || max(at(values[0]), at(moments[0])) > min(at(values[1]), at(moments[1])) ||
		values[0].isCoin() || values[0].computed || values[1].computed || s.changesSubject() {
		return value{}, value{}
	}
	values[0].has("item")
	values[1].has("item")
	one, other := moments[0].period, moments[1].period
	switch {
	case one.yearly && other.yearly: // With no years, December may come before January or after it.
		return values[0].when(one.Start.YearDay() < other.Start.YearDay()), values[1].value
	case one.Assumed && other.Assumed:
	case !one.End.After(other.Start):
		return values[0].value, values[1].value
	case !other.End.After(one.Start):
		return values[1].value, values[0].value
	}
	return value{}, value{}
}

// changesSubject says whether a new thing is named between the figures: "sales were 100 in May and costs 50 in June".
func (r *reader) changesSubject() bool {
	isNumber := func(t lex.Token) bool { return t.Kind == lex.Number }
	words := r.ts.Drop("q #")
	for at, t := range words {
		isBetween := slices.ContainsFunc(words[:at], isNumber) && slices.ContainsFunc(words[at:], isNumber)
		isPlain := t.Kind != lex.Word || isFunctionWord(t) || t.Is("now", "last") || isCalendarWord(t.Text) || units()[t.Text] != nil || currency.IsName(t.Text)
		if isBetween && !isPlain && !words[:at].Has(t.Text) {
			return true
		}
	}
	return false
}

// quarter is Q1 to Q4, of no stated year.
func quarter(args []value) value {
	n, _ := args[0].t.whole()
	start := time.Date(2001, time.Month(3*n-2), 1, 0, 0, 0, 0, time.UTC)
	return dateValue(Period{Start: start, End: start.AddDate(0, 3, 0), Assumed: true, yearly: true}).when(1 <= n && n <= 4)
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
		isAmount = isAmount || !s.ts.Has("%|percent|percentage|against|vs|versus") && (target.unit.Code == "USD" || s.ts.Has("how much"))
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
