package tabular

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"souk/internal/platform/plaintext"
	"souk/internal/platform/table"
	"souk/manager/internal/planner/lex"
)

const (
	maxNameRunes = 60
	// sampleCells is how many of a column's cells decide its kind.
	sampleCells = 200
	// maxNameTokens bounds a name that is typed without quotation marks.
	maxNameTokens = 12
)

// mention is a place where a request names a column. It has several columns if the words fit them all.
type mention struct {
	start, end int
	columns    []int
	// isExplicit says that the word "column" goes with it.
	isExplicit bool
}

// columnAt reads `the "Review Text" column`, "column B", "the last column" or a bare name, without the article.
func (r *reader) columnAt(i int) mention {
	if after, ok := r.words.Match(i, "column|field called|named?"); ok {
		if columns, end := r.nameAt(after, true); len(columns) > 0 {
			return mention{i, end, columns, true}
		}
		t := r.words.At(after)
		place, _ := strconv.Atoi(t.Text)
		if t.IsCapitals() && len(t.Text) == 1 {
			place = int(t.Text[0]-'a') + 1
		}
		if place >= 1 && place <= len(r.Columns) {
			return mention{i, after + 1, []int{place - 1}, true}
		}
	}
	if columns, end := r.nameAt(i, true); len(columns) > 0 && r.words.At(end).Is("column", "columns", "field") {
		return mention{i, end + 1, columns, true}
	}
	if t := r.words.At(i); r.words.At(i+1).Is("column") && (t.Kind == lex.Ordinal || t.Is("last")) {
		place, err := strconv.Atoi(t.Text)
		if err != nil {
			place = len(r.Columns)
		}
		if place >= 1 && place <= len(r.Columns) {
			return mention{i, i + 2, []int{place - 1}, true}
		}
	}
	columns, end := r.nameAt(i, false)
	return mention{i, end, columns, false}
}

// nameAt takes the longest whole name at a position, or else one word of some names. A name such as "to" counts only if
// the request calls it a column.
func (r *reader) nameAt(i int, isExplicit bool) (columns []int, end int) {
	t := r.words.At(i)
	switch {
	case t.Kind == lex.Quote:
		return r.where(func(c int) bool { return strings.EqualFold(plainName(r.Columns[c]), t.Text) }), i + 1
	case t.Kind != lex.Word && (t.Kind != lex.Number || !isExplicit):
		return r.partAt(i)
	}
	part, partEnd := r.partAt(i)
	for end = min(i+maxNameTokens, len(r.words)); end > i && end >= partEnd; end-- {
		words := r.words[i:end]
		last := words.Last()
		closes := last.Is(")") && words.Has("(")
		if last.Kind == lex.Quote || last.Kind == lex.Symbol && !closes || len(words) == 1 && t.In(filler) && !isExplicit {
			continue
		}
		key, stems := keyOf(words), words.Of(lex.Word, lex.Number, lex.Ordinal).Stems()
		if columns = r.where(func(c int) bool { return r.profiles[c].key == key }); len(columns) == 0 {
			columns = r.where(func(c int) bool { return slices.Equal(r.profiles[c].stems, stems) })
		}
		if len(columns) > 0 { // A name that stands twice in a header is numbered.
			return r.where(func(c int) bool {
				return slices.Contains(columns, c) || strings.EqualFold(r.Columns[c], r.Columns[columns[0]]+" 2")
			}), end
		}
	}
	if len(part) > 0 {
		return part, partEnd
	}
	if t.In(filler, limiters) || t.Is("per", "each", "by", "how") {
		return nil, i
	}
	// "Review" is "Review Text", and never "Review ID". Nor is "units" the "Unit Price".
	columns = r.where(func(c int) bool {
		return r.isNamed(c, t.Text) && (t.Is("id") || !r.isNamed(c, "id")) && (!t.Is("units") || !r.isUnitPrice(c))
	})
	if other, ok := otherNames[t.Text]; ok && len(columns) == 0 {
		columns = r.named(other)
	}
	if t.In(rowNouns) && !t.Is("value", "values", "number", "numbers") {
		return r.ofKind(columns, prose, label, link), i + 1
	}
	return columns, i + 1
}

// partAt takes two or more words of one name, in any order: "response time" of "Response time (min)", "revenue in 2024" of
// "2024 Revenue".
func (r *reader) partAt(i int) (columns []int, end int) {
	among, said, end := r.all(), []string{}, i
	for at := i; at < len(r.words); at++ {
		t := r.words[at]
		if at > i && t.Is("in", "for", "of") && r.words.At(at+1).IsYear() {
			continue
		}
		if t.Kind != lex.Word && !t.IsYear() || t.In(filler) || hasStatistic(r.words[at:at+1]) || slices.Contains(said, lex.Stem(t.Text)) {
			break
		}
		if among = slices.DeleteFunc(among, func(c int) bool { return !r.isNamed(c, t.Text) }); len(among) == 0 {
			break
		}
		if said = append(said, lex.Stem(t.Text)); len(said) > 1 {
			columns, end = slices.Clone(among), at+1
		}
	}
	return columns, end
}

func (s source) all() []int {
	return s.where(func(int) bool { return true })
}

