package quantity

import (
	"slices"
	"strings"

	"souk/manager/internal/planner/currency"
	"souk/manager/internal/planner/lex"
)

// lookaheads are the symbols that take no token.
var lookaheads = map[string]func(c *chart, at int) []match{
	"It": readIt, "EachHeld": readEachHeld, "Them": readThem, "Today": readToday,
	"The":      holds(func(c *chart, at int) bool { return c.definite[at] }),
	"Touches":  holds(func(c *chart, at int) bool { return c.ts.At(at).Gap == "" }),
	"Modulo":   holds((*chart).isModulo),
	"NoModulo": holds(func(c *chart, at int) bool { return !c.isModulo(at) }),
	"End": holds(func(c *chart, at int) bool {
		return c.ts.At(at).Kind == 0 || c.ts[at].Is("?", ".", ",", "now", "today", "rn", "in", "atm")
	}),
	"Trailing": holds(func(c *chart, at int) bool {
		return c.ts.At(at).Kind == 0 || c.ts[at].Is("?", ".", ",") ||
			c.ts[at:].Opens("in|worth|what|how|equal|equivalent|now|today|trading|going|at|as|split|shared|valued")
	}),
	// Given rules out the charge of "what is a 15% tip", which is asked for, and the second half of "2.9% + $0.30 fee".
	"Given": holds(func(c *chart, at int) bool {
		isAskedFor, isSecondHalf := c.ts.At(at-2).Is("what", "much") && c.ts.At(at-1).Is("is", "would"), c.ts.At(at-1).Is("%") && c.ts.At(at).Is("+")
		return !isAskedFor && !isSecondHalf
	}),
	// First rules out "… and in euros?", which asks again.
	"First": holds(func(c *chart, at int) bool {
		return !c.ts.At(at-1).Is("and", "also") || c.ts[:at].Count(lex.Number) == 0 && (len(c.mentions) == 0 || c.mentions[0].Start > at)
	}),
	"Leading": holds(func(c *chart, at int) bool {

		isMoney := slices.ContainsFunc(c.mentions, func(m currency.Mention) bool { return m.Start == at || m.Start == at+1 && c.ts[at].Is("my") })
		return isMoney || c.ts.At(at).Kind == lex.Number && !c.ts.At(at+1).Is("h", "hour", "hours", "d", "day", "days")

	}),
	"Prime": holds(func(c *chart, at int) bool {
		gap := strings.TrimSpace(c.ts.At(at).Gap)
		return gap == "'" || gap == "’"
	}),
	"NoUnit": holds(func(c *chart, at int) bool { return readCurrency(c, at) == nil && readUnit(c, at) == nil }),
	"AfterNumber": holds(func(c *chart, at int) bool {
		return c.ts[:at].Count(lex.Number) > 0 || len(c.mentions) > 0 && c.mentions[0].Start < at
	}),
	"Converting": holds(func(c *chart, at int) bool {
		return c.ts.At(at).Is("to", "in", "into") && strings.HasSuffix(c.words[at-1], "an")
	}),
	// NoSubject rules out the ETH of "BTC in euros and ETH in dollars" as a target.
	"NoSubject": holds(func(c *chart, at int) bool {
		_, isMoney := currency.At(c.ts, at+1)
		return !isMoney || !c.ts[at].Is("in", "to", "into")
	}),
	// Unsaid is the missing "do" of "how much I get".
	"Unsaid": holds(func(c *chart, at int) bool {
		return c.ts.At(at).Is("i", "we") && c.ts[max(at-3, 0):at].Has("how much|many")
	}),
	"Unpaired": holds(func(c *chart, at int) bool { return !c.ts.At(at-1).Is("and", "or", "vs") }),
	"Start":    holds(func(_ *chart, at int) bool { return at == 0 }),
	// Unpriced rules out the "each" of "$30 each".
	"Unpriced": holds(func(c *chart, at int) bool {
		return c.ts.At(at-1).Kind != lex.Number && !slices.ContainsFunc(c.mentions, func(m currency.Mention) bool { return m.End == at && m.Amount != "" })
	}),
	"Joined": readJoined,
}

func holds(test func(c *chart, at int) bool) func(*chart, int) []match {
	return func(c *chart, at int) []match {
		if !test(c, at) {
			return nil
		}
		return []match{{end: at}}
	}
}

// isModulo tells "10 % 3" from "10% - 3".
func (c *chart) isModulo(at int) bool {
	return c.ts.At(at).Is("%") && c.ts.At(at+1).Kind == lex.Number && (c.ts[at].Gap == "") == (c.ts[at+1].Gap == "")
}

// readToday takes no token.
func readToday(c *chart, at int) []match {
	return one(dateValue(oneDay(c.today(), at)), at)
}

// readJoined takes no token. It gives a fact if no mark or conjunction parts what follows from what went before.
func readJoined(c *chart, at int) []match {
	if at == 0 || c.ts[at-1].Is(",", ".", ";", "?", "\n", "then", "and", "now", "if", "but") || c.ts.At(at).Is("i", "we") {
		return []match{{end: at}}
	}
	return []match{{at, []*fact{{role: "joined"}}}}
}

// readIt takes no token: it gives what a pronoun would stand for.
func readIt(c *chart, at int) []match {
	return one(c.it, at)
}

// readThem takes no token: it gives each of the figures before.
func readThem(c *chart, at int) []match {
	all := match{end: at}
	for _, result := range c.results {
		all.facts = append(all.facts, &fact{value: result.value()})
	}
	if len(all.facts) < 2 {
		return nil
	}
	return []match{all}
}

// readEachHeld takes no token: it asks for the share of each holding.
func readEachHeld(c *chart, at int) []match {
	all := match{end: at}
	for _, m := range c.mentions {
		if m.Amount != "" {
			all.facts = append(all.facts, &fact{role: "Ask"}, &fact{role: "portion"}, &fact{"coin", unitValue(moneyUnit(m.Code))})
		}
	}
	return []match{all}
}
