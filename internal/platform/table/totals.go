package table

import (
	"math"
	"math/big"
	"slices"
	"strings"
	"unicode"
)

var (
	totalWords   = strings.Fields("total totals subtotal subtotals sum summe gesamt gesamtsumme zwischensumme totale totaal totalt suma summa razem итого 合计 合計")
	averageWords = []string{"average", "mean"}
)

// totals tells the rows that sum others up from the rows of data.
type totals struct {
	// since is the first row after the latest total.
	since int
	// running has, for the columns that were needed, the sum of the first n rows under each decimal mark.
	running map[int][][2]float64
}

// includes is given each record in turn, with the rows of data above it. A total has figures, and one label at most.
// "Total" alone is enough. "Total Wine" may be a shop, so such a row must also lack a text that rows have, or add up.
func (t *totals) includes(cells []string, above [][]string, isLast bool) bool {
	if !isLast && !slices.ContainsFunc(cells, func(cell string) bool {
		return len(cell) <= maxNameBytes && slices.ContainsFunc(wordsOf(cell), isTotalWord)
	}) {
		return false
	}
	var labels []string
	figure, hasGap := -1, false
	for column, cell := range cells {
		switch {
		case isBlank(cell):
			hasGap = hasGap || len(above) > 0 && !isBlank(above[len(above)-1][column]) && !IsNumber(above[len(above)-1][column])
		case IsNumber(cell):
			figure = column
		default:
			labels = append(labels, cell)
		}
	}
	words := wordsOf(strings.Join(labels, " "))
	isTotal := false
	switch rest := slices.DeleteFunc(slices.Clone(words), func(w string) bool { return isTotalWord(w) || w == "grand" || w == "sub" }); {
	case figure < 0:
	case len(labels) == 0:
		isTotal = hasGap && isBlank(cells[0]) && len(above) > 1 && t.addsUp(cells[figure], figure, above)
	case !slices.ContainsFunc(words, isTotalWord): // "Average" may as well be a review, so it counts only in the last row.
		isTotal = len(words) == 1 && slices.Contains(averageWords, words[0])
	case len(rest) == 0 && len(labels) == 1 && (isLast || strings.Contains(strings.Join(words, ""), "total")):
		isTotal = true
	default:
		isTotal = (hasGap || len(above)-t.since > 1 || isLast) && t.addsUp(cells[figure], figure, above) ||
			hasGap && len(labels) == 1 && isTotalWord(words[len(words)-1])
	}
	if isTotal {
		t.since = len(above)
	}
	return isTotal
}

func wordsOf(cell string) []string {
	return strings.FieldsFunc(strings.ToLower(cell), func(r rune) bool { return !unicode.IsLetter(r) })
}

func isTotalWord(word string) bool {
	return slices.Contains(totalWords, word)
}

// addsUp says whether a cell is, to the cent, the sum of the rows since the latest total, or of them all.
func (t *totals) addsUp(cell string, column int, above [][]string) bool {
	if t.running == nil {
		t.running = map[int][][2]float64{}
	}
	sums := t.running[column]
	if sums == nil {
		sums = [][2]float64{{}}
	}
	for _, row := range above[len(sums)-1:] {
		last, value := sums[len(sums)-1], roughly(row[column])
		sums = append(sums, [2]float64{last[0] + value[0], last[1] + value[1]})
	}
	t.running[column] = sums
	for mark, want := range roughly(cell) {
		for _, from := range []int{t.since, 0} {
			if want != 0 && math.Abs(sums[len(above)][mark]-sums[from][mark]-want) < 0.011 {
				return true
			}
		}
	}
	return false
}

// roughly is a cell's value under a decimal point and under a decimal comma, or 0.
func roughly(cell string) (values [2]float64) {
	w := parse(cell)
	for mark, value := range []*big.Rat{w.point, w.comma} {
		if value != nil {
			values[mark], _ = value.Float64()
		}
	}
	return values
}
