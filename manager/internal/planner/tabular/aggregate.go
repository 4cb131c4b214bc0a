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
}

var statistics = []statistic{
	{"Average", []string{"average|mean|avg"}, func(v []*big.Rat) string { return fmt.Sprintf("(%s) / %d", writeSum(v), len(v)) }},
	{"Total", []string{"sum total?", "total", "add up"}, writeSum},
	{"Median", []string{"median"}, func(v []*big.Rat) string {
		sorted := slices.SortedFunc(slices.Values(v), (*big.Rat).Cmp)
		return "avg(" + joinNumbers(sorted[(len(v)-1)/2:len(v)/2+1], ", ") + ")"
	}},
	{"Highest", []string{"highest|maximum|max|largest|biggest"}, func(v []*big.Rat) string { return "max(" + joinNumbers(reduce(v, highest), ", ") + ")" }},
	{"Lowest", []string{"lowest|minimum|min|smallest"}, func(v []*big.Rat) string { return "min(" + joinNumbers(reduce(v, lowest), ", ") + ")" }},
}

func highest(values []*big.Rat) *big.Rat { return slices.MaxFunc(values, (*big.Rat).Cmp) }
func lowest(values []*big.Rat) *big.Rat  { return slices.MinFunc(values, (*big.Rat).Cmp) }

func writeSum(values []*big.Rat) string {
	return joinNumbers(reduce(values, func(block []*big.Rat) *big.Rat {
		sum := new(big.Rat)
		for _, value := range block {
			sum.Add(sum, value)
		}
		return sum
	}), " + ")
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
	if value.Sign() < 0 {
		return "(" + table.Decimal(value) + ")"
	}
	return table.Decimal(value)
}

func hasStatistic(words lex.Tokens) bool {
	return slices.ContainsFunc(statistics, func(s statistic) bool { return words.Has(s.phrases...) })
}

// question is a request for figures over the rows.
type question struct {
	statistics []statistic
	// measures are what they are of. Each is one column, or two that are multiplied.
	measures [][]mention
	// group is the column for whose each value there is a figure, and subject one that is only named.
	group, subject   []int
	isCount, isShare bool
	unknown          lex.Tokens
}

func (r *reader) parseQuestion() (q question) {
	q.isCount = r.words.Opens(whichCues...) && len(r.conditions) > 0
	for i := 0; i < len(r.words); {
		m := r.columnAt(i)
		at := slices.IndexFunc(statistics, func(s statistic) bool { return r.words[i:].Opens(s.phrases...) })
		measured := r.ofKind(m.columns, number)
		afterBy, isBy := r.words.Match(i, "grouped|broken? down? by|per", "for|of|in each|every")
		afterTimes, isTimes := r.words.Match(i, "times|*|x", "multiplied by")
		switch by, factor := r.columnAt(afterBy), r.columnAt(afterTimes); {
		case len(measured) > 0 && (at < 0 || m.isExplicit || len(q.statistics) > 0 && !r.words.At(i-1).Is("and", ",")):
			m.columns, i = measured, m.end
			if n := len(q.measures) - 1; n < 0 || q.measures[n][0].end != m.start || !slices.Equal(q.measures[n][0].columns, measured) { // "star rating"
				q.measures = append(q.measures, []mention{m})
			}
		case at >= 0:
			q.statistics = append(q.statistics, statistics[at])
			i, _ = r.words.Match(i, statistics[at].phrases...)
		case r.words[i:].Opens(shareCues...):
			i, q.isShare = r.words.Match(i, shareCues...)
		case r.words[i:].Opens(countCues...):
			i, q.isCount = r.words.Match(i, countCues...)
		case isTimes && len(q.measures) > 0 && len(r.ofKind(factor.columns, number)) > 0:
			factor.columns, i = r.ofKind(factor.columns, number), factor.end
			q.measures[len(q.measures)-1] = append(q.measures[len(q.measures)-1], factor)
		case isBy && len(by.columns) > 0 && q.group == nil:
			q.group, i = by.columns, by.end
		case len(m.columns) > 0:
			q.subject, i = m.columns, m.end
		default:
			if t := r.words[i]; !t.In(filler, rowNouns, wholes) && !t.Is("which", "column") {
				q.unknown = append(q.unknown, t)
			}
			i++
		}
	}
	return q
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
		return plan.Plan{}, r.unused(q.unknown)
	case r.IsList && (r.profiles[0].kind != number && !isCued || r.isPasted && len(r.conditions) == 0 && len(r.Rows) <= maxTerms):
		return plan.Plan{}, nil // The grammar of quantities reads a short list, with its units.
	case isCounting && (len(q.statistics) > 0 || len(q.measures) > 0 && (q.isShare || len(r.conditions) == 0)):
		return plan.Plan{}, doubtf(`Ask for a count of rows, as in "how many rows have …", or for a figure such as the total of a column.`)
	}
	f := figures{reader: r}
	var d *doubt
	if f.role, d = r.roleFor(capability.Math); d == nil {
		d = f.groupBy(q.group)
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
	suffix string
	rows   []int
}

