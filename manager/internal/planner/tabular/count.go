package tabular

import (
	"fmt"
	"math/big"
	"slices"
	"strings"

	"souk/internal/platform/plaintext"
)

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
	if measures := f.measures(); len(q.transactions) > 0 && len(measures) == 1 {
		numbers, _ := f.Numbers(measures[0], f.mark) // Only their signs matter.
		rows, values := f.valuesIn(f.whole(), numbers)
		if d := f.checkSigns(q, rows, values); d != nil {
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
	if named := f.ofKind(q.subject, label); len(named) == 1 && f.words.Opens(whichCues...) && !q.isShare {
		q.counted = named
	}
	if tested := slices.Sorted(slices.Values(f.tested)); countOf(f.kept) == 0 && len(slices.Compact(tested)) < len(f.tested) {
		return doubtf("No row fits %s at once. Ask about one at a time.", strings.Join(f.conditions, " and "))
	}
	var counted []int
	for _, g := range f.groups {
		if q.isShare && f.baseConditions > 0 {
			if g.rows = slices.DeleteFunc(g.rows, func(i int) bool { return !f.base[i] }); len(g.rows) == 0 {
				continue
			}
		}
		kept := slices.DeleteFunc(slices.Clone(g.rows), func(i int) bool { return !f.kept[i] })
		label := "rows" + g.suffix
		if counted = append(counted, kept...); len(f.conditions) > 0 {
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
			label = strings.Replace(label, ", in rows", "", 1) + f.listed(kept, q.counted[0])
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
	if len(f.conditions) > 0 && len(counted) > 0 {
		slices.Sort(counted)
		f.note("That is %s.", rowNumbers(counted))
	}
	if named := f.ofKind(q.subject, label); len(named) == 1 && q.counted == nil {
		distinct := map[string]bool{}
		for _, i := range counted {
			distinct[strings.ToLower(f.Rows[i][named[0]])] = true
		}
		f.note("It counts rows. They have %s in the column %s.", plaintext.Count(len(distinct), "different value"), f.name(named[0]))
	}
	return nil
}

// listed gives the first few of some rows' cells, for the end of a label.
func (f *figures) listed(rows []int, column int) (list string) {
	const most = 10
	between := ": "
	for _, row := range rows[:min(len(rows), most)] {
		list, between = fmt.Sprintf("%s%s%q", list, between, plaintext.Line(f.Rows[row][column], maxNameRunes)), ", "
	}
	if len(rows) > most {
		list += fmt.Sprintf(" and %d more", len(rows)-most)
	}
	return list
}

// checkCount asks whether "how many items" are rows or pieces. It refuses to count "the teachers who passed", if a column
// of yes and no differs among one teacher's rows, and so is about something else.
func (f *figures) checkCount(q question) *doubt {
	if quantities := f.where(f.isQuantity); len(quantities) > 0 && !f.countsRows && !slices.ContainsFunc(f.tested, f.isQuantity) && f.words.Has("many items", "number of items") {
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
