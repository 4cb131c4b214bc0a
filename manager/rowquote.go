package manager

import (
	"fmt"
	"math"
	"strings"

	"souk/internal/model/money"
	"souk/internal/model/session"
	"souk/internal/platform/plaintext"
	"souk/manager/internal/plan"
)

// costOfAll is what a step costs at a price: once, or for each of its rows. Too much to count is more than any budget.
func costOfAll(step plan.Step, price money.Amount) money.Amount {
	if step.Each == nil {
		return price
	}
	const most = math.MaxInt64 / plan.MaxSteps
	if cost, err := price.Times(step.Each.Units); err == nil {
		return min(cost, most)
	}
	return most
}

// shareBudget gives each row an equal part of what the budget has above the least cost. One worker then does all rows while
// it can, and no step needs anything kept back for it.
func (d draft) shareBudget(least money.Amount) {
	var units int64
	for _, step := range d.plan.Steps {
		units += step.Each.Units
	}
	for i, step := range d.plan.Steps {
		step.Each.MaxPrice, d.cheapest[i] = d.cheapest[i]+d.budget.Minus(least)/money.Amount(units), 0
	}
}

// rowsTimes words a step's cost at a price, as in "120 rows × 0.001 USDC".
func rowsTimes(step plan.Step, price money.Amount) string {
	if step.Each.Units != int64(step.Each.Jobs) {
		return fmt.Sprintf("%s, of %d units in all, × %s USDC", plaintext.Count(step.Each.Jobs, "row"), step.Each.Units, price)
	}
	return fmt.Sprintf("%s × %s USDC", plaintext.Count(step.Each.Jobs, "row"), price)
}

// leastByRows explains the least cost of a plan that runs for each row.
func (d draft) leastByRows() string {
	if !d.plan.IsForRows() {
		return ""
	}
	var terms []string
	for i, step := range d.plan.Steps {
		terms = append(terms, rowsTimes(step, d.cheapest[i]))
	}
	return " (" + strings.Join(terms, " + ") + ")"
}

// plannedRows counts a step's rows before any has run. It needs a plan that is new, whose rows are still in memory.
func plannedRows(each *plan.Each) *session.Rows {
	if each == nil {
		return nil
	}
	rows := &session.Rows{Total: each.Jobs}
	for _, row := range each.Rows {
		if row.Skipped != "" {
			rows.Skipped++
		} else if row.Unfit != "" {
			rows.Total, rows.Failed = rows.Total+1, rows.Failed+1
		}
	}
	return rows
}
