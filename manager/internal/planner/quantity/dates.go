package quantity

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"souk/manager/internal/planner/currency"
	"souk/manager/internal/planner/lex"
)

// Period is a day or a longer stretch of time that a request names. All times are in UTC.
type Period struct {
	// From and To span its tokens, with the preposition that leads it. To is exclusive.
	From, To int
	// Start and End bound it. End is exclusive, and is the present for "since Monday" or "the last 24 hours".
	Start, End time.Time
	// Day says that it names one day.
	Day bool
	// Ambiguous says that the day and the month could be swapped, which would make it start at Other.
	Ambiguous bool
	Other     time.Time
	// Future says that it starts after the present.
	Future bool
	// Assumed says that no year was given, or no week, so that the latest past one was taken.
	Assumed bool
	// yearly says that it was the year that was assumed. Arithmetic then prefers thisYear.
	yearly   bool
	thisYear int
}

const day = 24 * time.Hour

// Dates lists the dates and periods in a stretch, in order.
func Dates(tokens lex.Tokens, now time.Time) []Period {
	c := calendar{tokens, now.UTC()}
	var found []Period
	for i := 0; i < len(tokens); i++ {
		if p, ok := c.phrase(i); ok {
			p.From, p.Future = i, p.Start.After(c.now)
			found, i = append(found, p), p.To-1
		}
	}
	return found
}

type calendar struct {
	ts  lex.Tokens
	now time.Time
}

func (c calendar) today() time.Time {
	return c.now.Truncate(day)
}

func oneDay(start time.Time, to int) Period {
	return Period{Start: start, End: start.Add(day), Day: true, To: to}
}

// phrase reads a period with its preposition.
func (c calendar) phrase(i int) (Period, bool) {
	if at, ok := c.ts.Match(i, "between|from"); ok {
		if first, ok := c.period(at); ok && c.ts.At(first.To).Is("and", "to", "until", "till", "through") {
			if last, ok := c.period(first.To + 1); ok {
				first = inYearOf(first, last)
				return Period{Start: first.Start, End: last.End, To: last.To, Ambiguous: first.Ambiguous || last.Ambiguous, Assumed: last.Assumed}, true
			}
		}
	}
	if at, ok := c.ts.Match(i, "since"); ok {
		p, ok := c.period(at)
		p.End, p.Day = c.now, false
		return p, ok
	}
	if at, ok := c.ts.Match(i, "in|within"); ok {
		if n, unit, end := c.length(at); end > at && !c.ts.At(end).Is("ago") {
			return oneDay(shift(c.now, n, unit), end), true
		}
	}
	at, _ := c.ts.Match(i, "as of|at", "back in|on", "on|in|during|over|within|for|from|of|at")
	return c.period(at)
}

// inYearOf gives the start of "from 1 March to 5 April 2024" its year.
func inYearOf(first, last Period) Period {
	if first.yearly {
		years := last.Start.Year() - first.Start.Year()
		if first.Start.AddDate(years, 0, 0).After(last.Start) {
			years--
		}
		first.Start, first.End = first.Start.AddDate(years, 0, 0), first.End.AddDate(years, 0, 0)
	}
	return first
}

func (c calendar) period(i int) (Period, bool) {
	i, _ = c.ts.Match(i, "the")
	for _, read := range []func(int) (Period, bool){c.inDigits, c.named, c.relative, c.weekday, c.monthOrYear} {
		if p, ok := read(i); ok {
			return p, true
		}
	}
	return Period{}, false
}

// digits is a whole number that was typed in at most width digits.
func (c calendar) digits(i, width int) (int, bool) {
	n, err := strconv.Atoi(c.ts.At(i).Raw)
	return n, err == nil && c.ts[i].Kind == lex.Number && len(c.ts[i].Raw) <= width
}

func (c calendar) year(i int) (int, bool) {
	n, ok := c.digits(i, 4)
	if !ok && c.ts.At(i).Kind == lex.Number && strings.Contains(c.ts[i].Raw, "thousand") {
		n, _ = strconv.Atoi(c.ts[i].Text)
	}
	return n, n >= 1600 && n <= 2200
}

