package tabular

import (
	"fmt"
	"math/big"
	"slices"
	"strings"

	"souk/internal/model/capability"
	"souk/internal/platform/plaintext"
	"souk/internal/platform/table"
	"souk/manager/internal/plan"
	"souk/manager/internal/planner/lex"
	"souk/manager/internal/planner/rules"
)

// readAggregate has the math role work out "the average rating" or "how many rows have 5 stars".
func (r *reader) readAggregate(isCued bool) (plan.Plan, *doubt) {
	q := r.parseQuestion()
	isCounting := q.isCount && len(q.statistics) == 0 || q.isShare
	only, isOne := q.onlyMeasure()
	isShareOfTotal := q.isShare && isOne && r.isCountedAt(only.start)
	isMeant := isCued || len(q.measures)+len(q.subject)+len(r.conditions) > 0
	switch {
	case r.isLastTry && len(q.unknown) > 0 && !isCounting:
		return plan.Plan{}, r.unused(q.unknown)
	case !isCounting && len(q.statistics) == 0, len(q.unknown) > 0 && (r.words.Has("sentiment|mood|tone") || r.words.Has("each|every") && len(q.measures) == 0),
		len(q.unknown) > 0 && !isMeant && (r.IsList || len(rules.Plan(r.request).Steps) > 0):
		return plan.Plan{}, nil
	case len(q.unknown) > 0:
		return plan.Plan{}, r.askAboutUnknown(q, isCounting)
	case r.IsList && (r.profiles[0].kind != number && !isCued || r.isPasted && len(r.conditions) == 0 && len(rules.Plan(r.request).Steps) > 0 && len(r.Rows) <= maxTerms):
		return plan.Plan{}, nil // The grammar of quantities reads a short list, with its units.
	case q.isMixed,
		isCounting && (q.rankedPeriod != "" || len(q.statistics) > 0 || len(q.measures) > 0 && !isShareOfTotal && (q.isShare || !r.isRowsName(q.measures))):
		return plan.Plan{}, doubtf(`Ask for a count of rows, as in "how many rows have …", or for a figure such as the total of a column.`)
	}
	f := figures{reader: r}
	d := r.findTransactionColumn(&q, isCounting)
	if d == nil {
		f.role, d = r.roleFor(capability.Math)
	}
	if d == nil && !q.isRatio {
		d = f.groupBy(q)
	}
	switch {
	case d != nil:
	case q.isRatio:
		d = f.ratio(q)
	case isShareOfTotal:
		d = f.shareOfTotal(q)
	case isCounting:
		d = f.count(q)
	default:
		d = f.measure(q)
	}
	if d == nil && len(f.planned.Steps) > plan.MaxSteps {
		d = doubtf("That is %d figures, and a query may have at most %d.", len(f.planned.Steps), plan.MaxSteps)
	}
	return f.planned, d
}

// askAboutUnknown offers to count rows for a noun that names no column, or else to group by the column that is named.
func (r *reader) askAboutUnknown(q question, isCounting bool) *doubt {
	d, word := r.unused(q.unknown), q.unknown[0]
	isCounted := isCounting && len(q.unknown) == 1 && r.isCountedAt(slices.Index(r.words, word))
	if isCounted && strings.HasSuffix(word.Text, "s") && !word.In(units, lex.Words(durations)) {
		d.question, d.answers = fmt.Sprintf("No column or value is called %s. Is each row one of them?", q.unknown.Quoted()), []string{countingRows}
	} else if named := r.ofKind(q.subject, label); len(named) == 1 && d.answers == nil {
		d.answers = []string{"by " + r.quotedName(named[0])}
	}
	return d
}

// figures is a plan of math steps in the making.
type figures struct {
	*reader
	role    plan.Role
	groups  []group
	planned plan.Plan
}

// group is the rows that have one value, whether the conditions keep them or not.
type group struct {
	name, suffix string
	rows         []int
}

var periodLayouts = map[string]string{"year": "2006", "month": "2006-01"}

