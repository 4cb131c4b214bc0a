package tabular

import (
	"cmp"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"souk/internal/platform/table"
	"souk/manager/internal/plan"
	"souk/manager/internal/planner/currency"
	"souk/manager/internal/planner/lex"
)

// compareUnnamed reads "over $200", which names no column.
func (r *reader) compareUnnamed(start, end int, isOfMoney bool, rel relation, value *big.Rat) (condition, *doubt) {
	columns := r.measures()
	if r.words.At(start-1).Is("earn", "earns", "make", "makes") {
		columns = r.namedBy(r.words[start-1:start], columns)
	} else if sign := r.words[start:end].Of(lex.Symbol); isOfMoney && len(sign) > 0 {
		columns = preferred(slices.DeleteFunc(r.measures(), func(c int) bool {
			numbers, _ := r.Numbers(c, r.mark) // Only the unit matters.
			return numbers.Unit != sign.Last().Text
		}), columns)
	}
	column, d := r.choose("the numbers to compare", columns, r.measures()...)
	if d != nil {
		return condition{}, d
	}
	r.note("%s is taken to be about the column %s.", r.words[start:end].Quoted(), r.name(column))
	return r.compare(start, end, column, rel, value)
}

func (r *reader) relationAt(i int) (rel relation, end int) {
	for _, each := range relations {
		if end, ok := r.words.Match(i, each.phrases...); ok {
			return each.relation, end
		}
	}
	return 0, i
}

// numberAt reads "-5", "$20" or "15%". It gives nil for a number that has two readings.
func (r *reader) numberAt(i int) (*big.Rat, int) {
	at, _ := r.words.Match(i, "-? $|€|£?")
	if t := r.words.At(at); t.Kind != lex.Number || t.Other != "" {
		return nil, i
	}
	value, ok := plan.ParseDecimal(r.words[at].Text)
	if !ok {
		return nil, i
	}
	if r.words[i].Is("-") {
		value.Neg(value)
	}
	end, _ := r.words.Match(at+1, "%")
	return value, end
}

// compareBetween reads the "3 and 5" of "rating between 3 and 5", in either order.
func (r *reader) compareBetween(start, at, column int) (condition, *doubt) {
	one, joint := r.numberAt(at)
	other, end := r.numberAt(joint + 1)
	if one == nil || other == nil || !r.words[joint].Is("and") {
		return condition{}, nil
	}
	bounds := []*big.Rat{one, other}
	c, d := r.compare(start, end, column, greater|equal, lowest(bounds))
	below, _ := r.compare(start, end, column, less|equal, highest(bounds))
	intersect(c.holds, below.holds)
	return c, d
}

var scaled = regexp.MustCompile(`(?i)\d ?(k|m|mm|mn|mio|b|bn|thousand|million|billion)$`)

// checkComparable refuses "over €5" for a column of dollars, and "over 10%" for one that may hold 10% as 0.1.
// It also refuses "over 2m", which is read as two million, for a column of metres or of millions.
func (r *reader) checkComparable(words lex.Tokens, column int, numbers table.Numbers) *doubt {
	_, end, hasSign := words.Find("$|€|£ #")
	if hasSign && strings.ContainsAny(numbers.Unit, "$€£%") && !strings.Contains(numbers.Unit, words[end-2].Text) {
		return sureDoubtf("The column %s is in %s, and %s is not.", r.name(column), numbers.Unit, words.Quoted())
	}
	exceeds := func(size *big.Rat) bool {
		return slices.ContainsFunc(numbers.Values, func(v *big.Rat) bool { return v != nil && new(big.Rat).Abs(v).Cmp(size) > 0 })
	}
	for _, t := range words.Of(lex.Number) {
		hundredth, isNumber := plan.ParseDecimal(lex.Shift(t.Text, -2))
		hasScale, isInScale := scaled.MatchString(t.Raw), scaled.MatchString("1"+numbers.Unit)
		if isNumber && (hasScale && isInScale || (hasScale || isInScale) && hundredth.Sign() > 0 && !exceeds(hundredth)) {
			return sureDoubtf("The column %s may be on another scale than %s. Give the number as its cells do, in digits alone.", r.name(column), t.Raw)
		}
	}
	isInPercent := numbers.Unit == "%" || strings.Contains(r.Columns[column], "%") || r.isNamed(column, "percent percentage pct")
	if words.Has("# %") && !isInPercent && !exceeds(big.NewRat(1, 1)) {
		return sureDoubtf("The column %s may hold fractions, such as 0.1 for 10%%. Give the number as the column would, with no %% sign.", r.name(column))
	}
	return nil
}

// compare also takes the "or more" of "4 stars or more".
func (r *reader) compare(start, end, column int, rel relation, value *big.Rat) (condition, *doubt) {
	if m, ok := currency.At(r.words, end); ok && m.Code == r.currencyOf(column) {
		end = m.End
	}
	if after, ok := r.words.Match(end, "or|and more|higher|above|over|up|better"); ok && rel == 0 {
		rel, end = greater|equal, after
	} else if after, ok := r.words.Match(end, "or|and less|lower|below|under|fewer|worse"); ok && rel == 0 {
		rel, end = less|equal, after
	}
	values := []*big.Rat{value}
	for rel == 0 && r.words.At(end).Is("or") {
		other, after := r.numberAt(end + 1)
		if other == nil {
			break
		}
		values, end = append(values, other), after
	}
	numbers, d := r.numbers(r.Table, column)
	if d == nil {
		d = r.checkComparable(r.words[start:end], column, numbers)
	}
	if d != nil {
		return condition{}, d
	}
	c := condition{start: start, end: end, column: column, isEquality: rel == 0, holds: make([]bool, len(r.Rows))}
	rel = cmp.Or(rel, equal)
	for i, cell := range numbers.Values {
		if cell == nil {
			c.unknown = append(c.unknown, i)
		} else {
			c.holds[i] = slices.ContainsFunc(values, func(v *big.Rat) bool { return rel.accepts(cell.Cmp(v)) })
		}
	}
	return c, nil
}

