package tabular

import (
	"math/big"
	"slices"
	"strings"

	"souk/internal/platform/table"
	"souk/manager/internal/planner/lex"
)

// checkNamed asks about a column of which the request has only a lesser word. "Revenue" names "Net Revenue" and "Revenue
// in EUR", but not "Revenue Target" or "Max Revenue".
func (f *figures) checkNamed(m mention) *doubt {
	if len(m.columns) != 1 || m.isExplicit || m.end == m.start || slices.Contains(f.chosen, m.columns[0]) || f.isGrade(m.columns[0]) ||
		otherNames[f.words[m.start].Text] != "" || f.words[m.start].In(units) {
		return nil
	}
	column, said := m.columns[0], f.words[m.start:].Stems()
	name := lex.Scan(lex.SplitCamelCase(plainName(f.Columns[column])))
	if at, _, ok := name.Find("(|[|per|in|on|to|of|at|incl|excl"); ok && at > 0 {
		name = name[:at]
	}
	const unitLetters = 3
	name = slices.DeleteFunc(name.Of(lex.Word).Without(filler), func(t lex.Token) bool {
		return t.Is("min") && f.isNamed(column, durations) && t != name[0] || t.Is("total", "sold", "spent", "hours", "minutes") || isParticiple(t) || t.In(measureNouns)
	})
	for i, t := range name {
		isHead := len(t.Text) > unitLetters && !slices.ContainsFunc(name[i+1:], func(t lex.Token) bool { return len(t.Text) > unitLetters })
		if (isHead || hasStatistic(name[i:i+1])) && !slices.Contains(said, lex.Stem(t.Text)) && keyOf(f.words[m.start:m.end]) != f.profiles[column].key {
			d := doubtf("No column is called just that. Is %s meant?", f.name(column))
			d.answers = f.usings(m.columns)
			return d
		}
	}
	return nil
}

// checkTotal asks before it adds up a column whose total seldom means anything, unless the request calls it a column.
func (f *figures) checkTotal(factors []mention) *doubt {
	m := factors[0]
	if len(factors) > 1 || m.isExplicit || len(m.columns) != 1 || slices.Contains(f.chosen, m.columns[0]) {
		return nil
	}
	column, quantities := m.columns[0], f.where(f.isQuantity)
	var d *doubt
	switch {
	case f.isUnitPrice(column) && len(quantities) > 0:
		d = doubtf("The column %s may be the price of one piece. Is it to be multiplied by %s?", f.name(column), f.name(quantities[0]))
		d.answers = []string{"times " + f.quotedName(quantities[0])}
	case f.isRunningBalance(column):
		d = doubtf("The column %s may be a running balance. Is it to be added up all the same?", f.name(column))
	case f.isNamed(column, "per percent pct") || strings.Contains(f.Columns[column], "%"):
		d = doubtf("The column %s holds rates, and no amounts. Is it to be added up all the same?", f.name(column))
	default:
		return nil
	}
	d.answers = append(d.answers, "using the "+f.quotedName(column)+" column")
	return d
}

func (s source) isRunningBalance(column int) bool {
	return s.isNamed(column, "balance") && !s.isNamed(column, "due") && len(s.dated()) > 0 &&
		slices.ContainsFunc(s.measures(), func(c int) bool { return c != column && s.isNamed(c, "debit credit amount deposit withdrawal in out") })
}

// checkSigns refuses to take money in and out together for what was spent or earned, or the highest of negative
// amounts for the most.
func (f *figures) checkSigns(q question, rows []int, values []*big.Rat) *doubt {
	if len(q.transactions) == 0 || len(values) == 0 {
		return nil
	}
	isExtreme := slices.ContainsFunc(q.statistics, func(s statistic) bool { return s.pick != nil })
	if lowest(values).Sign()*highest(values).Sign() < 0 {
		d := doubtf(`Some of those numbers are negative and some positive. Say which to take, as in "where %s is negative".`, f.example(number))
		if only, isOne := q.onlyMeasure(); isOne && !isExtreme {
			for _, column := range only.columns {
				d.answers = append(d.answers, "where "+f.quotedName(column)+" is negative", "where "+f.quotedName(column)+" is positive")
			}
		}
		return d
	}
	if lowest(values).Sign() < 0 && isExtreme {
		return doubtf(`Those numbers are negative, so the lowest is the most money. Ask for "the lowest %s", or the highest.`, f.example(number))
	}
	for _, column := range f.columnsOf(label) {
		isIncome := func(row int) bool { return incomes[strings.ToLower(f.Rows[row][column])] }
		if at := slices.IndexFunc(rows, isIncome); at >= 0 && !slices.Contains(f.tested, column) && !slices.Contains(q.group, column) {
			return doubtf(`The column %s has %q, which is money coming in. Say which rows to take, as in "where %s is …".`,
				f.name(column), f.Rows[rows[at]][column], plainName(f.Columns[column]))
		}
	}
	return nil
}

var incomes = lex.Words("income deposit")

// checkUnits refuses to put together amounts that another column gives in different currencies, coins or units.
func (f *figures) checkUnits(q question, g group, numbers table.Numbers) *doubt {
	rows, values := f.valuesIn(g, numbers)
	if d := f.checkSigns(q, rows, values); d != nil {
		return d
	}
	factors := slices.Concat(q.measures...)
	isOf := func(names string) bool {
		return slices.ContainsFunc(factors, func(m mention) bool {
			return slices.ContainsFunc(m.columns, func(c int) bool { return f.isNamed(c, names) })
		})
	}
	isHeld := len(factors) == 1 && numbers.Unit == "" && slices.ContainsFunc(factors[0].columns, f.isOfAmounts) && !isOf("gbp")
	for _, column := range f.columnsOf(label) {
		isCurrency := f.isNamed(column, "currency ccy")
		isMoney := isCurrency && isOf("amount price cost total value revenue sales salary balance fee spend net gross profit") && !isOf("usd eur gbp")
		isUnit := slices.Contains([]string{"unit", "units", "uom"}, f.profiles[column].key) && isOf("amount quantity qty value weight")
		other := slices.IndexFunc(rows, func(row int) bool { return !strings.EqualFold(f.Rows[row][column], f.Rows[rows[0]][column]) })
		if other >= 0 && (isMoney || isUnit || isHeld && !isCurrency && f.isOfCoins(column)) {
			d := doubtf("The column %s has both %.20q and %.20q, so the numbers cannot be put together.", f.name(column), f.Rows[rows[0]][column], f.Rows[rows[other]][column])
			d.answers = []string{"by " + f.quotedName(column)}
			return d
		}
	}
	return nil
}