func (f *figures) groupBy(columns []int) (d *doubt) {
	column := -1
	if columns != nil {
		if column, d = f.choose("the groups", columns); d != nil {
			return d
		}
	}
	places := map[string]int{}
	for i, row := range f.Rows {
		suffix := ""
		if column >= 0 {
			suffix = fmt.Sprintf(", for %q", plaintext.Line(row[column], maxNameRunes))
		}
		key := strings.ToLower(suffix)
		if _, known := places[key]; !known {
			places[key], f.groups = len(f.groups), append(f.groups, group{suffix: suffix})
		}
		f.groups[places[key]].rows = append(f.groups[places[key]].rows, i)
	}
	return nil
}

func (f *figures) add(expression, label, unit string) {
	step := plan.NewStep(plan.StepID(len(f.planned.Steps)), f.role, plaintext.MustJSON(capability.MathInput{Expression: expression}), nil)
	f.planned.Steps, f.planned.Figures = append(f.planned.Steps, step), append(f.planned.Figures, plan.Figure{Step: step.ID, Label: label, Unit: unit})
}

func (f *figures) count(q question) *doubt {
	if q.isShare && len(f.conditions) == 0 {
		return doubtf(`The table has %s. Say which to count, as in "where %s is …".`, plaintext.Count(len(f.Rows), "row"), f.example(label, number))
	}
	var all []int
	for _, g := range f.groups {
		kept := slices.DeleteFunc(slices.Clone(g.rows), func(i int) bool { return !f.kept[i] })
		label := "rows" + g.suffix
		if all = append(all, kept...); len(f.conditions) > 0 {
			label = fmt.Sprintf("of %s%s, with %s", plaintext.Count(len(g.rows), "row"), g.suffix, strings.Join(f.conditions, " and "))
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
	if len(q.measures) == 0 {
		if len(q.subject) > 0 && len(f.chosen) == 0 {
			return doubtf("The column %s does not hold numbers.", f.name(q.subject[0]))
		}
		q.measures = [][]mention{{{columns: f.measures()}}}
	}
	for i, factors := range q.measures {
		numbers, name, d := f.valuesOf(factors)
		if d != nil {
			return d
		}
		asked := q.statistics
		if len(asked) == len(q.measures) { // "The total price and the average rating."
			asked = asked[i : i+1]
		}
		for _, g := range f.groups {
			rows := slices.DeleteFunc(slices.Clone(g.rows), func(i int) bool { return !f.kept[i] || numbers.Values[i] == nil })
			values := make([]*big.Rat, len(rows))
			for n, row := range rows {
				values[n] = numbers.Values[row]
			}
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
	pick := map[string]func([]*big.Rat) *big.Rat{"Highest": highest, "Lowest": lowest}[s.name]
	if pick == nil {
		return ""
	}
	var found []int
	extreme := pick(values)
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
