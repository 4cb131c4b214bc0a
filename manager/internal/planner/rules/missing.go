package rules

import (
	"souk/manager/internal/planner/currency"
	"souk/manager/internal/planner/lex"
)

const askCurrencies = `Which coins or currencies should the price role compare? Try "100 dollars in euros" or "the price of bitcoin".`

// askForMissing names the role that a clause is about, when it lacks what that role needs.
func askForMissing(d *draft, clause lex.Tokens) bool {
	switch {
	case isCommand(clause):
		return false
	case namesCoin(clause) && clause.Has("market cap|capitalization", "volume|supply|dominance|hashrate"):
		return d.ask("The price role knows only what a coin costs, not its market cap, volume or supply.")
	case isAboutShares(clause) && clause.Has("price|prices|worth|value|trading|doing|quote", "how much"):
		return d.ask("The price role quotes coins and currencies, not shares. " + d.request.Offer())
	case clause.Has("derivative|integral|integrate|differentiate|algebra|calculus|polynomial|quadratic", "solve for x|y", "x squared|cubed|^|+|="):
		return d.ask(`The math role works out numbers, and cannot do algebra or calculus. Try "what is 3 squared plus 5?".`)
	case clause.Has("math|maths|mathematics|arithmetic|calculator|calculation|calculations|equation|sums", "square root"),
		clause.Has("calculate|compute") && !clause.Any(personalNouns),
		clause.Has("# plus|minus|divided|multiplied|+|*|^", "what is # by|into #"):
		return d.ask(`What should the math role work out? Give the whole calculation, such as "what is 17.5% of 2,480?".`)
	case clause.Has("exchange|conversion|currency|forex rate|rates", "convert|exchange currency|currencies|money", "currency conversion|converter|exchange"),
		clause.Has("crypto|cryptocurrency|coin price|prices"), clause.Has("convert") && len(currency.Find(clause.Until(lex.Words("to into")))) > 0 && clause.Count(lex.Number) > 0:
		return d.ask(askCurrencies)
	}
	return false
}
