// Package evaluation scores the planner on labelled requests. It hires nobody.
package evaluation

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"strings"
	"text/tabwriter"
)

// row is a line of a data file.
type row interface {
	// missing names a field that the line must have and lacks.
	missing() string
}

// readRows reads a file of JSON Lines.
func readRows[Row row](folder fs.FS, name string) ([]Row, error) {
	data, err := fs.ReadFile(folder, name)
	if err != nil {
		return nil, fmt.Errorf("read the data: %w", err)
	}
	var rows []Row
	for i, line := range bytes.Split(data, []byte("\n")) {
		if len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		var r Row
		if err := json.Unmarshal(line, &r); err != nil {
			return nil, fmt.Errorf("%s, line %d: %w", name, i+1, err)
		} else if field := r.missing(); field != "" {
			return nil, fmt.Errorf("%s, line %d: it has no %s", name, i+1, field)
		}
		rows = append(rows, r)
	}
	if len(rows) == 0 {
		return nil, fmt.Errorf("%s has no rows", name)
	}
	return rows, nil
}

func share(part, whole int) string {
	return fmt.Sprintf("%d of %d (%.1f%%)", part, whole, 100*float64(part)/float64(max(whole, 1)))
}

// aligned sets lines of cells, with tabs between them, as a table.
func aligned(lines []string) string {
	var out strings.Builder
	table := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, strings.Join(lines, "\n"))
	_ = table.Flush() // A strings.Builder never fails.
	return out.String()
}
