package answer

import (
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"souk/internal/model/capability"
	"souk/internal/model/session"
	"souk/internal/platform/plaintext"
	"souk/manager/internal/plan"
)

const (
	// shownRows is how many rows an answer lists. The table has them all.
	shownRows = 20
	// maxCauses is how many different reasons it gives for the rows that have no result.
	maxCauses      = 5
	maxResultRunes = 400
)

// Row is what became of one row in one step.
type Row struct {
	Number int
	// Shown is the user's cell by which the row is known.
	Shown  string
	Status session.StepStatus
	Cells  []plan.Cell
	Error  string
}

// Tally sums up a step's rows, which it takes one at a time and does not keep.
type Tally struct {
	// Step has the counts, and Labels are the sentiments that were asked about.
	Step   session.Step
	Labels []string

	lines  []string
	listed int
	counts map[string]int
	score  float64
	// values are the totals, by currency.
	values map[string]*big.Rat
	causes []cause
}

// cause is a reason why some rows have no result.
type cause struct {
	text         string
	first, count int
}

// Add takes the next row.
func (t *Tally) Add(row Row) {
	if row.Status != session.StepDone {
		t.addCause(row)
		return
	}
	if t.counts == nil {
		t.counts, t.values = map[string]int{}, map[string]*big.Rat{}
	}
	var results []string
	isListed := len(t.Labels) == 0
	for _, cell := range row.Cells {
		currency, isValue := strings.CutPrefix(cell.Column, plan.ValueColumn)
		value, isDecimal := plan.ParseDecimal(cell.Value)
		switch {
		case t.Step.Capability == capability.Sentiment && cell.Column == plan.LabelColumn:
			t.counts[cell.Value]++
			results, isListed = append(results, cell.Value), isListed || slices.Contains(t.Labels, cell.Value)
			continue
		case t.Step.Capability == capability.Sentiment:
			score, _ := strconv.ParseFloat(cell.Value, 64) // We wrote it.
			t.score, cell.Value = t.score+score, fmt.Sprintf("%.2f", score)
		case t.Step.Capability == capability.Price && isValue && isDecimal:
			if cell.Value, _ = readable(value); t.values[currency] != nil {
				value.Add(value, t.values[currency])
			}
			t.values[currency] = value
		}
		if len(row.Cells) > 1 {
			cell.Value = cell.Column + " " + cell.Value
		}
		results = append(results, cell.Value)
	}
	if isListed {
		if t.listed++; t.listed <= shownRows {
			t.lines = append(t.lines, fmt.Sprintf("%d. %s → %s",
				row.Number, plaintext.Line(row.Shown, maxQuotedRunes), plaintext.Line(strings.Join(results, ", "), maxResultRunes)))
		}
	}
}

func (t *Tally) addCause(row Row) {
	if row.Status == session.StepPlanned || row.Error == plan.NotAsked { // The step's error and the plan's notes tell of these.
		return
	}
	text := fmt.Sprintf("%s: %s", row.Status, strings.TrimRight(line(row.Error), "."))
	if len(t.causes) >= maxCauses && !slices.ContainsFunc(t.causes, func(c cause) bool { return c.text == text }) {
		text = "with other reasons, which the table gives"
	}
	at := slices.IndexFunc(t.causes, func(c cause) bool { return c.text == text })
	if at < 0 {
		at, t.causes = len(t.causes), append(t.causes, cause{text: text, first: row.Number})
	}
	t.causes[at].count++
}

// lead is the figure that was asked for, or else how far the step got.
func (t *Tally) lead() []string {
	rows := t.Step.Rows
	of := plaintext.Count(rows.Done, "row")
	var lines []string
	for _, label := range t.Labels {
		if rows.Done == 0 {
			break
		}
		lines = append(lines, fmt.Sprintf("%s: %d of %s (%.4g%%).", strings.ToUpper(label[:1])+label[1:], t.counts[label], of,
			100*float64(t.counts[label])/float64(rows.Done)))
	}
	if len(t.counts) > 0 {
		lines = append(lines, fmt.Sprintf("Sentiment of %s: %d positive, %d neutral, %d negative. The average score is %.2f, from -1 to 1.",
			of, t.counts[capability.Positive], t.counts[capability.Neutral], t.counts[capability.Negative], t.score/float64(rows.Done)))
	}
	for _, currency := range slices.Sorted(maps.Keys(t.values)) {
		total, exact := readable(t.values[currency])
		if !exact {
			total = "≈ " + total
		}
		if rows.Done < rows.Total {
			of = fmt.Sprintf("only %d of the %d rows", rows.Done, rows.Total)
		}
		lines = append(lines, fmt.Sprintf("%s %s (Total value of %s)", total, currency, of))
	}
	if len(lines) == 0 {
		lines = []string{fmt.Sprintf("%s: %d of %s done.", line(t.Step.Capability), rows.Done, plaintext.Count(rows.Total, "row"))}
	}
	return lines
}

// gaps say which rows the figures leave out, and why.
func (t *Tally) gaps() (lines []string) {
	for _, c := range t.causes {
		if c.count == 1 {
			lines = append(lines, fmt.Sprintf("Left out row %d, %s.", c.first, c.text))
		} else {
			lines = append(lines, fmt.Sprintf("Left out %d rows, of which the first is row %d, %s.", c.count, c.first, c.text))
		}
	}
	if left := t.Step.Rows.Left(); left > 0 {
		lines = append(lines, fmt.Sprintf("Stopped with %s to go: %s. Repeat the query with the same id to go on; no row is paid for again.",
			plaintext.Count(left, "row"), strings.TrimRight(line(t.Step.Error), ".")))
	}
	return lines
}

// ComposeRows writes the answer to a session whose steps ran for each row. No model words it, as none could be shown all rows.
func ComposeRows(s session.Session, tallies []*Tally) string {
	var sections []string
	for _, t := range tallies {
		if more := t.listed - len(t.lines); more > 0 {
			t.lines = append(t.lines, fmt.Sprintf("… and %d more, in the table.", more))
		}
		sections = append(sections, strings.Join(t.lead(), "\n"), strings.Join(t.lines, "\n"), strings.Join(t.gaps(), "\n"))
	}
	return paragraphs(append(sections, notesOf(s)))
}
