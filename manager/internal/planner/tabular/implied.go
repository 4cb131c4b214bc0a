package tabular

import (
	"math/big"
	"slices"
	"strings"

	"souk/internal/platform/table"
	"souk/manager/internal/planner/currency"
	"souk/manager/internal/planner/lex"
)

// moneyNames are words of columns whose plural is no count of things: "how many sales" is not their total.
const moneyNames = "revenue sales amount cost spend profit total income expenses"

// units are counted by a total, even if they are only a part of its name: "how many km".
var units = lex.Words("km miles kg lbs kwh liters litres minutes")

// isTally says that a column counts things, as "Qty" and "Absences" do. The number of gifts is not the total of "Gift".
func (s source) isTally(column int) bool {
	if s.isQuantity(column) || s.isNamed(column, "hours") && !s.isRate(column) {
		return true
	}
	name, _, _ := strings.Cut(strings.ToLower(s.Columns[column]), "(")
	if !strings.HasSuffix(name, "s") || strings.HasSuffix(name, "us") || s.isRate(column) || s.isNamed(column, moneyNames) {
		return false
	}
	numbers, err := s.Numbers(column, 0)
	return err == nil && numbers.Unit == "" && !slices.ContainsFunc(numbers.Values, func(v *big.Rat) bool { return v != nil && !v.IsInt() })
}

// isRate says that a column's values are compared or averaged, and not added up, where the request does not say.
func (s source) isRate(column int) bool {
	return s.isGrade(column) || s.isNamed(column, "price age rate per average avg percent pct") || strings.Contains(s.Columns[column], "%")
}

// isAdditive says that a column's figure for several rows is their total.
func (s source) isAdditive(column int) bool {
	return s.isTally(column) || s.isNamed(column, moneyNames) && !s.isRate(column) && !s.isUnitPrice(column)
}

func (s source) isOfMoney(column int) bool {
	return s.currencyOf(column) != "" || s.isNamed(column, moneyNames+" price")
}

// currencyOf gives the code of the currency that a column's cells or its name have.
func (s source) currencyOf(column int) string {
	numbers, _ := s.Numbers(column, 0) // Only the unit matters.
	words := lex.Scan(numbers.Unit + " " + s.Columns[column])
	for i := range words {
		if m, ok := currency.At(words, i); ok && !m.Place && !m.Weak {
			return m.Code
		}
	}
	return ""
}

// implyStatistic finds what is asked by a question that names no statistic. "How many units" and "how much did I spend"
// are totals, and "tickets by status" is a count. For "the budget of IT", the rows decide.
func (r *reader) implyStatistic(q *question) {
	if len(q.statistics) > 0 || q.isShare || len(q.measures) > 1 || r.IsList {
		return
	}
	only, isOne := q.onlyMeasure()
	isGrouped := (q.group != nil || q.period != "") && !q.isCount
	isHowMany := isOne && r.words.At(only.start-1).Is("many") && !r.isRowsName(q.measures) &&
		(all(only.columns, r.isTally) || r.words[only.start].In(units) && !slices.ContainsFunc(only.columns, r.isRate))
	isHowMuch := r.words.Has("how much") && len(q.measures) == 0
	isOwed := isHowMuch && len(q.subject) == 0 && slices.ContainsFunc(r.tested, func(c int) bool { return r.isNamed(c, "paid") })
	switch {
	case isHowMany, isOwed, len(q.transactions) > 0 && len(q.measures) == 0 && (isHowMuch || isGrouped),
		isOne && r.words.At(only.start-1).Is("much") && all(only.columns, r.isAdditive):
		q.statistics, q.isCount = []statistic{statisticNamed("Total")}, false
	case !r.isLastTry || q.isCount || r.words.Opens("which|who"):
	case isOne && (len(r.conditions) > 0 || isGrouped):
		q.statistics = []statistic{unsaid}
	case isHowMuch && len(r.conditions) > 0 && len(q.subject) == 0 && all(r.measures(), r.isOfMoney): // "How much is overdue."
		q.statistics, q.measures = []statistic{unsaid}, measureOf(r.measures())
	case isGrouped && len(q.measures) == 0 && q.namesRows():
		q.isCount = true
	}
}

// unsaid stands for the statistic of a question that names only a column, and is also the value of a single row.
var unsaid = statistic{name: "Unsaid", write: writeSum}

// settle gives the statistic for unsaid. It needs none where each group is one row.
func (f *figures) settle(m mention, numbers table.Numbers, name string) (statistic, *doubt) {
	isSingle, isRepeated := true, true
	for _, g := range f.groups {
		if _, values := f.valuesIn(g, numbers); len(values) > 1 {
			isSingle, isRepeated = false, isRepeated && lowest(values).Cmp(highest(values)) == 0
		}
	}
	switch {
	case isSingle:
		return unsaid, nil
	case isRepeated && all(m.columns, f.isRate):
		return statisticNamed("Average"), nil
	case !isRepeated && all(m.columns, f.isAdditive) && !lex.Scan(f.instruction).Has("a|an|each|every"): // "The cost of a chair" is not that of all.
		return statisticNamed("Total"), nil
	}
	d := doubtf("Several rows have a figure for %s. Is that their total, or their average?", name)
	d.answers = []string{"in total", "on average"}
	return unsaid, d
}

func all(columns []int, is func(column int) bool) bool {
	return !slices.ContainsFunc(columns, func(c int) bool { return !is(c) })
}