// compareDates reads a year, or a day as YYYY-MM-DD.
func (r *reader) compareDates(start, at, column int, rel relation) (condition, *doubt) {
	if !r.words.At(at).IsYear() {
		return condition{}, nil
	}
	value, end, pattern, cells := r.words[at].Raw, at+1, yearIn, r.Column(column)
	if day := isoDay.FindString(r.words[at:].Raw()); day != "" && r.words[at:].Opens("# - # - #") {
		var d *doubt
		if cells, d = r.days(column); d != nil {
			return condition{}, d
		}
		value, end, pattern = day, at+5, isoDay
	}
	c := condition{start: start, end: end, column: column, isEquality: rel == 0, holds: make([]bool, len(cells))}
	for row, cell := range cells {
		if found := pattern.FindString(cell); found == "" {
			c.unknown = append(c.unknown, row)
		} else {
			c.holds[row] = cmp.Or(rel, equal).accepts(strings.Compare(found, value))
		}
	}
	if 2*len(c.unknown) > len(r.Rows) {
		return condition{}, doubtf("The dates in the column %s cannot be compared with %s. Write them as YYYY-MM-DD.", r.name(column), value)
	}
	return c, nil
}

// takeRange reads "the first 10 rows", "the last 5 reviews" and "rows 3 to 7".
func (r *reader) takeRange() *doubt {
	for i, t := range r.words {
		if t.Kind == lex.Ordinal && t.Text == "1" && r.words.At(i+1).Kind == lex.Number {
			r.words = r.words.Replace(i, i+1, lex.Token{Kind: lex.Word, Text: "first", Raw: t.Raw, Gap: t.Gap})
		}
	}
	start, end, ok := r.words.Find("only|just? the? first|last #", "only|just? rows|lines # to|through|- #", "only|just? row|line #")
	if !ok {
		return nil
	}
	words := r.words[start:end]
	numbers := words.Of(lex.Number)
	first, _ := strconv.Atoi(numbers[0].Text)
	last, err := strconv.Atoi(numbers.Last().Text)
	switch {
	case err != nil || words.Has("first|last") && !r.isNounAt(end) && r.words.At(end).Kind == lex.Word && !r.words.At(end).In(filler):
		return nil // "The last 24 hours" is no range.
	case words.Has("first|last") && len(r.conditions) > 0:
		return doubtf("It is not clear whether %s counts all rows or only those with %s. Give the rows' numbers, as in \"rows 1 to 10\".",
			words.Quoted(), r.conditions[0])
	case words.Has("first"):
		first = 1
	case words.Has("last"):
		first, last = len(r.Rows)-last+1, len(r.Rows)
	}
	for i := range r.kept {
		r.kept[i] = r.kept[i] && i+1 >= first && i+1 <= last
	}
	r.conditions = append(r.conditions, words.Quoted())
	if r.words = r.words.Replace(start, end, lex.Scan(" the")...); !words.Has("first|last") {
		r.words = r.words.Replace(start+1, start+1, lex.Scan(" rows")...)
	}
	if _, end, ok := r.words[start:].Find("only"); ok {
		r.cut(start+end-1, start+end)
	}
	return nil
}

// relation is a set of the ways in which a cell may compare with a value. It is 0 where the request names none.
type relation uint8

const (
	less relation = 1 << iota
	equal
	greater
)

// accepts takes the result of a Cmp or a Compare.
func (rel relation) accepts(order int) bool {
	return rel&(1<<(order+1)) != 0
}

// againstColumn reads "stock is below the reorder level". For "over budget", it asks which column is.
func (r *reader) againstColumn(i int) (condition, *doubt) {
	left := r.columnAt(i)
	linked, _ := r.words.Match(left.end, "is|are|was|were")
	if !r.isMeasureAt(i) {
		left.columns, linked = nil, i
	}
	rel, at := r.relationAt(linked)
	at, _ = r.words.Match(at, "the|their|its")
	right := r.columnAt(at)
	if rel == 0 || len(right.columns) != 1 || !r.isMeasureAt(at) || hasStatistic(r.words[at:at+1]) || r.words[linked].Is("after", "before", "since", "until") ||
		left.columns == nil && !r.words.At(i-1).Is("is", "are", "was", "were") {
		return condition{}, nil
	}
	others := slices.DeleteFunc(preferred(r.ofKind(left.columns, number), r.measures()), func(c int) bool { return c == right.columns[0] })
	column, d := r.choose("the numbers to compare with "+r.name(right.columns[0]), others)
	if d != nil {
		return condition{}, d
	}
	own, d := r.numbers(r.Table, column)
	limits, other := r.numbers(r.Table, right.columns[0])
	if d = cmp.Or(d, other); d != nil || own.Unit != limits.Unit {
		return condition{}, d
	}
	r.note("The column %s is compared with %s.", r.name(column), r.name(right.columns[0]))
	c := condition{start: i, end: right.end, column: column, holds: make([]bool, len(r.Rows))}
	for row, value := range own.Values {
		if value == nil || limits.Values[row] == nil {
			c.unknown = append(c.unknown, row)
		} else {
			c.holds[row] = rel.accepts(value.Cmp(limits.Values[row]))
		}
	}
	return c, nil
}
