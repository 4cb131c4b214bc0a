package operator

import (
	"io"
	"time"

	"souk/internal/platform/plaintext"
	"souk/internal/platform/table"
)

// WriteCSV gives a heading and a row for each job.
func (e Earnings) WriteCSV(w io.Writer) error {
	rows := [][]string{{"time", "agent", "usdc", "payer", "payee", "transaction"}}
	for _, job := range e.Jobs {
		rows = append(rows, []string{job.At.Format(time.RFC3339), e.Agent, job.Amount.String(), cell(job.Payer), cell(job.Payee), cell(job.Tx)})
	}
	sheet := table.NewWriter(w)
	for _, row := range rows {
		if err := sheet.Write(row); err != nil {
			return err
		}
	}
	return sheet.Flush()
}

// cell keeps an RPC server's or a facilitator's word to one short line.
func cell(text string) string {
	const maxRunes = 200
	return plaintext.Line(text, maxRunes)
}
