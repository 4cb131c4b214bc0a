package tabular

import (
	"math/big"
	"slices"
	"strings"

	"souk/internal/platform/table"
	"souk/manager/internal/planner/lex"
	"souk/manager/internal/planner/listing"
)

// isQuantity says that a column gives how many things a row stands for.
func (s source) isQuantity(column int) bool {
	return s.profiles[column].kind == number && (s.isNamed(column, "qty quantity stock") || strings.HasPrefix(s.profiles[column].key, "units")) &&
		!s.isNamed(column, "price cost value") && !s.isIdentifier(column)
}

func (s source) isUnitPrice(column int) bool {
	return s.profiles[column].kind == number && !s.isNamed(column, "total") && (s.isNamed(column, "price") || s.isNamed(column, "cost") && s.isNamed(column, "unit"))
}

// superlatives say a statistic and a column in one phrase.
var superlatives = []struct{ phrase, statistic, column string }{
	{"cheapest", "lowest", "price"}, {"least expensive", "lowest", "price"}, {"most expensive", "highest", "price"},
	{"youngest", "lowest", "age"}, {"oldest", "highest", "age"},
	{"earns|makes the? most", "highest", "salary"}, {"earns|makes the? least", "lowest", "salary"},
}

// spellOut rewrites "who is the youngest" as "which name is the lowest age".
func (r *reader) spellOut() {
	for _, s := range superlatives {
		start, end, ok := r.words.Find(s.phrase)
		if ok && slices.ContainsFunc(r.measures(), func(c int) bool { return r.isNamed(c, s.column) }) {
			r.words = r.words.Replace(start, end, lex.Scan(" "+s.statistic+" "+s.column, lex.Speller{})...)
		}
	}
	if r.words.Opens("who") && hasStatistic(r.words) && slices.ContainsFunc(r.profiles, func(p profile) bool { return p.key == "name" }) {
		r.words = r.words.Replace(0, 1, lex.Scan("which name", lex.Speller{})...)
	}
}

// isOfPeople says that each row is one person, so that "how many people" counts rows.
func (s source) isOfPeople() bool {
	for column := range s.Columns {
		if s.profiles[column].kind == number && s.isNamed(column, "population headcount guests attendees seats size count") ||
			s.profiles[column].kind == label && (s.isNamed(column, "customer client user employee reviewer author") || s.profiles[column].key == "name") &&
				len(groupsOf(s.Column(column))) < len(s.Rows) {
			return false
		}
	}
	return len(s.where(func(c int) bool { return s.isNamed(c, "age salary email gender department respondent rating stars") })) > 0
}

// implyQuantity reads "how many chairs did we sell" and "how much BTC do I have" as the total of a column, since one row
// may be many of them. It reads "the total value of the stock" as that column times the price.
func (r *reader) implyQuantity(q *question) {
	quantities, prices := r.where(r.isQuantity), slices.DeleteFunc(r.measures(), func(c int) bool { return !r.isNamed(c, "price cost") || r.isNamed(c, "total") })
	isOfQuantity := len(q.measures) == 1 && len(q.measures[0]) == 1 && !q.measures[0][0].isExplicit && !slices.ContainsFunc(q.measures[0][0].columns, func(c int) bool { return !r.isQuantity(c) })
	if len(q.statistics) > 0 {
		if isOfQuantity && r.words.Has("value") {
			q.measures[0] = append(q.measures[0], mention{columns: prices})
		} else if len(q.measures) == 0 && len(r.countedValues) > 0 && len(quantities) > 0 && !q.isCount { // "Total chairs" may be pieces or money.
			q.measures = [][]mention{{{columns: r.measures()}}}
		}
		return
	}
	isItems := r.words.Has("many items|products", "number of items|products") && (len(q.dealings)+len(r.chosen) > 0 || r.words.Has("total|altogether")) ||
		len(q.dealings) > 0 && r.words.Has("many did|do|were|have|has|was", "many sold|bought")
	if slices.ContainsFunc(r.countedValues, r.isOfCoins) {
		quantities = r.where(r.isOfAmounts)
	} else if !q.isCount || len(r.countedValues) == 0 && !isItems {
		return
	}
	if isOfQuantity {
		quantities = q.measures[0][0].columns
	}
	if len(quantities) > 0 && !q.isShare && (isOfQuantity || len(q.measures) == 0) {
		q.statistics, q.measures, q.isCount, q.counted = []statistic{statisticNamed("Total")}, [][]mention{{{columns: quantities}}}, false, nil
	}
}

// checkCount asks whether "how many items" are rows or pieces. It refuses to count "the teachers who passed", if a column
// of yes and no differs among one teacher's rows, and so is about something else.
func (f *figures) checkCount(q question) *doubt {
	if quantities := f.where(f.isQuantity); len(quantities) > 0 && !f.countsRows && f.words.Has("many items", "number of items") {
		d := doubtf("Is that the number of rows, or the total of %s?", f.names(quantities))
		d.answers = append(f.usings(quantities), countingRows)
		return d
	}
	for _, column := range f.tested {
		if q.counted == nil || !f.isFlag(column) {
			continue
		}
		for _, g := range groupsOf(f.Column(q.counted[0])) {
			if slices.ContainsFunc(g.rows, func(row int) bool { return !strings.EqualFold(f.Rows[row][column], f.Rows[g.rows[0]][column]) }) {
				return doubtf(`The column %s differs among the rows of %s. Ask "how many rows", or add "by %s".`,
					f.name(column), g.name, plainName(f.Columns[q.counted[0]]))
			}
		}
	}
	return nil
}

