package main

import (
	"fmt"
	"io"
	"runtime"
	"time"
)

// row is one goal and how it came out.
type row struct {
	measure, figure, beside, result, goal string
	met                                   bool
	// note, if set, goes beneath the table.
	note string
}

// timeRow compares two median times. The goal is that the first is at most so many times the second.
func timeRow(measure string, figure time.Duration, besideName string, beside time.Duration, most float64) row {
	ratio := float64(figure) / float64(beside)
	return row{
		measure: measure, figure: millis(figure), beside: besideName + ": " + millis(beside),
		result: fmt.Sprintf("%.2f times", ratio), goal: fmt.Sprintf("%.3g or less", most), met: ratio <= most,
	}
}

// rateRow compares two median rates. The goal is that the first is at least so many times the second.
func rateRow(measure string, figure series, besideName string, beside series, least float64) row {
	ratio := figure.medianRate() / beside.medianRate()
	return row{
		measure: measure, figure: fmt.Sprintf("%.1f", figure.medianRate()), beside: fmt.Sprintf("%s: %.1f", besideName, beside.medianRate()),
		result: fmt.Sprintf("%.2f times", ratio), goal: fmt.Sprintf("%g or more", least), met: ratio >= least,
	}
}

func millis(d time.Duration) string {
	return fmt.Sprintf("%.2f ms", d.Seconds()*1000)
}

// printTable writes Markdown, as docs/reference/speed.md has it.
func printTable(w io.Writer, rows []row) {
	fmt.Fprint(w, "\n| measure | souk | beside | result | goal | |\n|---|---|---|---|---|---|\n")
	for _, r := range rows {
		verdict := "**not met**"
		if r.met {
			verdict = "met"
		}
		fmt.Fprintf(w, "| %s | %s | %s | %s | %s | %s |\n", r.measure, r.figure, r.beside, r.result, r.goal, verdict)
	}
	fmt.Fprintf(w, "\n- %d cores, %s/%s, %s.\n", runtime.NumCPU(), runtime.GOOS, runtime.GOARCH, runtime.Version())
	for _, r := range rows {
		if r.note != "" {
			fmt.Fprintf(w, "- %s\n", r.note)
		}
	}
}
