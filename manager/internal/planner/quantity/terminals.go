package quantity

import (
	"fmt"
	"math/big"
	"slices"
	"strings"

	"souk/manager/internal/planner/currency"
	"souk/manager/internal/planner/lex"
)

// terminals are the symbols that read tokens themselves.
var terminals = map[string]func(c *chart, at int) []match{
	"Number": readNumber, "Slashed": readSlashed, "Ordinal": readOrdinal, "Denominator": readDenominator, "Scale": readScale,
	"Currency": readCurrency, "Place": readPlace, "Subunit": readSubunit, "UnitName": readUnit,
	"Date": readDate, "Clock": readClock, "Ratio": readRatio,
	"Noun": readNoun, "Plural": readPlural, "AnyOne": readAnyOne, "Dash": readDash, "Again": readAgain,
}

// conditions are the symbols that take no token.
var conditions = map[string]func(c *chart, at int) []match{
	"It": readIt, "EachHeld": readEachHeld, "Them": readThem, "Today": readToday,
	"The":      holds(func(c *chart, at int) bool { return c.definite[at] }),
	"Touches":  holds(func(c *chart, at int) bool { return c.ts.At(at).Gap == "" }),
	"Modulo":   holds((*chart).isModulo),
	"NoModulo": holds(func(c *chart, at int) bool { return !c.isModulo(at) }),
	"End": holds(func(c *chart, at int) bool {
		return c.ts.At(at).Kind == 0 || c.ts[at].Is("?", ".", ",", "now", "today", "rn", "in", "atm")
	}),
	"Trailing": holds(func(c *chart, at int) bool {
		return c.ts.At(at).Kind == 0 || c.ts[at].Is("?", ".", ",", "in", "worth", "what", "how", "equal", "equivalent", "now", "today", "trading", "going", "at", "as", "split", "shared", "valued")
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

		return slices.ContainsFunc(c.mentions, func(m currency.Mention) bool { return m.Start == at || m.Start == at+1 && c.ts[at].Is("my") }) || c.ts.At(at).Kind == lex.Number && !c.ts.At(at+1).Is("h", "hour", "hours", "d", "day", "days")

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

func readNumber(c *chart, at int) []match {
	t := c.ts.At(at)
	if t.Kind != lex.Number || c.inDate[at] {
		return nil
	}
	v := number(t.Text)
	groups := strings.FieldsFunc(t.Raw, func(r rune) bool { return r == ',' || r == ' ' })
	v.unsure = len(groups) > 1 && strings.Trim(t.Raw, "0123456789, ") == "" && groups[0] != "0" && !c.ts.At(at-1).Is("$", "€", "£") &&
		(len(groups[1]) != 3 && len(groups) == 2 || len(groups[0]) == 3 && groups[1] != "000" && (len(groups) > 2 || strings.Contains(t.Raw, " ")))
	return one(v, at+1)
}

// readSlashed reads 3/4 as one value. Among other symbols it is not: 6/2/3 and 2^3/4 keep their usual meaning.
func readSlashed(c *chart, at int) []match {
	end, ok := c.ts.Match(at, "# / #")
	before := c.ts.At(at - 1)
	if !ok || c.inDate[at] || c.ts[at+1].Gap+c.ts[at+2].Gap != "" || c.ts.At(end).Is("^", "!", "squared", "cubed") ||
		before.Is("^") || before.Is("/", "*", "-", "%") && c.ts[at].Gap == "" {
		return nil
	}
	v := over(number(c.ts[at].Text), number(c.ts[at+2].Text))
	v.fraction = true
	return one(v, end)
}

func readOrdinal(c *chart, at int) []match {
	return one(number(c.ts.At(at).Text).when(c.ts.At(at).Kind == lex.Ordinal), at+1)
}

func readDenominator(c *chart, at int) []match {
	parts, ok := lex.Denominator(c.ts.At(at))
	return one(number(parts).when(ok && !c.ts.At(at+1).Is("root", "power")), at+1)
}

func readScale(c *chart, at int) []match {
	scale, ok := lex.Scale(c.ts.At(at))
	if c.ts.At(at).Is("m") {
		scale, ok = "1000000", true
	}
	if c.ts.At(at).Is("b") {
		scale, ok = "1000000000", true
	}
	if !ok {
		return nil
	}
	return one(number(scale), at+1)
}

func unitValue(u *unit) value {
	return value{kind: amount, t: literal("1"), unit: u, traits: traits{bare: true}}
}

func readCurrency(c *chart, at int) []match {
	m, ok := currency.At(c.ts, at)
	if !ok || m.Place || m.End == at+1 && readUnit(c, at) != nil {
		return nil
	}
	// A country elsewhere settles a name that several currencies share: "pesos in Chile".
	for i := 0; i < len(c.ts) && len(m.Rivals) > 0; i++ {
		if place, ok := currency.At(c.ts, i); ok && place.Place && (place.Code == m.Code || slices.Contains(m.Rivals, place.Code)) {
			m.Code, m.Rivals = place.Code, nil
		}
	}
	u := &unit{dim: dimMoney, name: m.Code, Mention: m}
	if len(m.Rivals) > 0 {
		u.note = fmt.Sprintf("%q is taken as %s. For another, name its country or its code (%s).", m.Name, m.Code, strings.Join(m.Rivals, ", "))
	}
	v := unitValue(u)
	v.t = v.t.noting(u.note)
	return one(v, m.End)
}

func readPlace(c *chart, at int) []match {
	m, ok := currency.At(c.ts, at)
	if !ok || !m.Place || c.ts[at].In(languages) {
		return nil
	}
	return one(unitValue(&unit{dim: dimMoney, name: m.Code, Mention: m}), m.End)
}

// languages pick out a currency before its name. Alone, "in German" asks for a translation.
var languages = lex.Words(`english french german spanish italian japanese chinese russian korean turkish polish swedish norwegian danish
	czech hungarian romanian ukrainian thai vietnamese indonesian filipino serbian icelandic nepali georgian irish kazakh`)

// subunits are the parts of a currency that have names: its code, and how many make one.
var subunits = func() map[string]*unit {
	byName := map[string]*unit{}
	for _, s := range []struct {
		names, code string
		parts       int64
	}{
		{"cents cent ¢", "USD", 100}, {"pence penny p", "GBP", 100}, {"paise paisa", "INR", 100}, {"centimes", "EUR", 100},
		{"sats sat satoshi satoshis", "BTC", 1e8}, {"mBTC mbtc", "BTC", 1e3}, {"gwei", "ETH", 1e9}, {"wei", "ETH", 1e18}, {"stroops stroop", "XLM", 1e7},
	} {
		u := moneyUnit(s.code)
		u.name, u.size = strings.Fields(s.names)[0], big.NewRat(1, s.parts)
		for name := range strings.FieldsSeq(s.names) {
			byName[name] = u
		}
	}
	return byName
}()

func readSubunit(c *chart, at int) []match {
	u := subunits[c.ts.At(at).Text]
	// Beside an amount of euros, a cent is a euro's.
	if i := slices.IndexFunc(c.mentions, func(m currency.Mention) bool { return m.Amount != "" && !m.Coin }); i >= 0 && u != nil && u.name == "cents" {
		u = &unit{dim: dimMoney, name: u.name, size: u.size, Mention: c.mentions[i]}
	}
	return one(unitValue(u).when(u != nil), at+1)
}

func readUnit(c *chart, at int) []match {
	t := c.ts.At(at)
	if t.Kind == lex.Ordinal && strings.EqualFold(t.Raw, "second") {
		return one(unitValue(units()["second"]), at+1)
	}
	if t.Kind != lex.Word && t.Kind != lex.Symbol {
		return nil
	}
	if rate, ok := rates[t.Text]; ok {
		v := unitValue(units()[rate[0]])
		v.per = units()[rate[1]]
		return one(v, at+1)
	}
	name, next := strings.ToLower(t.Text), c.ts.At(at+1)
	if u := units()[name+" "+next.Text]; u != nil && next.Kind == lex.Word {
		return one(unitValue(u), at+2)
	}
	u := units()[name]
	switch {
	case u == nil, strings.HasPrefix(name, "pound") && !c.poundsWeigh, t.Raw == "TON", t.Raw == "GRAM", t.Raw == "CUP":
		return nil
	case name == "in" && next.Kind != 0 && !next.Is("to", "in", "into", "?", "by", "x", "*", "+", "plus"): // It is more often a preposition.
		return nil
	case u.dim == "data" && len(t.Raw) == 2 && t.IsCapitalized() && t.Raw[1] == 'b': // Mb may be megabits.
		return nil
	case name == "m" && c.ts.Has("# h|hr|hrs|hour|hours") && !c.ts.Has("km|miles|meters|metres|feet|per|mph"):
		u = units()["min"]
	case u.name == "oz" && c.ts.Has("cup|cups|gallon|gallons|pint|pints|quart|quarts|ml|liter|liters|litre|litres|milliliters|millilitres|tablespoons"):
		u = units()["floz"]
	}
	return one(unitValue(u), at+1)
}

func readDate(c *chart, at int) []match {
	p, ok := c.period(at)
	if !ok {
		return nil
	}
	p.From, p.thisYear = at, c.now.Year()
	return one(dateValue(p), p.To)
}

// readToday takes no token.
func readToday(c *chart, at int) []match {
	return one(dateValue(oneDay(c.today(), at)), at)
}

// functionWords are the closed classes of English that the grammar does not use. None of them is ever a noun.
var functionWords = lex.Words(`not no never none neither nor nobody nothing cannot unless except excepting despite although though
	whether while whereas because until till instead rather else otherwise either other others another some any every few
	several most least both such these those whose whom why where who his hers its theirs yours ours various certain
	might may must shall ought maybe perhaps almost twice thrice double dozens hundreds pairs halves non un anti ex
		deviation variance error mode percentile`)

func (r *reader) isNoun(at int) bool {
	t := r.ts.At(at)
	if t.Kind != lex.Word || len(t.Text) < 2 || IsKeyword(t.Text) || functionWords[t.Text] || strings.HasSuffix(t.Text, "ly") {
		return false
	}
	m, isMoney := currency.At(r.ts, at)
	return (!isMoney || m.Place) && !r.isNumeral(at) && !t.In(operators, relating)
}

func (r *reader) isNumeral(at int) bool {
	_, isPart := lex.Denominator(r.ts[at])
	_, isScale := lex.Scale(r.ts[at])
	return isPart || isScale
}

// things are nouns, though the grammar has other uses for them too.
var things = lex.Words("wallet account card bank exam test room bag stock crypto delivery service order rent dinner lunch meal")

func readNoun(c *chart, at int) []match {
	return holds(func(c *chart, end int) bool {
		return c.isNoun(end-1) && (!c.followsCash(end-1) || !c.qualifiesAmount(end-1)) || c.ts.At(end-1).In(things)
	})(c, at+1)
}

// readPlural reads what is counted, as a unit.
func readPlural(c *chart, at int) []match {
	t := c.ts.At(at)
	counted := c.isNoun(at) && (strings.HasSuffix(t.Text, "s") || c.ts.At(at-1).Text == "1" || c.ts.At(at-1).Is("per")) ||
		t.Is("friend", "people", "person", "children", "friends", "shares", "share", "items", "item", "units", "unit", "points", "nights", "night")
	return one(unitValue(&unit{dim: dimCount, name: t.Text}).when(counted), at+1)
}

// readAnyOne reads the "one" of "each one", which is no quantity.
func readAnyOne(c *chart, at int) []match {
	return holds(func(c *chart, end int) bool { return c.ts.At(end-1).Kind == lex.Number && c.ts[end-1].Text == "1" })(c, at+1)
}

// readDash reads a dash that is no minus.
func readDash(c *chart, at int) []match {
	return holds(func(c *chart, end int) bool {
		return c.ts.At(end-1).Is("-") && c.ts.At(end).Is("what", "how", "can", "i", "thanks", "is", "if", "total", "profit", "final")
	})(c, at+1)
}

// readJoined takes no token. It gives a fact if no mark or conjunction parts what follows from what went before.
func readJoined(c *chart, at int) []match {
	if at == 0 || c.ts[at-1].Is(",", ".", ";", "?", "\n", "then", "and", "now", "if", "but") || c.ts.At(at).Is("i", "we") {
		return []match{{end: at}}
	}
	return []match{{at, []*fact{{role: "joined"}}}}
}

// readAgain reads a noun that the request has used before.
func readAgain(c *chart, at int) []match {
	if (c.isNoun(at) || c.ts.At(at).In(things)) && slices.ContainsFunc(c.words[:at], func(w string) bool { return singular(w) == singular(c.words[at]) }) {
		return []match{{end: at + 1}}
	}
	return nil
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
