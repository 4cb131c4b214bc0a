package tabular

import (
	"fmt"
	"math/big"
	"slices"
	"strings"

	"souk/internal/platform/plaintext"
	"souk/internal/platform/table"
	"souk/manager/internal/planner/lex"
)

// isGrade says that a column's values are averaged, and never added up, where the request does not say.
func (s source) isGrade(column int) bool {
	return s.isNamed(column, "score stars grade") || strings.Contains(s.profiles[column].key, "rating") && s.isNamed(column, "rating")
}

// rank answers "which region has the highest total revenue" with the best of the groups. It gives false for a request
// that is about single rows.
func (f *figures) rank(q question) (bool, *doubt) {
	at := slices.IndexFunc(q.statistics, func(s statistic) bool { return s.pick != nil })
	among := f.ofKind(preferred(q.subject, q.group), label)
	switch {
	case q.rankedPeriod != "":
		isOne := len(q.statistics) == 1 || q.isNested && len(q.statistics) == 2
		if !isOne || at < 0 || len(among) > 0 || q.group != nil || len(q.measures) > 1 || q.period != "" {
			return true, doubtf(`Ask for one figure, as in "which %s has the highest total …".`, q.rankedPeriod)
		}
	case !q.isNested && (at < 0 || len(q.statistics) > 1 || len(f.ofKind(q.subject, label)) == 0 || q.group != nil || f.words.Has("single row")):
		return false, nil
	case at < 0 || len(q.statistics) > 2 || len(q.measures) > 1 || len(among) != 1 || q.subject != nil && q.group != nil:
		return true, doubtf(`That asks for a figure of other figures. Name the groups, as in "which %s has the highest total …".`, f.example(label))
	}
	extreme, inner := q.statistics[at], slices.Concat(q.statistics[:at], q.statistics[at+1:])
	numbers, name := table.Numbers{Values: slices.Repeat([]*big.Rat{big.NewRat(1, 1)}, len(f.Rows))}, "rows"
	var d, ifTotal *doubt
	switch quantities := f.where(f.isQuantity); {
	case len(q.measures) > 0:
	case len(f.chosen) > 0 && !q.namesRows(), !q.isByAmount && q.record.Kind == lex.Word && !q.namesRows() && f.words.Has("biggest|largest|smallest"):
		q.measures = measureOf(f.measures())
	case q.isByAmount && len(quantities) > 0 && !q.namesRows() && f.words.Has("most|fewest items|products"):
		q.measures = measureOf(quantities)
	}
	if len(q.measures) > 0 {
		ifTotal = f.checkTotal(q.measures[0])
		numbers, name, d = f.valuesOf(q.measures[0])
	} else if !q.isByAmount || !q.namesRows() && !slices.ContainsFunc(f.words, isPluralNoun) {
		d = doubtf("Name the column to rank by. The columns are %s.", f.names(f.all()))
		d.answers = f.usings(f.measures())
	}
	if d != nil {
		return true, d
	}
	each, cells, d := f.keys(among, q.rankedPeriod)
	if d != nil {
		return true, d
	}
	groups := groupsOf(cells)
	best := func(of func([]*big.Rat) *big.Rat) (values []*big.Rat, winners []string) {
		var names []string
		for _, g := range groups {
			if _, own := f.valuesIn(g, numbers); len(own) > 0 && g.name != `""` {
				values, names = append(values, of(own)), append(names, g.name)
			}
		}
		if len(values) == 0 {
			return nil, nil
		}
		top := extreme.pick(values)
		for i, value := range values {
			if value.Cmp(top) == 0 {
				winners = append(winners, names[i])
			}
		}
		return values, winners
	}
	of, how := sum, "total"
	switch isGrade := len(q.measures) > 0 && f.isGrade(q.measures[0][0].columns[0]); {
	case len(inner) > 0 && inner[0].name == "Average", len(inner) == 0 && isGrade && len(groups) < len(f.Rows):
		of, how = mean, "average"
	case len(inner) > 0 && inner[0].name != "Total":
		return true, doubtf("souk ranks groups by their total or their average.")
	case len(inner) == 0 && q.rankedPeriod != "" && len(q.measures) > 0 && all(q.measures[0][0].columns, f.isAdditive) && !f.words.Has("biggest|largest|smallest"):
	case len(inner) == 0 && !q.isByAmount && q.rankedPeriod != "":
		d = doubtf("Is that each %s's total, or its average?", each)
		d.answers = []string{"in total", "on average"}
		return true, d
	case len(inner) == 0 && !q.isByAmount:
		_, byRow := best(extreme.pick)
		if _, byTotal := best(sum); !slices.Equal(byRow, byTotal) {
			d = doubtf("Several rows have the same %s. Is that in total, on average, or in a single row?", each)
			d.answers = []string{"in total", "on average", "in a single row"}
			return true, d
		} else if len(groups) == len(f.Rows) || len(q.measures[0]) > 1 || !all(q.measures[0][0].columns, f.isAdditive) {
			return false, nil
		}
	}
	if how == "total" && len(q.measures) > 0 && len(groups) < len(f.Rows) && ifTotal != nil {
		return true, ifTotal
	}
	values, winners := best(of)
	if len(values) == 0 {
		return true, doubtf("None of those rows has a number there.")
	}
	if d := f.checkUnits(q, f.whole(), numbers); d != nil {
		return true, d
	}
	if len(winners) > maxSuggestions {
		winners = append(winners[:maxSuggestions], fmt.Sprint(len(winners)-maxSuggestions, " more"))
	}
	f.add(extreme.write(values), fmt.Sprintf("%s %s %s, among %s of %s: %s", extreme.name, how, name,
		plaintext.Count(len(values), "value"), each, strings.Join(winners, ", ")), numbers.Unit)
	return true, nil
}

// perGroups are the two readings of "the average sales per month".
var perGroups = []string{"with a figure for each", "as the mean of their totals"}

// averagePer asks which of perGroups is meant, and works out the second. It gives false where each group gets its figure.
func (f *figures) averagePer(q question, asked []statistic, numbers table.Numbers, name string) (bool, *doubt) {
	neverAdded := func(c int) bool { return f.isRate(c) || f.isNamed(c, "salary") }
	isMiddle := slices.ContainsFunc(asked, func(s statistic) bool { return s.name == "Average" || s.name == "Median" })
	only, isOne := q.onlyMeasure()
	if !q.isPer || !isMiddle || f.perGroup == perGroups[0] || f.perGroup == "" && isOne && slices.ContainsFunc(only.columns, neverAdded) {
		return false, nil
	}
	each := q.period
	if q.group != nil {
		each = f.name(q.group[0])
	}
	if f.perGroup == "" && len(f.groups) < len(f.Rows) || len(q.measures) > 1 || len(asked) > 1 || asked[0].name != "Average" {
		d := doubtf("Is that one figure of %s for each %s, or the mean of their totals?", name, each)
		d.answers = perGroups
		return true, d
	}
	var totals []*big.Rat
	for _, g := range f.groups {
		if _, values := f.valuesIn(g, numbers); len(values) > 0 && g.name != `""` {
			totals = append(totals, sum(values))
		}
	}
	if len(totals) == 0 {
		return true, doubtf("None of those rows has a number there.")
	}
	f.add(asked[0].write(totals), fmt.Sprintf("Average total %s per %s, of the %d that have rows", name, each, len(totals)), numbers.Unit)
	return true, f.checkUnits(q, f.whole(), numbers)
}
