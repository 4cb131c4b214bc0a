package tabular

import (
	"slices"
	"strings"
	"time"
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

// chooseDate takes the column of dates that was last named before a position, as in "due in March", or else the only one.
func (r *reader) chooseDate(before int, dated []int) (int, *doubt) {
	for i := before - 1; i >= 0; i-- {
		if named := r.ofKind(r.columnAt(i).columns, date); len(named) == 1 && !slices.ContainsFunc(r.chosen, func(c int) bool { return slices.Contains(dated, c) }) {
			return named[0], nil
		}
	}
	return r.choose("the date", dated)
}

func (r *reader) chooseDays(before int) (column int, days []string, d *doubt) {
	if column, d = r.chooseDate(before, r.dated()); d == nil {
		days, d = r.days(column)
	}
	return column, days, d
}
