package cli

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"souk/internal/platform/plaintext"
)

const maxCellRunes = 160

// table lines up columns. No cell can break out of its row.
type table struct {
	columns *tabwriter.Writer
}

func newTable(w io.Writer, headings ...any) table {
	t := table{tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)}
	if len(headings) > 0 {
		t.row(headings...)
	}
	return t
}

func (t table) row(cells ...any) {
	texts := make([]string, len(cells))
	for i, cell := range cells {
		texts[i] = plaintext.Line(fmt.Sprint(cell), maxCellRunes)
	}
	fmt.Fprintln(t.columns, strings.Join(texts, "\t"))
}

func (t table) end() {
	_ = t.columns.Flush() // It writes to memory.
}
