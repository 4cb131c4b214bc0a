package table

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
)

const (
	// maxTitleRows is how far down a header is looked for.
	maxTitleRows = 20
	// maxNameBytes allows a survey's question as a column's name.
	maxNameBytes = 200
)

var (
	separatorHint = regexp.MustCompile(`\A"?sep=([,;\t|])"?\n`)
	markdownRule  = regexp.MustCompile(`^:?-{2,}:?$`)
	year          = regexp.MustCompile(`^(19|20)\d\d$`)
	// usualName tells a header from a first line of prose.
	usualName = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)^(id|name|title|date|text|review|comment|feedback|message|tweet|post|sentence|body|` +
			`description|note|response|answer|question|item|rating|score|price|amount|quantity|value|coin|symbol|ticker|asset|city|` +
			`country|company|product|customer|author|user|url|link|email|topic|headline|expression|phrase|word)s?([ _]text)?$`)
	})
)

// readSeparated takes the separator under which the most records are as wide as the header.
func readSeparated(text string) (Table, error) {
	separators := "\t;,|"
	if hint := separatorHint.FindStringSubmatch(text); hint != nil {
		separators, text = hint[1], "\n"+text[len(hint[0]):]
	}
	var best layout
	for _, separator := range []byte(separators) {
		if count := strings.Count(text, string(separator)); count > maxCells {
			return Table{}, fmt.Errorf("it has over %d cells", maxCells)
		} else if count > 0 {
			if l := layoutOf(split(text, separator), separator); l.fit > best.fit && !l.isProse(text) {
				best = l
			}
		}
	}
	if best.fit == 0 {
		return Table{}, ErrNotTable
	}
	return best.table()
}

// layout is a text as one separator cuts it.
type layout struct {
	separator byte
	// header is nil if the first row is data.
	header []string
	rows   []record
	width  int
	// fit is the share of rows that have the width, and more for a header, the higher it stands. It is 0 for what is no table.
	fit float64
}

func layoutOf(records []record, separator byte) layout {
	records = slices.DeleteFunc(records, func(r record) bool {
		isComment := strings.HasPrefix(r.cells[0], "# ") && filled(r.cells) == 1
		return isComment || separator == '|' && !slices.ContainsFunc(r.cells, func(c string) bool { return c != "" && !markdownRule.MatchString(c) })
	})
	top := topOf(records)
	if top < 0 {
		return layout{}
	}
	l := layout{separator: separator, rows: records[top:], width: len(records[top].cells)}
	if isHeader(records[top].cells) {
		l.header, l.rows = records[top].cells, records[top+1:]
	}
	if top > 0 && (len(l.rows) == 0 || l.header == nil && (separator == ',' || top > len(l.rows))) { // A list, in which some lines have the mark.
		return layout{}
	}
	even := 0
	for _, r := range l.rows {
		if len(r.cells) >= l.width && filled(r.cells[l.width:]) == 0 {
			even++
		}
	}
	l.fit = float64(even+1) / float64(len(l.rows)+1)
	switch {
	case l.header == nil && (l.fit < 1 || even < 2), l.fit <= 0.5 && !slices.ContainsFunc(l.header, usualName().MatchString):
		return layout{}
	case l.header != nil:
		l.fit += 1 / float64(1+top)
	}
	return l
}

// topOf finds the table's first record, below any title or row of group names. It gives -1 if there is none.
func topOf(records []record) int {
	head := records[:min(len(records), maxTitleRows)]
	top := slices.IndexFunc(head, func(r record) bool { return filled(r.cells) > 1 })
	if top < 0 {
		return -1
	}
	if top > 0 && !isHeader(head[top].cells) && len(head[top-1].cells) == len(head[top].cells) && head[top-1].cells[0] == "" {
		return top - 1 // The header has no name for a column of row numbers.
	}
	below := records[min(top+1, len(records)):min(top+maxTitleRows, len(records))]
	hasNumbers := slices.ContainsFunc(below, func(r record) bool { return slices.ContainsFunc(r.cells, IsNumber) })
	for i := top + 1; i < len(head)-1; i++ {
		before, here := filled(head[top].cells), filled(head[i].cells)
		if here > before {
			isFull := !slices.ContainsFunc(below, func(r record) bool { return filled(r.cells) > here })
			if isFull && isHeader(head[i].cells) && (hasNumbers || 2*before <= here) {
				return i
			}
			break
		}
	}
	return top
}

func isHeader(cells []string) bool {
	isData := func(cell string) bool {
		return len(cell) > maxNameBytes || IsNumber(cell) && !year.MatchString(cell) || date.MatchString(cell) || strings.Contains(cell, "://")
	}
	return !slices.ContainsFunc(cells, isData) && slices.ContainsFunc(cells, func(cell string) bool { return cell != "" && !IsNumber(cell) })
}

var date = regexp.MustCompile(`^\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}\b`)

// isProse spots lines whose commas or semicolons are punctuation, or decimal marks.
func (l layout) isProse(text string) bool {
	if l.separator != ',' && l.separator != ';' || slices.ContainsFunc(l.header, usualName().MatchString) {
		return false
	}
	mark := string(l.separator)
	if l.header == nil && !slices.ContainsFunc(l.rows, func(r record) bool { return !IsNumber(strings.Join(r.cells, mark)) }) {
		return true
	}
	for column := range l.width {
		numbers := 0
		for _, r := range l.rows {
			if column < len(r.cells) && isBareNumber(r.cells[column]) {
				numbers++
			}
		}
		if 2*numbers > len(l.rows) && (l.header != nil || 2*strings.Count(text, mark+" ") >= strings.Count(text, mark) || !groupedNumber.MatchString(text)) {
			return false
		}
	}
	return l.header == nil || len(l.rows) == 0 || !strings.Contains(text, strings.Join(l.header, mark)) && !strings.Contains(text, `"`+mark+`"`)
}

var groupedNumber = regexp.MustCompile(`\d,\d{3}\b`)

func (l layout) table() (Table, error) {
	if err := checkSize(len(l.rows), l.width); err != nil {
		return Table{}, err
	}
	t := Table{Separator: rune(l.separator)}
	if l.separator == '|' {
		t.Separator = ','
	}
	var sums totals
	var lines []string
	for i, r := range l.rows {
		if len(r.cells) > l.width && filled(r.cells[l.width:]) > 0 {
			return Table{}, fmt.Errorf("line %d of the table has %d cells, and its header has %d; put a cell that has %q in quotation marks",
				r.line, len(r.cells), l.width, string(l.separator))
		}
		cells := append(r.cells, make([]string, max(l.width-len(r.cells), 0))...)[:l.width]
		switch {
		case slices.Equal(cells, l.header): // Files that were joined.
		case sums.includes(cells, t.Rows, i == len(l.rows)-1):
			lines = append(lines, fmt.Sprint(r.line))
		case i == 0 && l.header != nil && isUnits(cells, l.rows[1:]):
			t.Notes = append(t.Notes, fmt.Sprintf("Line %d gives units, and is not counted as a row.", r.line))
		default:
			t.Rows = append(t.Rows, cells)
		}
	}
	if len(lines) > 0 {
		t.Notes = append(t.Notes, fmt.Sprintf("Totals are not counted as rows (line %s).", strings.Join(lines[:min(len(lines), 10)], ", ")))
	}
	t.name(append(l.header, make([]string, l.width-len(l.header))...))
	return t, nil
}

// isUnits spots a row that has short words above columns of numbers, and nothing else.
func isUnits(cells []string, below []record) bool {
	for column, cell := range cells {
		isAboveNumber := len(below) > 0 && column < len(below[0].cells) && IsNumber(below[0].cells[column])
		if cell != "" && (!isAboveNumber || IsNumber(cell) || len(cell) > 12) {
			return false
		}
	}
	return true
}

// name gives each column a name of its own, and drops those that have neither a name nor a value.
func (t *Table) name(header []string) {
	var kept []int
	for column, name := range header {
		if name != "" || slices.ContainsFunc(t.Rows, func(row []string) bool { return row[column] != "" }) {
			name = cmp.Or(strings.Join(strings.Fields(name), " "), fmt.Sprintf("column %d", len(kept)+1))
			kept, t.Columns = append(kept, column), append(t.Columns, NewName(t.Columns, name))
		}
	}
	for i, row := range t.Rows {
		for to, from := range kept {
			row[to] = row[from]
		}
		t.Rows[i] = row[:len(kept)]
	}
}
