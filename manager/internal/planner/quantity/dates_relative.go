package quantity

import (
	"strconv"
	"strings"
	"time"

	"souk/manager/internal/planner/lex"
)

var nearDays = []struct {
	phrase string
	offset int
}{
	{"day before yesterday", -2}, {"day after tomorrow", 2}, {"yesterday", -1}, {"last night", -1}, {"tomorrow", 1},
	{"today|tonight", 0}, {"this morning|afternoon|evening", 0},
}

// relative reads what counts from the present: "yesterday", "3 days ago", "last month", "the past 24 hours".
func (c calendar) relative(i int) (Period, bool) {
	for _, near := range nearDays {
		if end, ok := c.ts.Match(i, near.phrase); ok {
			return oneDay(c.today().AddDate(0, 0, near.offset), end), true
		}
	}
	if end, ok := c.ts.Match(i, "ytd", "year to date"); ok {
		return Period{Start: c.startOf("year"), End: c.now, To: end}, true
	}
	if at, ok := c.ts.Match(i, "start|beginning of the|this?"); ok && timeUnits[c.ts.At(at).Text] != "" {
		return oneDay(c.startOf(timeUnits[c.ts[at].Text]), at+1), true
	}
	if n, unit, at := c.length(i); at > i {
		if end, ok := c.ts.Match(at, "ago|back"); ok && (unit == "hour" || unit == "minute") {
			return Period{Start: shift(c.now, -n, unit), End: c.now, To: end}, true
		} else if ok {
			return oneDay(shift(c.today(), -n, unit), end), true
		}
		end, ok := c.ts.Match(at, "from now|today")
		return oneDay(shift(c.today(), n, unit), end), ok
	}
	which := c.ts.At(i)
	if !which.Is("last", "past", "previous", "this", "next") {
		return Period{}, false
	}
	if end, ok := c.ts.Match(i+1, "weekend"); ok {
		start := c.startOf("week").AddDate(0, 0, 5+7*offsets[strings.Replace(which.Text, "past", "last", 1)])
		return Period{Start: start, End: start.Add(2 * day), To: end}, true
	}
	n, unit, end := c.length(i + 1)
	if end == i+1 {
		if n, unit, end = 1, timeUnits[c.ts.At(i+1).Text], i+2; unit == "" || len(c.ts[i+1].Text) < 3 {
			return Period{}, false
		}
		// "Last month" is the one before this, and "the last month" runs up to the present.
		if !which.Is("past") && !c.ts.At(i-1).Is("the", "in", "over", "within") || which.Is("this") {
			start := shift(c.startOf(unit), offsets[which.Text], unit)
			return Period{Start: start, End: shift(start, 1, unit), To: end}, true
		}
	}
	if which.Is("next") {
		return Period{Start: c.now.Add(time.Second), End: shift(c.now, n, unit), To: end}, true
	}
	return Period{Start: shift(c.now, -n, unit), End: c.now, To: end}, true
}

var timeUnits = func() map[string]string {
	names := map[string]string{}
	for _, row := range []string{"minute min mins", "hour h hr hrs", "day d", "week w wk wks", "month mo", "quarter", "year y yr yrs"} {
		words := strings.Fields(row)
		for _, word := range append(words, words[0]+"s") {
			names[word] = words[0]
		}
	}
	return names
}()

// maxLength keeps a length of time within what a date can hold.
const maxLength = 100_000

// length reads "3 days" or "a week". Where there is none, it ends at its start.
func (c calendar) length(i int) (n int, unit string, end int) {
	n, err := strconv.Atoi(c.ts.At(i).Text)
	if c.ts.At(i).Is("a", "an") {
		n, err = 1, nil
	}
	if end, ok := c.ts.Match(i, "a? fortnight"); ok {
		return 2, "week", end
	}
	if end, ok := c.ts.Match(i, "a? couple of?"); ok && timeUnits[c.ts.At(end).Text] != "" {
		return 2, timeUnits[c.ts[end].Text], end + 1
	}
	if unit = timeUnits[c.ts.At(i+1).Text]; err != nil || n > maxLength || unit == "" || c.ts[i].Kind == lex.Ordinal {
		return 0, "", i
	}
	return n, unit, i + 2
}

// startOf is when the present hour, day, week, month, quarter or year began. A week begins on Monday.
func (c calendar) startOf(unit string) time.Time {
	today := c.today()
	switch unit {
	case "week":
		return today.AddDate(0, 0, -(int(today.Weekday())+6)%7)
	case "month":
		return today.AddDate(0, 0, 1-today.Day())
	case "quarter":
		return shift(c.startOf("month"), -(int(today.Month())-1)%3, "month")
	case "year":
		return today.AddDate(0, 0, 1-today.YearDay())
	case "day":
		return today
	}
	return c.now.Truncate(time.Hour)
}

// shift moves a time by whole units. A month after 31 January is the last day of February.
func shift(t time.Time, n int, unit string) time.Time {
	switch unit {
	case "minute":
		return t.Add(time.Duration(n) * time.Minute)
	case "hour":
		return t.Add(time.Duration(n) * time.Hour)
	case "day":
		return t.AddDate(0, 0, n)
	case "week":
		return t.AddDate(0, 0, 7*n)
	case "quarter":
		n *= 3
	case "year":
		n *= 12
	}
	moved := t.AddDate(0, n, 0)
	if moved.Day() != t.Day() {
		return moved.AddDate(0, 0, -moved.Day())
	}
	return moved
}
