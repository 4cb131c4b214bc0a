package rules

import (
	"slices"

	"souk/manager/internal/plan"
	"souk/manager/internal/planner/lex"
)

// Reading is the rules' plan, and what they found on the way, by which a model's plan is judged.
type Reading struct {
	Plan plan.Plan
	// Clauses are the request's own words, without its budget and with any text as one token.
	Clauses []Clause
	// Exact says that the grammar of quantities read the whole request, or found in it something that cannot be bought:
	// a number with two readings, or a forecast. A model can only do worse.
	Exact bool
}

// Clause is a stretch of a request that asks for one thing.
type Clause struct {
	Words lex.Tokens
	// Role is the capability that its words suggest, if any. A price has that of a sum.
	Role string
}

// Read is Plan, with more to show for it.
func Read(request plan.Request) Reading {
	r := read(request)
	result := Reading{Plan: r.plan()}
	for _, p := range r.parts {
		result.Clauses = append(result.Clauses, Clause{Words: p.Words, Role: r.guessRole(p.Words)})
	}
	isParsed := len(r.parts) > 0 && !slices.ContainsFunc(r.parts, func(p part) bool { return !p.Parsed })
	result.Exact = isParsed || slices.ContainsFunc(r.parts, func(p part) bool { return p.isQuantity && !p.Parsed })
	return result
}
