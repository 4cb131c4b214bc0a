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

// maxTerms keeps an expression short enough to read. More values are first reduced in blocks.
const maxTerms = 40

// statistic is a figure over some values, and the expression for it.
type statistic struct {
	name    string
	phrases []string
	write   func(values []*big.Rat) string
	// pick is set if the figure is one of the values.
	pick func(values []*big.Rat) *big.Rat
}

var statistics = []statistic{
	{"Average", []string{"average|mean|avg"}, func(v []*big.Rat) string { return fmt.Sprintf("(%s) / %d", writeSum(v), len(v)) }, nil},
	{"Total", []string{"sum total|up?", "total", "add up"}, writeSum, nil},
	{"Median", []string{"median"}, func(v []*big.Rat) string {
		sorted := slices.SortedFunc(slices.Values(v), (*big.Rat).Cmp)
		return "avg(" + joinNumbers(sorted[(len(v)-1)/2:len(v)/2+1], ", ") + ")"
	}, nil},
	{"Highest", []string{"highest|maximum|max|largest|biggest"}, func(v []*big.Rat) string { return "max(" + joinNumbers(reduce(v, highest), ", ") + ")" }, highest},
	{"Lowest", []string{"lowest|minimum|min|smallest"}, func(v []*big.Rat) string { return "min(" + joinNumbers(reduce(v, lowest), ", ") + ")" }, lowest},
}

func statisticNamed(name string) statistic {
	return statistics[slices.IndexFunc(statistics, func(s statistic) bool { return s.name == name })]
}

func highest(values []*big.Rat) *big.Rat { return slices.MaxFunc(values, (*big.Rat).Cmp) }
func lowest(values []*big.Rat) *big.Rat  { return slices.MinFunc(values, (*big.Rat).Cmp) }

func sum(values []*big.Rat) *big.Rat {
	total := new(big.Rat)
	for _, value := range values {
		total.Add(total, value)
	}
	return total
}

func writeSum(values []*big.Rat) string {
	return joinNumbers(reduce(values, sum), " + ")
}

func reduce(values []*big.Rat, of func(block []*big.Rat) *big.Rat) (reduced []*big.Rat) {
	for block := range slices.Chunk(values, max((len(values)+maxTerms-1)/maxTerms, 1)) {
		reduced = append(reduced, of(block))
	}
	return reduced
}

func joinNumbers(values []*big.Rat, between string) string {
	terms := make([]string, len(values))
	for i, value := range values {
		terms[i] = term(value)
	}
	return strings.Join(terms, between)
}

func term(value *big.Rat) string {
	if _, isDecimal := value.FloatPrec(); !isDecimal {
		return "(" + value.String() + ")"
	}
	if value.Sign() < 0 {
		return "(" + table.Decimal(value) + ")"
	}
	return table.Decimal(value)
}

func hasStatistic(words lex.Tokens) bool {
	return slices.ContainsFunc(statistics, func(s statistic) bool { return words.Has(s.phrases...) })
}

