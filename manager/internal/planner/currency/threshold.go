package currency

import "souk/manager/internal/planner/lex"

// Threshold is the figure in a question such as "is BTC above $90000".
type Threshold struct {
	Above  bool
	Amount string
	// Code is empty if the figure came with no currency.
	Code string
}

var (
	aboveWords = []string{"above|over", "more|higher|greater than"}
	belowWords = []string{"below|under", "less|lower|cheaper than"}
	// afterThreshold may follow the figure without changing the question.
	afterThreshold = lex.Words("? . ! , right now today yet still again currently please")
)

// FindThreshold reads a question that ends by comparing a present price with one figure.
func FindThreshold(tokens lex.Tokens) (Threshold, bool) {
	start, at, found := tokens.Find(aboveWords...)
	threshold := Threshold{Above: found}
	if !found {
		start, at, found = tokens.Find(belowWords...)
	}
	subject := tokens[:start]
	if !found || at == len(tokens) || !subject.Has("is|are") || subject.Has("not|or|what|how|up|down|,|?|spend|keep|pay|budget|for") || subject.Has(belowWords...) {
		return Threshold{}, false
	}
	end := at + 1
	if m, ok := withAmount(tokens, at); ok {
		threshold.Amount, threshold.Code, end = m.Amount, m.Code, m.End
	} else if tokens[at].Kind == lex.Number {
		threshold.Amount = tokens[at].Text
	}
	return threshold, threshold.Amount != "" && len(tokens[end:].Without(afterThreshold)) == 0
}