func dateOf(year, month, dayOfMonth int) (time.Time, bool) {
	t := time.Date(year, time.Month(month), dayOfMonth, 0, 0, 0, 0, time.UTC)
	return t, int(t.Month()) == month && t.Day() == dayOfMonth
}

// inDigits reads 2026-01-15 and 10/03/2026, and after a preposition also 10/3/26 and 10/3, which are else divisions.
func (c calendar) inDigits(i int) (Period, bool) {
	mark := c.ts.At(i + 1)
	joined := func(at int) bool {
		return c.ts.At(at).Text == mark.Text && c.ts.At(at+1).Kind == lex.Number && c.ts[at].Gap+c.ts[at+1].Gap == ""
	}
	first, okFirst := c.digits(i, 4)
	second, okSecond := c.digits(i+2, 2)
	if !mark.Is("/", "-") || !okFirst || !okSecond || !joined(i+1) || joined(i+3) && joined(i+5) || c.ts.At(i-1).Is(mark.Text) && c.ts[i].Gap == "" {
		return Period{}, false
	}
	led := c.ts.At(i-1).Is("on", "since", "until", "till")
	third, _ := c.digits(i+4, 4)
	year, end := c.now.Year(), i+5
	switch _, hasYear := c.year(i + 4); {
	case !joined(i + 3):
		if end = i + 3; !led || !mark.Is("/") {
			return Period{}, false
		}
	case first > 31:
		t, ok := dateOf(first, second, third)
		_, isYear := c.year(i)
		return oneDay(t, end), ok && isYear
	case hasYear:
		year = third
	case len(c.ts[i+4].Raw) == 2 && (led || c.ts[i].Raw[0] == '0' || c.ts[i+2].Raw[0] == '0' || c.ts.At(i-1).Is("between", "and", "from", "to")):
		short, _ := time.Parse("06", c.ts[i+4].Raw) // 69 to 99 are of the last century.
		year = short.Year()
	default:
		return Period{}, false
	}
	dayFirst, okDayFirst := c.dayOf(year, second, first, end, end == i+3)
	monthFirst, okMonthFirst := c.dayOf(year, first, second, end, end == i+3)
	if !okDayFirst {
		return monthFirst, okMonthFirst
	}
	if okMonthFirst && first != second {
		dayFirst.Ambiguous, dayFirst.Other = true, monthFirst.Start
	}
	return dayFirst, true
}

// dayOf makes a day, which is the latest past one if its year is assumed.
func (c calendar) dayOf(year, month, dayOfMonth, end int, assumed bool) (Period, bool) {
	t, ok := dateOf(year, month, dayOfMonth)
	if assumed && t.After(c.now) {
		t, ok = dateOf(year-1, month, dayOfMonth)
	}
	p := oneDay(t, end)
	p.Assumed, p.yearly = assumed, assumed
	return p, ok
}

var (
	months   = lex.Alternatives(lex.Months)
	weekdays = lex.Alternatives(lex.Weekdays)
	holidays = []struct {
		phrase     string
		month, day int
	}{
		{"christmas|xmas eve", 12, 24}, {"christmas|xmas day?", 12, 25}, {"boxing day", 12, 26}, {"new year|years eve", 12, 31},
		{"new year|years day?", 1, 1}, {"halloween", 10, 31}, {"valentine|valentines day", 2, 14},
	}
)

func isCalendarWord(word string) bool {
	return slices.Contains(months, word) || slices.Contains(weekdays, word) || calendarWords[word]
}

var calendarWords = lex.Words("yesterday tomorrow tonight last next past previous ago christmas xmas halloween weekend ytd")

// month is the number of the month that the token at i names, in full or in short, and where that ends.
func (c calendar) month(i int) (month, end int) {
	t := c.ts.At(i)
	month = 1 + slices.IndexFunc(months, func(name string) bool { return t.Is(name, name[:3]) || name == "september" && t.Is("sept") })
	if month > 0 && len(t.Text) <= 4 && c.ts.At(i+1).Is(".") && c.ts.At(i+2).Kind == lex.Number {
		return month, i + 2
	}
	return month, i + 1
}