// readAggregate has the math role work out "the average rating" or "how many rows have 5 stars".
func (r *reader) readAggregate(isCued bool) (plan.Plan, *doubt) {
	q := r.parseQuestion()
	isCounting := q.isCount && len(q.statistics) == 0 || q.isShare
	isMeant := isCued || len(q.measures)+len(q.subject)+len(r.conditions) > 0
	switch {
	case !isCounting && len(q.statistics) == 0, len(q.unknown) > 0 && (r.words.Has("sentiment|mood|tone") || r.words.Has("each|every") && len(q.measures) == 0),
		len(q.unknown) > 0 && !isMeant && (r.IsList || len(rules.Plan(r.request).Steps) > 0):
		return plan.Plan{}, nil
	case len(q.unknown) > 0:
		d := r.unused(q.unknown)
		if named := r.ofKind(q.subject, label); len(named) == 1 {
			d.answers = []string{`by "` + plainName(r.Columns[named[0]]) + `"`}
		}
		return plan.Plan{}, d
	case r.IsList && (r.profiles[0].kind != number && !isCued || r.isPasted && len(r.conditions) == 0 && len(rules.Plan(r.request).Steps) > 0 && len(r.Rows) <= maxTerms):
		return plan.Plan{}, nil // The grammar of quantities reads a short list, with its units.
	case q.isMixed, isCounting && (len(q.statistics) > 0 || len(q.measures) > 0 && (q.isShare || !r.isRowsName(q.measures))):
		return plan.Plan{}, doubtf(`Ask for a count of rows, as in "how many rows have …", or for a figure such as the total of a column.`)
	}
	if q.isRatio {
		return plan.Plan{}, doubtf(`souk does not divide one column's figure by another's. Ask for both totals, or say "by" for a figure for each value of %s.`, r.name(q.group[0]))
	}
	f := figures{reader: r}
	d := r.groundDealings(&q, isCounting)
	if d == nil {
		f.role, d = r.roleFor(capability.Math)
	}
	if d == nil {
		d = f.groupBy(q)
	}
	if d == nil && isCounting {
		d = f.count(q)
	} else if d == nil {
		d = f.measure(q)
	}
	if d == nil && len(f.planned.Steps) > plan.MaxSteps {
		d = doubtf("That is %d figures, and a query may have at most %d.", len(f.planned.Steps), plan.MaxSteps)
	}
	return f.planned, d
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

func (f *figures) groupBy(q question) (d *doubt) {
	var cells []string
	switch {
	case q.period != "":
		_, cells, d = f.chooseDays()
		for i, day := range cells {
			cells[i] = day[:min(len(day), map[string]int{"year": len("2006"), "month": len("2006-01")}[q.period])]
		}
	case q.group != nil:
		var column int
		column, d = f.choose("the groups", q.group)
		cells = f.Column(column)
	default:
		f.groups = []group{f.whole()}
		return nil
	}
	f.groups = groupsOf(cells)
	return d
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

func (f *figures) count(q question) *doubt {
	if q.isShare && len(f.conditions) == 0 {
		return doubtf(`The table has %s. Say which to count, as in "where %s is …".`, plaintext.Count(len(f.Rows), "row"), f.example(label, number))
	}
	if q.isShare && len(f.conditions)-f.baseConditions != 1 {
		return doubtf(`It is not clear which rows the share is of. Name those first, and then one condition, as in "what percent of the 2024 rows are …".`)
	}
	if d := f.checkCount(q); d != nil {
		return d
	}
	if measures := f.measures(); len(q.dealings) > 0 && len(measures) == 1 {
		numbers, _ := f.Numbers(measures[0], f.mark) // Only their signs matter.
		rows, values := f.valuesIn(f.whole(), numbers)
		if d := f.checkDealing(q, rows, values); d != nil {
			return d
		}
	}
	// "How many comments" is not the number of rows, but a review may be only a rating.
	filled := f.ofKind(q.subject, prose)
	if len(q.measures) > 0 {
		filled = q.measures[0][0].columns
	}
	if len(filled) == 1 && !q.isShare && !f.isNamed(filled[0], "review response") && !slices.Contains(f.tested, filled[0]) {
		if c := f.test(0, 0, filled[0], func(cell string) bool { return cell != "" }); slices.Contains(c.holds, false) {
			intersect(f.kept, c.holds)
			f.conditions = append(f.conditions, "a value in "+f.name(filled[0]))
		}
	}
	var all []int
	for _, g := range f.groups {
		if q.isShare && f.baseConditions > 0 {
			if g.rows = slices.DeleteFunc(g.rows, func(i int) bool { return !f.base[i] }); len(g.rows) == 0 {
				continue
			}
		}
		kept := slices.DeleteFunc(slices.Clone(g.rows), func(i int) bool { return !f.kept[i] })
		label := "rows" + g.suffix
		if all = append(all, kept...); len(f.conditions) > 0 {
			label = fmt.Sprintf("of %s%s, with %s", plaintext.Count(len(g.rows), "row"), g.suffix, strings.Join(f.conditions, " and "))
		}
		if q.counted != nil && !q.isShare {
			seen := map[string]bool{"": true}
			kept = slices.DeleteFunc(kept, func(i int) (isSeen bool) {
				cell := strings.ToLower(f.Rows[i][q.counted[0]])
				isSeen, seen[cell] = seen[cell], true
				return isSeen
			})
			label = fmt.Sprintf("different values of %s, in %s", f.name(q.counted[0]), strings.TrimPrefix(label, "of "))
			label = strings.Replace(label, ", in rows", "", 1)
		}
		switch {
		case q.isShare:
			f.add(fmt.Sprintf("%d / %d * 100", len(kept), len(g.rows)), fmt.Sprint(len(kept), " ", label), "%")
		case len(kept) == 0:
			f.add("0", label, "")
		default:
			f.add(writeSum(slices.Repeat([]*big.Rat{big.NewRat(1, 1)}, len(kept))), label, "")
		}
	}
	if len(f.planned.Steps) == 0 {
		return doubtf("No row fits %s.", f.conditions[0])
	}
	if len(f.conditions) > 0 && len(all) > 0 {
		slices.Sort(all)
		f.note("That is %s.", rowNumbers(all))
	}
	if named := f.ofKind(q.subject, label); len(named) == 1 {
		distinct := map[string]bool{}
		for _, i := range all {
			distinct[strings.ToLower(f.Rows[i][named[0]])] = true
		}
		f.note("It counts rows. They have %s in the column %s.", plaintext.Count(len(distinct), "different value"), f.name(named[0]))
	}
	return nil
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
		q.measures = [][]mention{{{columns: columns}}}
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
		if isDone, d := f.averagePer(q, asked, numbers, name); isDone {
			return d
		}
		for _, g := range f.groups {
			if d := f.checkUnits(question{measures: q.measures[i : i+1], statistics: asked, group: q.group, dealings: q.dealings}, g, numbers); d != nil {
				return d
			}
			rows, values := f.valuesIn(g, numbers)
			for _, s := range asked[:len(asked)*min(len(rows), 1)] {
				label := fmt.Sprintf("%s %s%s, of %s", s.name, name, g.suffix, plaintext.Count(len(rows), "row"))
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