func (s source) where(is func(column int) bool) (columns []int) {
	for column := range s.Columns {
		if is(column) {
			columns = append(columns, column)
		}
	}
	return columns
}

// ofKind keeps the columns of some kinds.
func (s source) ofKind(columns []int, kinds ...kind) []int {
	return s.where(func(c int) bool { return slices.Contains(columns, c) && slices.Contains(kinds, s.profiles[c].kind) })
}

// columnsOf lists all columns of some kinds.
func (s source) columnsOf(kinds ...kind) []int {
	return s.where(func(c int) bool { return slices.Contains(kinds, s.profiles[c].kind) })
}

// named lists the columns whose names have any of some words.
func (s source) named(words string) []int {
	return s.where(func(c int) bool { return s.isNamed(c, words) })
}

// isNamed says whether a word of a column's name is among some words.
func (s source) isNamed(column int, words string) bool {
	p := s.profiles[column]
	isNamed, isKnown := p.named[words]
	if !isKnown {
		isNamed = slices.ContainsFunc(strings.Fields(words), func(word string) bool { return slices.Contains(p.stems, lex.Stem(word)) })
		p.named[words] = isNamed
	}
	return isNamed
}

// measures are the columns of numbers that are not identifiers.
func (s source) measures() []int {
	return slices.DeleteFunc(s.columnsOf(number), func(c int) bool { return s.isNamed(c, "year zip phone") || s.isIdentifier(c) })
}

// isIdentifier spots numbers that only name their rows: "Order No", or a column "invoice" of whole numbers.
func (s source) isIdentifier(column int) bool {
	words := strings.Fields(strings.ToLower(s.Columns[column]))
	if s.isNamed(column, "id") || len(words) > 1 && slices.Contains([]string{"no", "no.", "nr", "number", "#"}, words[len(words)-1]) {
		return true
	}
	return len(words) == 1 && records[words[0]] && !slices.ContainsFunc(s.Rows, func(row []string) bool { return strings.Trim(row[column], "0123456789") != "" })
}

// preferred gives the first of some choices that has any column.
func preferred(choices ...[]int) []int {
	for _, columns := range choices {
		if len(columns) > 0 {
			return columns
		}
	}
	return nil
}

// choose gives the one column of some that can be meant, or that the request said to use. If it gave none of them, it
// may have chosen one of the others.
func (r *reader) choose(what string, columns []int, others ...int) (int, *doubt) {
	for _, among := range [][]int{columns, others} {
		if at := slices.IndexFunc(r.chosen, func(c int) bool { return slices.Contains(among, c) }); at >= 0 {
			column := r.chosen[at]
			r.chosen = slices.Delete(slices.Clone(r.chosen), at, at+1)
			return column, nil
		}
	}
	if len(columns) == 1 {
		return columns[0], nil
	}
	d := doubtf("Which column has %s? It could be %s.", what, r.names(columns))
	if len(columns) == 0 {
		d, columns = doubtf("No column seems to have %s. The columns are %s.", what, r.names(r.all())), others
	}
	d.answers = r.usings(columns)
	return 0, d
}

// usings are the answers that choose among some columns.
func (s source) usings(columns []int) (answers []string) {
	for _, column := range columns[:min(len(columns), 2*maxSuggestions)] {
		answers = append(answers, "using the "+s.quotedName(column)+" column")
	}
	return answers
}

// plainName is a name that can stand in quotation marks.
func plainName(name string) string {
	return strings.TrimSpace(strings.NewReplacer(`"`, "", "”", "").Replace(name))
}

// quotedName is a column's whole name as a request can give it, where name is cut short for a message.
func (s source) quotedName(column int) string {
	return `"` + plainName(s.Columns[column]) + `"`
}

func (s source) name(column int) string {
	return `"` + plaintext.Line(s.Columns[column], maxNameRunes) + `"`
}

func (s source) names(columns []int) string {
	const most = 12
	var names []string
	for _, column := range columns[:min(len(columns), most)] {
		names = append(names, s.name(column))
	}
	if len(columns) > most {
		names = append(names, "…")
	}
	return strings.Join(names, ", ")
}

// isNounAt says whether a word names the rows, as in "the 2024 reviews".
func (r *reader) isNounAt(i int) bool {
	return r.words.At(i).In(rowNouns) || r.words.At(i).Is("holdings") || len(r.columnAt(i).columns) > 0
}

// numbers reads a column, and asks if its decimal mark is in doubt.
func (r *reader) numbers(t table.Table, column int) (table.Numbers, *doubt) {
	numbers, err := t.Numbers(column, r.mark)
	name := plaintext.Line(t.Columns[column], maxNameRunes)
	if _, isAmbiguous := errors.AsType[*table.AmbiguousError](err); isAmbiguous {
		question := fmt.Sprintf("In the column %q, %v. Does the table have a decimal point or a decimal comma?", name, err)
		return numbers, &doubt{question: question, answers: []string{"with a decimal point", "with a decimal comma"}}
	} else if err != nil {
		return numbers, sureDoubtf("The column %q mixes units: %v.", name, err)
	}
	if numbers.Assumed != "" {
		r.note("The point in %s is read as a decimal point, since commas separate the cells.", numbers.Assumed)
	}
	return numbers, nil
}