func (c calendar) dayOfMonth(i int) (int, bool) {
	t := c.ts.At(i)
	if t.Kind != lex.Number && t.Kind != lex.Ordinal {
		return 0, false
	}
	n, err := strconv.Atoi(t.Text)
	return n, err == nil && n <= 31
}

// named reads "3 March", "the 3rd of March 2024", "March 3, 2024" and "Christmas".
func (c calendar) named(i int) (Period, bool) {
	var month, end int
	dayOfMonth, ok := c.dayOfMonth(i)
	if ok {
		at, _ := c.ts.Match(i+1, "of")
		month, end = c.month(at)
	} else if month, end = c.month(i); month > 0 {
		end, _ = c.ts.Match(end, "the")
		dayOfMonth, ok = c.dayOfMonth(end)
		end++
	} else {
		for _, holiday := range holidays {
			if end, ok = c.ts.Match(i, holiday.phrase); ok {
				month, dayOfMonth = holiday.month, holiday.day
				break
			}
		}
	}
	if !ok || month == 0 {
		return Period{}, false
	}
	if year, next, ok := c.yearAfter(end); ok {
		return c.dayOf(year, month, dayOfMonth, next, false)
	}
	return c.dayOf(c.now.Year(), month, dayOfMonth, end, true)
}

func (c calendar) yearAfter(i int) (year, end int, ok bool) {
	at, _ := c.ts.Match(i, ",|of|-")
	if year, ok := c.year(at); ok {
		return year, at + 1, true
	}
	end, ok = c.ts.Match(at, "last|this|next year")
	return c.now.Year() + offsets[c.ts.At(at).Text], end, ok
}

var offsets = map[string]int{"last": -1, "previous": -1, "this": 0, "next": 1}

// monthOrYear reads "March 2024", and "March" or "2024" after a preposition, without which they may be other things.
func (c calendar) monthOrYear(i int) (Period, bool) {
	led := c.ts.At(i-1).Is("in", "since", "during", "from", "between", "until", "by")
	if year, ok := c.year(i); ok {
		start, _ := dateOf(year, 1, 1)
		return Period{Start: start, End: start.AddDate(1, 0, 0), To: i + 1}, led && !currency.IsName(c.ts.At(i+1).Text)
	}
	at, _ := c.ts.Match(i, "last")
	month, end := c.month(at)
	if month == 0 {
		return Period{}, false
	}
	year, next, hasYear := c.yearAfter(end)
	if !hasYear {
		year, next = c.now.Year(), end
	}
	p, _ := c.dayOf(year, month, 1, next, !hasYear)
	if at > i && !hasYear && month == int(c.now.Month()) {
		p.Start = p.Start.AddDate(-1, 0, 0)
	}
	p.End, p.Day = p.Start.AddDate(0, 1, 0), false
	return p, hasYear || led || at > i || c.ts.At(i-1).Is("to", "and") && len(c.ts[i].Text) > 3
}

func (c calendar) weekday(i int) (Period, bool) {
	at, _ := c.ts.Match(i, "last|this|next|past")
	n := slices.IndexFunc(weekdays, func(name string) bool { return c.ts.At(at).Is(name) })
	if n < 0 {
		return Period{}, false
	}
	if next, _ := c.ts.Match(at+1, ",? the?"); at == i { // "Monday 3 March"
		if p, ok := c.named(next); ok {
			return p, int(p.Start.Weekday()) == n
		}
	}
	back := (int(c.now.Weekday()) - n + 7) % 7
	switch {
	case c.ts[i].Is("next"), c.ts[i].Is("this") && (n+6)%7 > (int(c.now.Weekday())+6)%7:
		back -= 7
	case back == 0 && c.ts[i].Is("last", "past"):
		back = 7
	}
	p := oneDay(c.today().AddDate(0, 0, -back), at+1)
	p.Assumed = true
	return p, true
}
