// Package arith turns arithmetic, in symbols or in words, into an expression that a math worker takes.
package arith

import (
	"slices"
	"strings"
	"sync"

	"souk/manager/internal/planner/lex"
)

// Problem is the arithmetic found in a request.
type Problem struct {
	Expression string
	// Rest is what the expression did not account for.
	Rest lex.Tokens
	// Loose says that the same tokens could be a date, a range, a score or a size, such as 2/20 or 13 x 74.
	Loose bool
	// Note tells how the result is to be read, where that is not plain.
	Note string
}

var (
	// silent words change no value.
	silent = lex.Words(`the a an my number numbers dollars dollar bucks buck usd euros euro pounds pound quid rupees yen $ € £ ¥ ₹`)
	// looseMarks stand between numbers for many reasons besides arithmetic.
	looseMarks = lex.Words("- / x over less more than up down by half quarter of double triple square ! ( ) e floor round max min")
)

// Read finds the one calculation in a request. It fails if a number is left over, since the calculation would then be
// only part of what was asked.
func Read(request lex.Tokens) (Problem, bool) {
	tokens := withoutCountedNoun(request.Drop("of them", "# numbers").Without(silent))
	for _, read := range []func(lex.Tokens) (Problem, bool){readBill, readComparison, readPercentage, readPlainSum, readArea, readExpression} {
		if problem, ok := read(tokens); ok && len(problem.Rest.Of(lex.Number, lex.Ordinal, lex.Result)) == 0 {
			return problem, true
		}
	}
	return Problem{}, false
}

func readExpression(tokens lex.Tokens) (Problem, bool) {
	p := parser{tokens: tokens}
	for start, t := range tokens {
		value, end, ok := p.expression(start, sum)
		for ok {
			// "add 5 and 3, then multiply by 2" goes on from what came before.
			next, _ := tokens.Match(end, ",? and? then?")
			var further bool
			if value, end, further = p.continueFrom(value, end, next); !further {
				break
			}
		}
		if ok && (value.worked || value.fraction && tokens.Has("decimal")) {
			rest := tokens.Replace(start, end)
			loose := len(tokens[start:end].Without(looseMarks).Of(lex.Word, lex.Symbol)) == 0
			return Problem{Expression: value.text, Rest: rest, Loose: loose}, !hasDanglingOperator(tokens, start, end)
		}
		if t.Kind == lex.Number || t.Kind == lex.Result {
			break
		}
	}
	return Problem{}, false
}

// hasDanglingOperator catches "5 + 3 *" and "x squared plus 4 times 2", of which only a part was read.
func hasDanglingOperator(tokens lex.Tokens, start, end int) bool {
	return tokens.At(start-1).In(operatorWords) || tokens.At(end).In(operatorWords)
}

var operatorWords = lex.Words("+ * / ^ ( ) x y plus minus times divided multiplied squared cubed")

// continuations act on a value that went before. IT stands for "it", "that" or "the result", said or not.
var continuations = []struct {
	phrase string
	build  func(a, b term) term
}{
	{"multiply|multiplied|times IT by|with?", times},
	{"divide|divided|split IT by|between|among|into", over},
	{"add|plus", plus},
	{"subtract|minus|deduct", minus},
	{"take away|off", minus},
	{"round|rounded IT to", func(a, b term) term { return call("round", a, b) }},
	{"to", func(a, b term) term { return call("round", a, b) }},
}

func (p *parser) continueFrom(value term, end, at int) (term, int, bool) {
	for _, c := range continuations {
		next, ok := p.tokens.Match(at, strings.Replace(c.phrase, "IT", "it|that|this? result|answer|total|sum?", 1))
		if !ok {
			continue
		}
		operand, next, ok := p.expression(next, portion)
		rounds := strings.HasSuffix(c.phrase, "to")
		next, hasPlaces := p.tokens.Match(next, "decimal|decimals|places|dp place|places|points?")
		if ok && rounds == hasPlaces {
			next, _ = p.tokens.Match(next, "to|from it|that", "to|from result|answer|total")
			return c.build(value, operand), next, true
		}
	}
	return value, end, false
}

// withoutCountedNoun drops "apples" from "5 apples plus 3 apples". Nouns that differ stay, since hours and minutes do not add.
func withoutCountedNoun(tokens lex.Tokens) lex.Tokens {
	var nouns []string
	for i, t := range tokens {
		if tokens.At(i-1).Kind == lex.Number && t.Kind == lex.Word && strings.HasSuffix(t.Text, "s") && !IsKeyword(t.Text) && !t.Is("is", "was", "does", "equals", "as") {
			nouns = append(nouns, t.Text)
		}
	}
	if nouns = slices.Compact(nouns); len(nouns) != 1 || !tokens.Has("plus|minus|times|divided|multiplied|+|*") {
		return tokens
	}
	if _, isFraction := lex.Denominator(lex.Token{Kind: lex.Word, Text: nouns[0]}); isFraction {
		return tokens
	}
	return tokens.Drop(nouns[0])
}

// IsKeyword says whether the grammar uses a word.
func IsKeyword(word string) bool {
	return keywords()[word]
}

var keywords = sync.OnceValue(func() lex.Set {
	var phrases []string
	for _, op := range slices.Concat(infixes, suffixes) {
		phrases = append(phrases, op.phrase)
	}
	for _, f := range forms {
		phrases = append(phrases, f.pattern)
	}
	return lex.Words(strings.NewReplacer("|", " ", "?", "").Replace(strings.Join(phrases, " ")))
})

var formsByWord = sync.OnceValue(func() map[string][]form {
	index := map[string][]form{}
	for _, f := range forms {
		first, _, _ := strings.Cut(f.pattern, " ")
		for word := range strings.SplitSeq(first, "|") {
			index[word] = append(index[word], f)
		}
	}
	return index
})

var notation = lex.Words(`+ - * / ^ ( ) , % ! mod pi e sqrt cbrt root abs round floor ceil min max avg gcd lcm ln log exp
	sin cos tan asin acos atan deg`)

// IsNotation says whether tokens are one expression, with something to work out, written as math workers take it.
func IsNotation(tokens lex.Tokens) bool {
	for _, t := range tokens {
		if strings.ToLower(t.Raw) != t.Text && (t.Kind != lex.Number || strings.Trim(t.Raw, "0123456789.") != "") || t.Kind != lex.Number && !t.In(notation) {
			return false
		}
	}
	p := parser{tokens: tokens}
	value, end, ok := p.expression(0, sum)
	return ok && end == len(tokens) && (value.worked || value.percent || len(tokens.Of(lex.Number)) == 0)
}
