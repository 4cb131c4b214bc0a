package table

import (
	"encoding/csv"
	"io"
	"strings"

	"souk/internal/platform/plaintext"
)

// Writer writes CSV in which no cell is a formula to a spreadsheet, or a command to a terminal.
type Writer struct {
	out *csv.Writer
}

// NewWriter makes a Writer. Call Flush at the end.
func NewWriter(w io.Writer) Writer {
	return Writer{csv.NewWriter(w)}
}

// Write writes one row.
func (w Writer) Write(cells []string) error {
	safe := make([]string, len(cells))
	for i, cell := range cells {
		safe[i] = asText(plaintext.Clean(cell))
	}
	return w.out.Write(safe)
}

// Flush writes what is buffered.
func (w Writer) Flush() error {
	w.out.Flush()
	return w.out.Error()
}

// asText puts an apostrophe before what would start a formula. Where a semicolon or a tab is the usual separator, a
// spreadsheet cuts at those and not at our commas, so a formula after one is disarmed too.
func asText(cell string) string {
	if isBareNumber(cell) {
		return cell
	}
	var safe strings.Builder
	opens, isFirst := true, true
	for i, r := range cell {
		isSign := strings.ContainsRune("+-＋－", r) && (isFirst || !strings.HasPrefix(cell[i:], "- ") || strings.ContainsAny(cell, "(|"))
		if opens && (isSign || strings.ContainsRune("=@＝＠", r)) {
			safe.WriteByte('\'')
		}
		safe.WriteRune(r)
		isFirst = isFirst && (r == ' ' || r == '\t' || r == '\n')
		opens = r == ';' || r == '\t' || r == '\n' || opens && (r == ' ' || r == '"')
	}
	return safe.String()
}
