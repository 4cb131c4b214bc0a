// Package table reads tables as people save them (CSV, TSV, JSON Lines, xlsx and plain lists), reads the numbers in their
// cells, and writes CSV that is safe to open in a spreadsheet.
package table

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// maxColumns bounds a table's width.
const maxColumns = 200

// maxLines and maxCells bound the memory that a text of very short cells takes.
const maxLines, maxCells = 100_000, 2 << 20

// ErrNotTable reports a text that has no columns.
var ErrNotTable = errors.New("this is not a table")

// Table is rows of cells under named columns. Every row has a cell for each column.
type Table struct {
	Columns []string
	Rows    [][]string
	// Separator is the one that the text had, or else a comma.
	Separator rune
	// IsList says that the text was lines or paragraphs, and may as well be prose.
	IsList bool
	// Notes say what was passed over, such as a row of totals.
	Notes []string
}

// Column gives one column's cells.
func (t Table) Column(index int) []string {
	cells := make([]string, len(t.Rows))
	for i, row := range t.Rows {
		cells[i] = row[index]
	}
	return cells
}

var fence = regexp.MustCompile("(?s)\\A\\s*```[a-z]*\n(.*)\n```\\s*\\z")

// Read reads decoded text as JSON records, as separated values, or else as a list. An error other than ErrNotTable
// names the place where a table is broken.
func Read(text string) (Table, error) {
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\ufeff", "").Replace(text)
	if inner := fence.FindStringSubmatch(text); inner != nil {
		text = inner[1]
	}
	if lines := strings.Count(text, "\n"); lines > maxLines {
		return Table{}, fmt.Errorf("it has %d lines, and the limit is %d", lines, maxLines)
	}
	if len(Sheets(text)) > 1 {
		return Table{}, errors.New("the workbook has several tables; give it on its own")
	}
	for _, read := range []func(string) (Table, error){readJSON, readSeparated, readList} {
		if t, err := read(text); !errors.Is(err, ErrNotTable) {
			return t, err
		}
	}
	return Table{}, ErrNotTable
}

func checkSize(rows, columns int) error {
	if columns > maxColumns || rows*columns > maxCells {
		return fmt.Errorf("the table has %d rows of %d columns; the limits are %d columns and %d cells", rows, columns, maxColumns, maxCells)
	}
	return nil
}

// NewName gives a name that none of the columns has, in any case.
func NewName(columns []string, name string) string {
	unique := name
	for n := 2; slices.ContainsFunc(columns, func(c string) bool { return strings.EqualFold(c, unique) }); n++ {
		unique = fmt.Sprintf("%s %d", name, n)
	}
	return unique
}

func isBlank(cell string) bool {
	return strings.TrimSpace(cell) == ""
}

func filled(cells []string) (count int) {
	for _, cell := range cells {
		if !isBlank(cell) {
			count++
		}
	}
	return count
}
