// Package quantity reads sums and prices with one grammar of typed quantities: numbers, percentages, money, measures,
// dates and durations.
package quantity

import (
	"slices"

	"souk/manager/internal/planner/arith"
	"souk/manager/internal/planner/currency"
	"souk/manager/internal/planner/lex"
)

func namesUnit(ts lex.Tokens, i int) bool {
	return currency.IsName(ts.At(i).Text)
}

// IsKeyword says whether the grammar uses a word.
func IsKeyword(word string) bool {
	return arith.IsKeyword(word)
}

// Unknown lists the words of a stretch that the grammar has no place for.
func Unknown(tokens lex.Tokens) lex.Tokens {
	return slices.DeleteFunc(tokens.Of(lex.Word), func(t lex.Token) bool { return IsKeyword(t.Text) || currency.IsName(t.Text) })
}

// Resembles is a cheap guess that a stretch is about a sum or a price.
func Resembles(tokens lex.Tokens) bool {
	_, isSum := arith.Read(tokens)
	return isSum || slices.ContainsFunc(currency.Find(tokens), func(m currency.Mention) bool { return !m.Weak })
}
