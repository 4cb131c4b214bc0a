package tabular

import (
	"slices"
	"strings"

	"souk/manager/internal/planner/lex"
)

var (
	yeses = lex.Words("yes y true 1")
	noes  = lex.Words("no n false 0")
)

// isFlag says that a column answers yes or no. Among words, a few may be others, such as "maybe".
func (s source) isFlag(column int) bool {
	answers, others := 0, 0
	for _, row := range s.Rows[:min(len(s.Rows), sampleCells)] {
		if cell := strings.ToLower(row[column]); yeses[cell] || noes[cell] {
			answers++
		} else if cell != "" {
			others++
		}
	}
	return answers > others && (others == 0 || s.profiles[column].kind == label)
}

// flagAt reads the name of a column of yes and no as a condition: "verified", "unverified", "would recommend".
func (r *reader) flagAt(i int) condition {
	m, isOpposite := r.columnAt(i), false
	if name, ok := strings.CutPrefix(r.words[i].Text, "un"); ok && len(m.columns) == 0 {
		m.columns, m.end, isOpposite = r.named(name), i+1, true
	}
	if len(m.columns) != 1 || m.isExplicit || !r.isFlag(m.columns[0]) || r.words.At(i-1).Is("by", "per", "each", "every", "different") {
		return condition{}
	}
	column, said := m.columns[0], r.words[i:m.end]
	// "Customers" alone does not say "Active Customer", and the total of a column of ones is a sum.
	isPartial := slices.ContainsFunc(lex.Scan(r.Columns[column]).Of(lex.Word).Without(filler), func(t lex.Token) bool {
		return !slices.Contains(said.Stems(), lex.Stem(t.Text))
	})
	isSum := r.profiles[column].kind == number && (hasStatistic(r.words) && !isParticiple(said.Last()) || r.isQuantity(column))
	if isPartial && !isOpposite && !isParticiple(said.Last()) || isSum {
		return condition{}
	}
	// An empty cell is a no only where no cell says so.
	hasNo := slices.ContainsFunc(r.Rows, func(row []string) bool { return noes[strings.ToLower(row[column])] })
	c := r.test(i, m.end, column, func(cell string) bool { return yeses[strings.ToLower(cell)] })
	c.negated = r.test(i, m.end, column, func(cell string) bool { return noes[strings.ToLower(cell)] || cell == "" && !hasNo }).holds
	for row := range c.holds {
		if r.Rows[row][column] == "" && hasNo {
			c.unknown = append(c.unknown, row)
		}
	}
	if isOpposite {
		c.holds, c.negated = c.negated, c.holds
	}
	return c
}

func isParticiple(t lex.Token) bool {
	return t.Kind == lex.Word && strings.HasSuffix(t.Text, "ed") || t.Is("paid", "sent", "done")
}

// presenceAt reads "have no rating", "without an email" and "left a comment".
func (r *reader) presenceAt(i int) condition {
	at, isMissing := r.words.Match(i, "no", "without|missing a|an|any?", "out of")
	if !isMissing {
		var ok bool
		if at, ok = r.words.Match(i, "have|has|with|left|gave a|an|any?"); !ok || r.words.At(i-1).Is("i", "we", "you") { // What "we have" is no row's.
			return condition{}
		}
	}
	m := r.columnAt(at)
	if len(m.columns) != 1 || r.isFlag(m.columns[0]) && !isMissing || len(r.words[m.end:].Without(filler)) > 0 {
		return condition{}
	}
	column := m.columns[0]
	isFlag, isZeroNone := r.isFlag(column), r.profiles[column].kind == number && !r.isGrade(column)
	return r.test(i, m.end, column, func(cell string) bool {
		isNone := cell == "" || noes[strings.ToLower(cell)] && isFlag || blanks[strings.ToLower(cell)] || isZeroNone && strings.Trim(cell, "0.,%$€£ ") == ""
		return isNone == isMissing
	})
}

// blanks are what people type in a cell that has no value.
var blanks = lex.Set{"-": true, "n/a": true, "na": true, "none": true, "null": true}

// checkOpposite asks about "unpaid" where the column also has "paid" and a third value, such as "overdue".
func (r *reader) checkOpposite(column int, value string) *doubt {
	plain, isOpposite := strings.CutPrefix(strings.ToLower(value), "un")
	if !isOpposite {
		return nil
	}
	cells := r.Column(column)
	other := slices.IndexFunc(cells, func(cell string) bool { return cell != "" && !isValue(cell, value) && !isValue(cell, plain) })
	if other < 0 || !slices.ContainsFunc(cells, func(cell string) bool { return isValue(cell, plain) }) {
		return nil
	}
	return doubtf(`The column %s also has %.20q. Say "not %s" to take that too, or "where %s is %s".`,
		r.name(column), cells[other], plain, plainName(r.Columns[column]), value)
}
