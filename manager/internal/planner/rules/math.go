package rules

import (
	"slices"

	"souk/internal/model/capability"
	"souk/manager/internal/planner/arith"
	"souk/manager/internal/planner/lex"
)

var mathWords = lex.Words(`calculate calculated calculation calculator compute evaluate solve work figure answer result solution value
	equal equals equation problem math maths mathematics arithmetic sum total amount make makes come comes when take together
	altogether left decimal percent percentage % simplify following exact`)

// mostMathStrangers is how many unknown words may stand beside arithmetic that is plainly asked for.
const mostMathStrangers = 6

func readMath(d *draft, clause lex.Tokens) bool {
	if quotes := clause.Of(lex.Quote); len(quotes) == 1 && clause.Has("calculate|compute|evaluate|solve") {
		clause = lex.Scan(quotes[0].Text, speller)
	}
	if bare := clause.Without(frame, mathWords); len(bare) == 1 && bare[0].Is("pi") {
		d.addMath(arith.Problem{Expression: "pi"})
		return true
	}
	for _, variant := range d.withEarlierValues(clause) {
		if problem, ok := arith.Read(variant); ok && asksForMath(variant, problem) {
			d.addMath(problem)
			return true
		}
	}
	return false
}

func asksForMath(clause lex.Tokens, problem arith.Problem) bool {
	others := strangers(problem.Rest, mathWords)
	asked := problem.Rest.Has("what", "how much|many", "calculate|compute|evaluate|solve|equal|equals|=", "work|figure out")
	switch {
	case others.Count(lex.Quote, lex.URL) > 0, others.Has("derivative|integral|integrate|differentiate|factor|x|y|time|date|binary|hex|hexadecimal|octal"):
		return false
	case problem.Loose && clause.Count(lex.Result) == 0:
		return len(others) == 0 && !problem.Rest.Drop("for me").Has("on|at|from|for|in|by")
	case len(others) == 0:
		return true
	case isCommand(problem.Rest):
		return false
	case asked:
		return len(others) <= mostMathStrangers
	}
	return len(others) <= 2 && !others.Any(errands, personal)
}

func (d *draft) addMath(problem arith.Problem) value {
	step := d.add(capability.Math, capability.MathInput{Expression: problem.Expression}, numeric(problem.Expression).fields("expression")...)
	d.note(problem.Note)
	d.values = append(d.values, value{expression: step.Template()})
	return d.values[len(d.values)-1]
}

func (v value) token() lex.Token {
	return lex.Token{Kind: lex.Result, Text: v.expression}
}

// withEarlierValues lists the ways to read a clause that may speak of earlier results: as it stands, with "it" or
// "them" filled in, and as going on from the last ("multiply by 3").
func (d *draft) withEarlierValues(clause lex.Tokens) []lex.Tokens {
	if len(d.values) == 0 {
		return []lex.Tokens{clause}
	}
	last := d.values[len(d.values)-1].token()
	var all lex.Tokens
	for _, v := range d.values {
		all = append(all, v.token(), and)
	}
	variants := []lex.Tokens{clause}
	if start, end, ok := clause.Find("them|both|those", "the results|prices|answers"); ok {
		variants = append(variants, clause.Replace(start, end, all[:len(all)-1]...))
	} else if start, end, ok := clause.Find("the|that|this result|answer|total|price|number|amount|value", "it|that|this"); ok {
		variants = append(variants, clause.Replace(start, end, last))
	}
	if bare := clause.Trim(frame); len(bare) == 1 && bare[0].Is("total", "sum", "difference", "average") {
		variants = append(variants, slices.Concat(bare, lex.Tokens{{Kind: lex.Word, Text: "of"}}, all[:len(all)-1]))
	}
	return append(variants, slices.Concat(lex.Tokens{last}, clause.TrimLeft(pleasantries)))
}

// askForMissing names the role that a clause is about, when it lacks what that role needs.
func askForMissing(d *draft, clause lex.Tokens) bool {
	switch {
	case isCommand(clause):
		return false
	case isAboutShares(clause) && clause.Has("price|prices|worth|value|trading|doing|quote", "how much"):
		return d.ask("The price role quotes coins and currencies, not shares. " + d.request.Offer())
	case clause.Has("derivative|integral|integrate|differentiate|algebra|calculus|polynomial|quadratic", "solve for x|y", "x squared|cubed|^|+|="):
		return d.ask(`The math role works out numbers, and cannot do algebra or calculus. Try "what is 3 squared plus 5?".`)
	case clause.Has("math|maths|mathematics|arithmetic|calculator|calculation|calculations|equation|sums", "square root"),
		clause.Has("calculate|compute") && !clause.Any(errands),
		clause.Has("# plus|minus|divided|multiplied|+|*|^", "what is # by|into #"):
		return d.ask(`What should the math role work out? Give the whole calculation, such as "what is 17.5% of 2,480?".`)
	case clause.Has("exchange|conversion|currency|forex rate|rates", "convert|exchange currency|currencies|money", "currency conversion|converter|exchange"),
		clause.Has("crypto|cryptocurrency|coin price|prices"):
		return d.ask(askCurrencies)
	}
	return false
}