func (f *figures) groupBy(q question) *doubt {
	if q.period == "" && q.group == nil {
		f.groups = []group{f.whole()}
		return nil
	}
	if len(q.group) == 1 && f.profiles[q.group[0]].kind == number && !f.isIdentifier(q.group[0]) && len(q.measures) > 0 &&
		(f.isAdditive(q.group[0]) || f.isUnitPrice(q.group[0])) && f.isUnique(q.group[0]) {
		return doubtf("The column %s holds amounts, which make no groups. Name one column for the figure.", f.name(q.group[0]))
	}
	_, cells, d := f.keys(q.group, q.period)
	f.groups = groupsOf(cells)
	return d
}

// keys gives each row's month or year, or else its cell in one of some columns, and a name for those.
func (f *figures) keys(columns []int, period string) (name string, cells []string, d *doubt) {
	if period == "" {
		column, d := f.choose("the groups", columns)
		return f.name(column), f.Column(column), d
	}
	_, cells, d = f.chooseDays(len(f.words))
	for i, day := range cells {
		cells[i] = day[:min(len(day), len(periodLayouts[period]))]
	}
	return period, cells, d
}

func (f *figures) whole() (g group) {
	for i := range f.Rows {
		g.rows = append(g.rows, i)
	}
	return g
}

func groupsOf(cells []string) (groups []group) {
	places := map[string]int{}
	for i, cell := range cells {
		key := strings.ToLower(cell)
		if _, known := places[key]; !known {
			name := fmt.Sprintf("%q", plaintext.Line(cell, maxNameRunes))
			places[key], groups = len(groups), append(groups, group{name: name, suffix: ", for " + name})
		}
		groups[places[key]].rows = append(groups[places[key]].rows, i)
	}
	return groups
}

// valuesIn gives a group's rows that are kept and have a number, and their numbers.
func (f *figures) valuesIn(g group, numbers table.Numbers) (rows []int, values []*big.Rat) {
	for _, row := range g.rows {
		if f.kept[row] && numbers.Values[row] != nil {
			rows, values = append(rows, row), append(values, numbers.Values[row])
		}
	}
	return rows, values
}

func (f *figures) add(expression, label, unit string) {
	step := plan.NewStep(plan.StepID(len(f.planned.Steps)), f.role, plaintext.MustJSON(capability.MathInput{Expression: expression}), nil)
	f.planned.Steps, f.planned.Figures = append(f.planned.Steps, step), append(f.planned.Figures, plan.Figure{Step: step.ID, Label: label, Unit: unit})
}

func (f *figures) measure(q question) *doubt {
	if _, d := f.keptCount(); d != nil {
		return d
	}
	if isRanked, d := f.rank(q); isRanked {
		return d
	}
	if len(q.measures) == 0 {
		// "The total of the paid orders" is of some other column, and "total orders" may be a count.
		isOfRows := len(q.subject) == 0 || len(f.chosen) > 0 || f.isIdentifier(q.subject[0]) && (f.words.Has("of") || q.statistics[0].name != "Total" && !q.namesRows())
		switch {
		case !isOfRows && f.profiles[q.subject[0]].kind == empty:
			return doubtf("The column %s is empty. If it has formulas, open the file in a spreadsheet and save it, so that it has their results.", f.name(q.subject[0]))
		case !isOfRows:
			return doubtf("The column %s does not hold amounts.", f.name(q.subject[0]))
		}
		columns := f.measures()
		if own := f.where(func(c int) bool { return f.profiles[c].key == "total" }); len(own) == 1 && len(f.chosen) == 0 && f.words.Has("total") {
			columns = preferred(f.ofKind(own, number), columns) // "The total by customer" names that column.
		}
		q.measures = measureOf(columns)
	}
	for i, factors := range q.measures {
		asked := q.statistics
		if len(asked) == len(q.measures) { // "The total price and the average rating."
			asked = asked[i : i+1]
		}
		if d := f.checkTotal(factors); d != nil && slices.ContainsFunc(asked, func(s statistic) bool { return s.name == "Total" }) {
			return d
		}
		numbers, name, d := f.valuesOf(factors)
		if d != nil {
			return d
		}
		if asked[0].name == unsaid.name {
			if asked[0], d = f.settle(factors[0], numbers, name); d != nil {
				return d
			}
		}
		if isDone, d := f.averagePer(q, asked, numbers, name); isDone {
			return d
		}
		for _, g := range f.groups {
			if d := f.checkUnits(question{measures: q.measures[i : i+1], statistics: asked, group: q.group, transactions: q.transactions}, g, numbers); d != nil {
				return d
			}
			rows, values := f.valuesIn(g, numbers)
			if len(rows) == 0 {
				continue
			}
			for _, s := range asked {
				label := fmt.Sprintf("%s %s%s, of %s", s.name, name, g.suffix, plaintext.Count(len(rows), "row"))
				if s.name == unsaid.name {
					label = name + g.suffix + ", in " + rowNumbers(rows)
				}
				f.add(s.write(values), label+f.placeOf(s, rows, values, q.subject), numbers.Unit)
			}
			if len(values) > maxTerms {
				f.note("So many values do not fit in one expression, so it has one term for each block of rows.")
			}
		}
	}
	if len(f.planned.Steps) == 0 {
		return doubtf("None of those rows has a number there.")
	}
	return nil
}

