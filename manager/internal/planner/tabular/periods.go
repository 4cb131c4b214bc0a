package tabular

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"souk/manager/internal/planner/lex"
)

// period is a day, a month or a quarter. Its first and last days are written MM-DD, and its year may be unsaid.
type period struct {
	year, first, last string
	end               int
}

// periodAt reads "March", "Q1", "5 March" and "March 5th", each with or without a year.
func periodAt(words lex.Tokens, i int) (p period, ok bool) {
	month, isMonth := monthAt(words, i)
	afterDay, _ := words.Match(i+1, "of")
	laterMonth, isLater := monthAt(words, afterDay)
	switch quarter := slices.Index([]string{"1", "2", "3", "4"}, words.At(i+1).Text); {
	case quarter >= 0 && words[i].Is("q", "quarter"):
		p = period{first: fmt.Sprintf("%02d-01", 3*quarter+1), last: fmt.Sprintf("%02d-31", 3*quarter+3), end: i + 2}
	case isLater && dayAt(words, i) != "":
		p = period{first: laterMonth + dayAt(words, i), last: laterMonth + dayAt(words, i), end: afterDay + 1}
	case isMonth && dayAt(words, i+1) != "":
		p = period{first: month + dayAt(words, i+1), last: month + dayAt(words, i+1), end: i + 2}
	case isMonth:
		p = period{first: month + "-01", last: month + "-31", end: i + 1}
	default:
		return p, false
	}
	if at, _ := words.Match(p.end, ",|of"); words.At(at).IsYear() {
		p.year, p.end = words[at].Raw, at+1
	}
	return p, true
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

// dayAt reads "5" or "5th" as "-05".
func dayAt(words lex.Tokens, i int) string {
	if day, err := strconv.Atoi(words.At(i).Text); err == nil && day >= 1 && day <= 31 && words[i].Kind != lex.Quote {
		return fmt.Sprintf("-%02d", day)
	}
	return ""
}

// inPeriod reads "in March", "before 5 March 2024" and "from January to March".
func (r *reader) inPeriod(i int) (condition, *doubt) {
	rel, at := relation(0), i
	if r.words[i].Is("before", "after", "since", "until") {
		rel, at = r.relationAt(i)
	} else if r.words[i].Is("between") {
		at++
	} else if !r.words.At(i-1).Is("in", "for", "from", "during", "of", "on", "and", "or") {
		return condition{}, nil
	}
	from, ok := periodAt(r.words, at)
	if !ok || len(r.dated()) == 0 || len(r.columnAt(at).columns) > 0 {
		return condition{}, nil
	}
	to, joint := from, "to|through|until|-"
	if r.words[i].Is("between") {
		joint = "and"
	}
	if after, isRange := r.words.Match(from.end, joint); isRange && rel == 0 {
		to, ok = periodAt(r.words, after)
	}
	if from.year == "" {
		from.year = to.year
	}
	isOpen := to.end == from.end && (r.words[i].Is("between") || r.words.At(i-1).Is("from") && from.first == from.last) // "From 5 March" may mean "since".
	if !ok || isOpen || (from.year == "") != (to.year == "") || from.year+from.first > to.year+to.last {
		return condition{}, nil
	}
	column, days, d := r.chooseDays(i)
	if d != nil {
		return condition{}, d
	}
	c, years := condition{start: i, end: to.end, column: column, isEquality: rel == 0, holds: make([]bool, len(days))}, map[string]bool{}
	for row, day := range days {
		if day == "" {
			c.unknown = append(c.unknown, row)
			continue
		}
		place, date := equal, day[:4]+day[5:]
		if from.year == "" {
			date = day[5:]
		}
		if date < from.year+from.first {
			place = less
		} else if date > to.year+to.last {
			place = greater
		}
		if c.holds[row] = rel&place != 0 || rel == 0 && place == equal; c.holds[row] || rel != 0 {
			years[day[:4]] = true
		}
	}
	if from.year == "" && len(years) > 1 {
		return condition{}, doubtf("The table has several years. Give the year after %s.", r.words[at:to.end].Quoted())
	}
	if strings.HasPrefix(r.words[at].Text, "q") {
		r.note("Quarters are those of the calendar year.")
	}
	return c, nil
}
