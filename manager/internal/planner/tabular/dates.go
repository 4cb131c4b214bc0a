package tabular

import (
	"slices"
	"strings"
	"time"

	"souk/manager/internal/planner/lex"
)

// dayLayouts are the ways to write a day. Those of one entry can be mixed in a column.
var dayLayouts = [][]string{
	{"2006-1-2", "2006/1/2", "2006.1.2", "2 Jan 2006", "2 January 2006", "2-Jan-2006", "Jan 2, 2006", "January 2, 2006", "Jan 2 2006", "2.1.2006"},
	{"2/1/2006", "2-1-2006"},
	{"1/2/2006", "1-2-2006"},
}

// dayOrders are the phrases that choose among dayLayouts.
var dayOrders = []string{1: "with days before months", 2: "with months before days"}

// days gives a column's cells as YYYY-MM-DD, or "" for those that are no day. It asks if 03/04/2024 has two readings.
func (r *reader) days(column int) ([]string, *doubt) {
	if r.profiles[column].kind == number {
		return nil, r.serialDates(column)
	}
	var best []string
	most, isTied := 0, false
	for order, layouts := range dayLayouts {
		if r.dayOrder > 0 && order > 0 && order != r.dayOrder {
			continue
		}
		days, count := r.Column(column), 0
		for i, cell := range days {
			if days[i] = dayOf(cell, layouts); days[i] != "" {
				count++
			}
		}
		if count > most {
			best, most, isTied = days, count, false
		} else if count == most && count > 0 && !slices.Equal(days, best) {
			isTied = true
		}
	}
	switch {
	case isTied:
		d := doubtf("Do the dates in the column %s have the day or the month first?", r.name(column))
		d.answers = dayOrders[1:]
		return nil, d
	case 2*most < len(r.Rows):
		return nil, doubtf("The dates in the column %s cannot be read. Write them as YYYY-MM-DD.", r.name(column))
	}
	return best, nil
}

func (r *reader) serialDates(column int) *doubt {
	return doubtf("The column %s holds plain numbers, and no days. If they are a spreadsheet's serial numbers, format them as dates and save it again.",
		r.name(column))
}

func dayOf(cell string, layouts []string) string {
	if colon := strings.Index(cell, ":"); colon > 0 { // A time follows.
		cell = strings.TrimRight(cell[:max(strings.LastIndexAny(cell[:colon], " T"), 0)], ", ")
	}
	for _, layout := range layouts {
		if day, err := time.Parse(layout, cell); err == nil {
			return day.Format(time.DateOnly)
		}
	}
	return ""
}

// dated are the columns of dates, or else those of numbers that are named as dates.
func (s source) dated() []int {
	return preferred(s.columnsOf(date), s.where(func(c int) bool {
		return s.profiles[c].kind == number && s.isNamed(c, "date")
	}))
}

// monthAt reads "March" or "Mar" as "03".
func monthAt(words lex.Tokens, i int) (string, bool) {
	for _, layout := range []string{"January", "Jan"} {
		if month, err := time.Parse(layout, words.At(i).Text); err == nil && words.At(i).Kind == lex.Word {
			return month.Format("01"), true
		}
	}
	return "", false
}

// inMonth reads "in March" and "in March 2024", at the month's name.
func (r *reader) inMonth(i int) (condition, *doubt) {
	month, ok := monthAt(r.words, i)
	if !ok || len(r.dated()) == 0 || !r.words.At(i-1).Is("in", "for", "from", "during", "of", "and", "or") || r.words[i:].Has("to|through|onwards") {
		return condition{}, nil
	}
	column, days, d := r.chooseDays()
	if d != nil {
		return condition{}, d
	}
	c, year, years := condition{start: i, end: i + 1, column: column, isEquality: true, holds: make([]bool, len(days))}, "", map[string]bool{}
	if r.words.At(i + 1).IsYear() {
		c.end, year = i+2, r.words[i+1].Raw
	}
	for row, day := range days {
		if day == "" {
			c.unknown = append(c.unknown, row)
		} else if c.holds[row] = day[5:7] == month && strings.HasPrefix(day, year); c.holds[row] {
			years[day[:4]] = true
		}
	}
	if len(years) > 1 {
		return condition{}, doubtf("The table has that month in %d years. Give the year after it.", len(years))
	}
	return c, nil
}

// pastMonth reads "before March 2024", "after March" and "since March".
func (r *reader) pastMonth(i int) (condition, *doubt) {
	month, ok := monthAt(r.words, i+1)
	if !ok || len(r.dated()) == 0 || !r.words[i].Is("before", "after", "since") || r.words.At(i+2).Kind == lex.Number && !r.words[i+2].IsYear() ||
		r.words.At(i+2).Kind == lex.Ordinal {
		return condition{}, nil
	}
	column, days, d := r.chooseDays()
	if d != nil {
		return condition{}, d
	}
	rel, _ := r.relationAt(i)
	c, year := condition{start: i, end: i + 2, column: column, holds: make([]bool, len(days))}, slices.Max(days)
	if r.words.At(i + 2).IsYear() {
		c.end, year = i+3, r.words[i+2].Raw
	} else if slices.ContainsFunc(days, func(day string) bool { return day != "" && day[:4] != year[:4] }) {
		return condition{}, doubtf("The table has several years. Give the year after the month.")
	}
	for row, day := range days {
		if day == "" {
			c.unknown = append(c.unknown, row)
		} else {
			c.holds[row] = rel.accepts(strings.Compare(day[:7], year[:4]+"-"+month))
		}
	}
	return c, nil
}

func (r *reader) chooseDays() (column int, days []string, d *doubt) {
	if column, d = r.choose("the date", r.dated()); d == nil {
		days, d = r.days(column)
	}
	return column, days, d
}