// checkNamed asks about a column of which the request has only a lesser word. "Revenue" names "Net Revenue" and "Revenue
// in EUR", but not "Revenue Target" or "Max Revenue".
func (f *figures) checkNamed(m mention) *doubt {
	if len(m.columns) != 1 || m.isExplicit || m.end == m.start || slices.Contains(f.chosen, m.columns[0]) || f.isGrade(m.columns[0]) ||
		otherNames[f.words[m.start].Text] != "" {
		return nil
	}
	column, said := m.columns[0], stemsOf(f.words[m.start:])
	name := lex.Scan(wordStart.ReplaceAllString(plainName(f.Columns[column]), "$1 $2"), lex.Speller{})
	if at, _, ok := name.Find("(|[|per|in|on|to|of|at|incl|excl"); ok && at > 0 {
		name = name[:at]
	}
	const unitLetters = 3
	name = slices.DeleteFunc(name.Of(lex.Word).Without(filler), func(t lex.Token) bool { return t.Is("total") || isParticiple(t) || t.Is("sold", "spent") })
	for i, t := range name {
		isHead := len(t.Text) > unitLetters && !slices.ContainsFunc(name[i+1:], func(t lex.Token) bool { return len(t.Text) > unitLetters })
		if (isHead || hasStatistic(name[i:i+1])) && !slices.Contains(said, listing.Stem(t.Text)) && keyOf(f.words[m.start:m.end]) != f.profiles[column].key {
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
	hasMovements := slices.ContainsFunc(f.measures(), func(c int) bool { return c != column && f.isNamed(c, "debit credit amount deposit withdrawal in out") })
	var d *doubt
	switch {
	case f.isUnitPrice(column) && len(quantities) > 0:
		d = doubtf("The column %s may be the price of one piece. Is it to be multiplied by %s?", f.name(column), f.name(quantities[0]))
		d.answers = []string{`times "` + plainName(f.Columns[quantities[0]]) + `"`}
	case f.isNamed(column, "balance") && !f.isNamed(column, "due") && hasMovements && len(f.dated()) > 0:
		d = doubtf("The column %s may be a running balance. Is it to be added up all the same?", f.name(column))
	case f.isNamed(column, "per percent pct") || strings.Contains(f.Columns[column], "%"):
		d = doubtf("The column %s holds rates, and no amounts. Is it to be added up all the same?", f.name(column))
	default:
		return nil
	}
	d.answers = append(d.answers, `using the "`+plainName(f.Columns[column])+`" column`)
	return d
}

// checkDealing refuses to take money in and out together for what was spent or earned, or the highest of negative
// amounts for the most.
func (f *figures) checkDealing(q question, rows []int, values []*big.Rat) *doubt {
	if len(q.dealings) == 0 || len(values) == 0 {
		return nil
	}
	if lowest(values).Sign()*highest(values).Sign() < 0 {
		return doubtf(`Some of those numbers are negative and some positive. Say which to take, as in "where %s is negative".`, f.example(number))
	}
	if lowest(values).Sign() < 0 && slices.ContainsFunc(q.statistics, func(s statistic) bool { return s.pick != nil }) {
		return doubtf(`Those numbers are negative, so the lowest is the most money. Ask for "the lowest %s", or the highest.`, f.example(number))
	}
	for _, column := range f.ofKind(f.all(), label) {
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
	if d := f.checkDealing(q, rows, values); d != nil {
		return d
	}
	factors := slices.Concat(q.measures...)
	isOf := func(names string) bool {
		return slices.ContainsFunc(factors, func(m mention) bool {
			return slices.ContainsFunc(m.columns, func(c int) bool { return f.isNamed(c, names) })
		})
	}
	isHeld := len(factors) == 1 && numbers.Unit == "" && slices.ContainsFunc(factors[0].columns, f.isOfAmounts) && !isOf("gbp")
	for _, column := range f.ofKind(f.all(), label) {
		isCurrency := f.isNamed(column, "currency ccy")
		isMoney := isCurrency && isOf("amount price cost total value revenue sales salary balance fee spend net gross profit") && !isOf("usd eur gbp")
		isUnit := slices.Contains([]string{"unit", "units", "uom"}, f.profiles[column].key) && isOf("amount quantity qty value weight")
		other := slices.IndexFunc(rows, func(row int) bool { return !strings.EqualFold(f.Rows[row][column], f.Rows[rows[0]][column]) })
		if other >= 0 && (isMoney || isUnit || isHeld && !isCurrency && f.isOfCoins(column)) {
			d := doubtf("The column %s has both %.20q and %.20q, so the numbers cannot be put together.", f.name(column), f.Rows[rows[0]][column], f.Rows[rows[other]][column])
			d.answers = []string{`by "` + plainName(f.Columns[column]) + `"`}
			return d
		}
	}
	return nil
}
