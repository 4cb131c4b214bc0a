package tabular

import (
	"cmp"
	"slices"
	"strings"

	"souk/manager/internal/planner/lex"
)

// bareValue reads a cell's value with no column, as in "for Oslo" or "the Oslo rows".
func (r *reader) bareValue(i int, isLed bool) (condition, *doubt) {
	t := r.words[i]
	// "Not started" is a value, unless "started" is one too.
	opensValue := t.Is("not") && !slices.ContainsFunc(r.columnsOf(label), func(c int) bool {
		_, end := r.valueAt(i+1, c)
		return end > i+1
	})
	switch {
	case t.In(filler, limiters, rowNouns, tableNouns) && !r.isMeantAsValue(i) && !opensValue,
		t.Is("no") && len(r.columnAt(i+1).columns) > 0,
		r.words[i:].Opens(distributives...), hasStatistic(r.words[i : i+1]), t.Is("how", "many", "count", "sentiment"),
		len(r.Columns) == 1, r.words.At(i-1).Is("into", "to"):
		return condition{}, nil
	}
	var columns []int
	value, end := "", i
	for _, column := range r.columnsOf(label) {
		if v, e := r.valueAt(i, column); e > end {
			columns, value, end = []int{column}, v, e
		} else if e == end && e > i {
			columns = append(columns, column)
		}
	}
	isCurrency := r.words.At(i-1).Is("in") && r.words.Has(holdingCues...) && isMoney(r.words, i)
	if len(columns) == 0 || isCurrency || !isLed && !r.isNounAt(end) {
		return condition{}, nil
	}
	column, d := r.choose(r.words[i:end].Quoted(), columns)
	if d = cmp.Or(d, r.checkOpposite(column, value)); d != nil {
		return condition{}, d
	}
	if len(value) > len(r.words[i:end].Raw()) {
		r.note("%s is taken to be %.60q.", r.words[i:end].Quoted(), value)
	}
	if m := r.columnAt(end); slices.Equal(m.columns, []int{column}) && !strings.HasSuffix(r.words[m.end-1].Text, "s") && r.isNounAt(m.end) {
		end = m.end // "High priority tickets."
	}
	c := r.test(i, end, column, func(cell string) bool { return isValue(cell, value) })
	c.isEquality = true
	return c, nil
}

// isMeantAsValue says that a word which is usually passed over stands where a cell's value would: "for IT", "from email".
func (r *reader) isMeantAsValue(i int) bool {
	t, before := r.words[i], r.words.At(i-1)
	if t.Kind != lex.Word || i == 0 || t.Raw == "I" || t.Is("not") || before.Is(".", "?", "!", ":") {
		return false
	}
	isShouted := r.words.Raw() == strings.ToUpper(r.words.Raw())
	return (t.IsCapitalized() || t.IsCapitals()) && !isShouted || t.Is("us") && before.Is("the") ||
		!t.In(filler) && before.Is("for", "from", "in", "on", "is", "except", "excluding", "are")
}

// valueAt finds the longest run of words that is some cell of a column. A quote is a value even if no cell has it.
func (r *reader) valueAt(i, column int) (value string, end int) {
	if t := r.words.At(i); t.Kind == lex.Quote && r.words.At(i-1).Is("is", "=", "equals", "not") {
		return t.Text, i + 1
	}
	for end = min(i+maxValueTokens, len(r.words)); end > i; end-- {
		value := r.words[i:end].Name()
		if (!r.words[end-1].In(filler) || r.isMeantAsValue(end-1)) && slices.ContainsFunc(r.Rows, func(row []string) bool { return isValue(row[column], value) }) {
			return value, end
		}
	}
	t := r.words.At(i)
	if t.Kind != lex.Word || t.In(filler, rowNouns) || len(r.columnAt(i).columns) > 0 {
		return "", i
	}
	// One word may be a value's plural, its singular before a noun ("grocery bill"), a coin's name, or the start of one name ("Acme").
	word, isBeforeNoun := strings.ToLower(r.words[i:i+1].Name()), r.words.At(i+1).Kind == lex.Word && !r.words[i+1].In(filler)
	code, isCoin := codeOf(t.Raw)
	isCoin = isCoin && r.isOfCoins(column)
	for _, row := range r.Rows {
		cell := strings.ToLower(row[column])
		if isCoin && strings.EqualFold(cell, code) || isPluralOf(word, cell) || isBeforeNoun && isPluralOf(cell, word) || i > 0 && t.IsProper() && strings.HasPrefix(cell, word+" ") {
			if value = cmp.Or(value, row[column]); !isValue(row[column], value) {
				return "", i
			}
			end = i + 1
		}
	}
	return value, end
}

func isPluralOf(plural, singular string) bool {
	stem, isY := strings.CutSuffix(singular, "y")
	return len(singular) > 2 && (plural == singular+"s" || plural == singular+"es" || isY && plural == stem+"ies")
}

func isValue(cell, value string) bool {
	return strings.EqualFold(strings.TrimSuffix(cell, "."), value)
}