// placeOf says where the highest or lowest value is.
func (f *figures) placeOf(s statistic, rows []int, values []*big.Rat, subject []int) string {
	if s.pick == nil {
		return ""
	}
	var found []int
	extreme := s.pick(values)
	for n, value := range values {
		if value.Cmp(extreme) == 0 {
			found = append(found, rows[n])
		}
	}
	if len(found) == 1 && len(subject) > 0 {
		return fmt.Sprintf("; in %s, %q", rowNumbers(found), plaintext.Line(f.Rows[found[0]][subject[0]], maxNameRunes))
	}
	return "; in " + rowNumbers(found)
}

// valuesOf multiplies some columns row by row, and notes the rows that have no number in one of them.
func (f *figures) valuesOf(factors []mention) (product table.Numbers, name string, _ *doubt) {
	var names []string
	for n, m := range factors {
		if d := f.checkNamed(m); d != nil {
			return product, "", d
		}
		column, d := f.choose("the numbers", m.columns)
		if d != nil {
			return product, "", d
		}
		numbers, d := f.numbers(f.Table, column)
		if d != nil {
			return product, "", d
		}
		f.noteGaps(column, numbers)
		if names = append(names, plaintext.Line(f.Columns[column], maxNameRunes)); n == 0 {
			product = numbers
			continue
		}
		if product.Unit == "%" || numbers.Unit == "%" || product.Unit != "" && numbers.Unit != "" {
			return product, "", doubtf("souk does not multiply %s by %s over the rows.", product.Unit, numbers.Unit)
		}
		product.Unit += numbers.Unit
		for i, value := range numbers.Values {
			if value == nil || product.Values[i] == nil {
				product.Values[i] = nil
			} else {
				product.Values[i] = new(big.Rat).Mul(product.Values[i], value)
			}
		}
	}
	return product, strings.Join(names, " × "), nil
}

func (r *reader) noteGaps(column int, numbers table.Numbers) {
	var blank, other []int
	for i, value := range numbers.Values {
		switch {
		case value != nil || !r.kept[i]:
		case r.Rows[i][column] == "":
			blank = append(blank, i)
		default:
			other = append(other, i)
		}
	}
	if len(blank) > 0 {
		r.note("Left out %s whose %s is empty: %s.", plaintext.Count(len(blank), "row"), r.name(column), rowNumbers(blank))
	}
	if len(other) > 0 {
		r.note("Left out %s whose %s is no number, such as %q: %s.", plaintext.Count(len(other), "row"), r.name(column),
			plaintext.Line(r.Rows[other[0]][column], maxNameRunes), rowNumbers(other))
	}
}

// rowNumbers names the first few of some rows, counting from 1.
func rowNumbers(rows []int) string {
	const most = 10
	var numbers []string
	for _, row := range rows[:min(len(rows), most)] {
		numbers = append(numbers, fmt.Sprint(row+1))
	}
	switch text := strings.Join(numbers, ", "); {
	case len(rows) == 1:
		return "row " + text
	case len(rows) > most:
		return fmt.Sprintf("rows %s and %d more", text, len(rows)-most)
	default:
		return "rows " + text
	}
}
