package answer

import (
	"cmp"
	"fmt"

	"souk/internal/model/capability"
	"souk/internal/model/session"
	"souk/manager/internal/planner/currency"
	"souk/manager/internal/planner/lex"
)

// verdict answers "is BTC above $90000" with yes or no. It is empty for any other query, and wherever it is in doubt
// which price the figure is to be held against.
func verdict(s session.Session) string {
	if len(s.Steps) != 1 || s.Steps[0].Status != session.StepDone {
		return ""
	}
	out, err := capability.Decode[capability.PriceOutput](s.Steps[0].Output)
	threshold, asked := currency.FindThreshold(lex.Scan(s.Query, lex.Speller{}))
	if err != nil || !asked || cmp.Or(threshold.Code, out.Currency) != out.Currency {
		return ""
	}
	amount := cmp.Or(inputOf(s.Steps[0]).Amount, "1")
	count, okCount := parseDecimal(amount)
	price, okPrice := parseDecimal(out.Price)
	figure, okFigure := parseDecimal(capability.Decimal(threshold.Amount))
	if !okCount || !okPrice || !okFigure {
		return ""
	}
	order := count.Mul(count, price).Cmp(figure)
	word := "No"
	if order != 0 && order > 0 == threshold.Above {
		word = "Yes"
	}
	relation := [...]string{"below", "exactly", "above"}[order+1]
	return fmt.Sprintf("%s: %s %s is %s %s %s.", word, amount, line(out.Symbol), relation, threshold.Amount, line(out.Currency))
}
