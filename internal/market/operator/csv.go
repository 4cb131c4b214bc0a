package operator

import (
	"encoding/csv"
	"io"
	"strings"
	"time"

	"souk/internal/platform/plaintext"
)

const maxCellRunes = 200

// WriteCSV gives a heading and a row for each job.
func (e Earnings) WriteCSV(w io.Writer) error {
	rows := [][]string{{"time", "agent", "usdc", "payer", "payee", "transaction"}}
	for _, job := range e.Jobs {
		row := []string{job.At.Format(time.RFC3339), e.Agent, job.Amount.String(), job.Payer, job.Payee, job.Tx}
		for i := range row {
			row[i] = inert(row[i])
		}
		rows = append(rows, row)
	}
	return csv.NewWriter(w).WriteAll(rows)
}

// inert keeps a spreadsheet from running a cell as a formula. A hash is an RPC server's or a facilitator's word.
func inert(cell string) string {
	if cell = plaintext.Line(cell, maxCellRunes); strings.IndexAny(cell, "=+-@") == 0 {
		return "'" + cell
	}
	return cell
}
