package quantity

import (
	"fmt"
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
	return value{kind: amount, t: literal("1"), unit: u, flags: flags{bare: true}}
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
	if !ok || !m.Place || c.ts[at:].Opens(lex.Languages) { // With no unit after it, "in German" asks for a translation.
		return nil
	}
	return one(unitValue(&unit{dim: dimMoney, name: m.Code, Mention: m}), m.End)
}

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
	case u.dim == dimData && len(t.Raw) == 2 && t.IsCapitalized() && t.Raw[1] == 'b': // Mb may be megabits.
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

// nonNouns are the closed classes of English that the grammar does not use. None of them is ever a noun.
var nonNouns = lex.Words(`not no never none neither nor nobody nothing cannot unless except excepting despite although though
	whether while whereas because until till instead rather else otherwise either other others another some any every few
	several most least both such these those whose whom why where who his hers its theirs yours ours various certain
	might may must shall ought maybe perhaps almost twice thrice double dozens hundreds pairs halves non un anti ex
		deviation variance error mode percentile`)

func (r *reader) isNoun(at int) bool {
	t := r.ts.At(at)
	if t.Kind != lex.Word || len(t.Text) < 2 || IsKeyword(t.Text) || nonNouns[t.Text] || strings.HasSuffix(t.Text, "ly") {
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
var things = lex.Words("wallet account card bank exam test room bag stock crypto delivery service order rent dinner lunch meal team group family party task expenses")

func readNoun(c *chart, at int) []match {
	return wordAt(at, c.isNoun(at) && (!c.followsCash(at) || !c.qualifiesAmount(at)) || c.ts.At(at).In(things))
}

// wordAt matches one token, with no value, if it fits.
func wordAt(at int, fits bool) []match {
	if !fits {
		return nil
	}
	return []match{{end: at + 1}}
}

// readPlural reads what is counted, as a unit.
func readPlural(c *chart, at int) []match {
	t := c.ts.At(at)
	counted := c.isNoun(at) && (strings.HasSuffix(t.Text, "s") || c.ts.At(at-1).Text == "1" || c.ts.At(at-1).Is("per")) ||
		t.Is("friend", "people", "person", "children", "kids", "guests", "friends", "shares", "share", "items", "item", "units", "unit", "points", "nights", "night")
	return one(unitValue(&unit{dim: dimCount, name: t.Text}).when(counted), at+1)
}

// readAnyOne reads the "one" of "each one", which is no quantity.
func readAnyOne(c *chart, at int) []match {
	return wordAt(at, c.ts.At(at).Kind == lex.Number && c.ts[at].Text == "1")
}

// readDash reads a dash that is no minus.
func readDash(c *chart, at int) []match {
	return wordAt(at, c.ts.At(at).Is("-") && c.ts.At(at+1).Is("what", "how", "can", "i", "thanks", "is", "if", "total", "profit", "final"))
}

// readAgain reads a noun that the request has used before.
func readAgain(c *chart, at int) []match {
	return wordAt(at, (c.isNoun(at) || c.ts.At(at).In(things)) && c.isRepeated(at))
}

// isRepeated says whether the request has used a word before, in the singular or the plural.
func (r *reader) isRepeated(at int) bool {
	return slices.ContainsFunc(r.words[:at], func(word string) bool { return singular(word) == singular(r.ts[at].Text) })
}
