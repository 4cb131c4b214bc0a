package rules

import "souk/manager/internal/planner/lex"

// readQuantities reads a stretch as premises and one question about a sum or a price.
func readQuantities(d *draft, stretch lex.Tokens) bool {
	return len(stretch)-len(stretch.Drop("what")) < 2 && !stretch.Has("sentiment|news|summarize") && (readPrice(d, stretch) || readMath(d, stretch))
}
