package tabular

import (
	"fmt"
	"math/big"
	"slices"

	"souk/internal/platform/plaintext"
)

// shareOfTotal answers "what share of revenue came from the South".
func (f *figures) shareOfTotal(q question) *doubt {
	only, _ := q.onlyMeasure()
	if len(f.conditions) != 1 || len(f.groups) > 1 || !all(only.columns, f.isAdditive) || slices.Contains(f.tested, only.columns[0]) {
		return doubtf(`Ask for the share of a column of amounts with one condition, as in "what share of %s is from …".`, f.example(number))
	}
	numbers, name, d := f.valuesOf(q.measures[0])
	if d != nil {
		return d
	}
	if _, d := f.keptCount(); d != nil {
		return d
	}
	_, part := f.valuesIn(f.whole(), numbers)
	f.kept = slices.Repeat([]bool{true}, len(f.Rows))
	_, whole := f.valuesIn(f.whole(), numbers)
	if len(part) == 0 || lowest(whole).Sign() < 0 || sum(whole).Sign() == 0 {
		return doubtf("A share of %s needs numbers in those rows, and none below zero.", name)
	}
	f.add(fmt.Sprintf("(%s) / %s * 100", writeSum(part), term(sum(whole))), fmt.Sprintf("Share of the total %s, with %s", name, f.conditions[0]), "%")
	return f.checkUnits(q, f.whole(), numbers)
}

// ratio answers "spend per click" with one total over another, of the rows that have both.
func (f *figures) ratio(q question) *doubt {
	only, isOne := q.onlyMeasure()
	isPlain := len(q.statistics) == 1 && q.subject == nil && slices.Contains([]string{"Average", unsaid.name}, q.statistics[0].name)
	if !isOne || !isPlain || !all(only.columns, f.isAdditive) || !all(q.group, f.isTally) || f.isNamed(only.columns[0], "cost") && f.isQuantity(q.group[0]) {
		return doubtf(`souk cannot divide those figures. Ask for both totals, or say "by" for a figure for each value of %s.`, f.name(q.group[0]))
	}
	if _, d := f.keptCount(); d != nil {
		return d
	}
	var totals [2][]*big.Rat
	above, name, d := f.valuesOf(q.measures[0])
	if d != nil {
		return d
	}
	below, per, d := f.valuesOf([]mention{{columns: q.group}})
	if d != nil {
		return d
	}
	rows, values := f.valuesIn(f.whole(), above)
	for n, row := range rows {
		if below.Values[row] != nil {
			totals[0], totals[1] = append(totals[0], values[n]), append(totals[1], below.Values[row])
		}
	}
	if sum(totals[1]).Sign() == 0 {
		return doubtf("The total of %s is zero.", per)
	}
	label := fmt.Sprintf("Total %s over total %s, of %s", name, per, plaintext.Count(len(totals[0]), "row"))
	f.add(fmt.Sprintf("(%s) / %s", writeSum(totals[0]), term(sum(totals[1]))), label, above.Unit)
	return f.checkUnits(q, f.whole(), above)
}
