package listing

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"souk/manager/internal/planner/currency"
	"souk/manager/internal/planner/lex"
)

// maxNumbers bounds the work of matching numbers to fields. Any more are left over.
const maxNumbers = 16

// number is a number of the clause, with its unit.
type number struct {
	// at is where its digits are. start and end span its sign and its currency or percent sign too.
	at, start, end int
	decimal        string
	// unit is percent, a currency's code, or the unit of measure that follows end.
	unit    string
	isMoney bool
}

func (n number) hasMeasure() bool {
	return n.unit != "" && n.unit != percent && !n.isMoney
}

// claim is a field's claim to a number, and the tokens that it rests on.
type claim struct {
	field      *field
	strength   int
	start, end int
}

// numbers lists those that no field has taken. A date's are left out, but for a bare year and "the next 3 days".
func (f *form) numbers() []number {
	var found []number
	var mentions []currency.Mention
	if f.clause.Count(lex.Number) > 0 {
		mentions = currency.Find(f.clause)
	}
	for i, t := range f.clause {
		if f.at(i).Kind != lex.Number || len(found) == maxNumbers || f.reserved[i] && !f.at(i-1).Is("next") && !f.isBareYear(i) {
			continue
		}
		n := number{at: i, start: i, end: i + 1, decimal: t.Text, unit: unitOf(f.at(i + 1))}
		m := slices.IndexFunc(mentions, func(m currency.Mention) bool { return m.Start <= i && i < m.End && m.Amount != "" && !m.Place })
		switch {
		case n.unit == percent:
			n.end++
		case m >= 0 && (n.unit == "" || mentions[m].Start < i):
			n.start, n.end, n.decimal, n.unit, n.isMoney = mentions[m].Start, mentions[m].End, mentions[m].Amount, mentions[m].Code, true
		case strings.Trim(t.Gap, "-") == "" && f.at(i-1).Kind == lex.Word: // A code, such as BA123.
			continue
		}
		sign := f.at(n.start - 1)
		isRange := sign.Gap == "" && f.clause.At(n.start-2).Kind == lex.Number
		if sign.Is("minus", "negative") || sign.Is("-") && f.clause[n.start].Gap == "" && !isRange {
			n.start, n.decimal = n.start-1, "-"+n.decimal
		}
		found = append(found, n)
	}
	return found
}

func (f *form) isBareYear(i int) bool {
	return len(f.clause[i].Raw) == 4 && (i == 0 || !f.reserved[i-1] || f.clause[i-1].In(prepositions)) && (i+1 == len(f.clause) || !f.reserved[i+1])
}

// takeNumbers settles the surest claim first, which may leave the next number with only one.
func (f *form) takeNumbers() {
	fields := f.open((*field).isNumeric)
	if len(fields) == 0 {
		return
	}
	var unclaimed []number
	for _, n := range f.numbers() {
		if _, claims := f.strongestClaim(n, fields); claims == 0 {
			unclaimed = append(unclaimed, n)
		}
	}
	for f.takeStrongestClaim() {
	}
	// A number that says nothing of itself can only be for the one required field that is left.
	left := f.open(func(o *field) bool { return o.isNumeric() && (o.required || len(f.fields) == 1) })
	if len(left) != 1 || len(unclaimed) > 1 && !left[0].isList {
		return
	}
	for _, n := range unclaimed {
		isDate := f.at(n.start-1).Is("in", "since", "by", "until")
		if _, fits := left[0].measures(n); fits && !isDate && !f.reserved[n.at] && (n.unit != percent || len(fields) == 1) {
			f.takeNumber(n, claim{field: left[0], start: n.start, end: n.end})
		}
	}
}

func (f *form) takeStrongestClaim() bool {
	var best claim
	var of number
	fields := f.open(func(o *field) bool { return o.isNumeric() && !o.isList })
	for _, n := range f.numbers() {
		if c, claims := f.strongestClaim(n, fields); claims == 1 && c.strength > best.strength {
			best, of = c, n
		}
	}
	if best.field != nil {
		f.takeNumber(of, best)
	}
	return best.field != nil
}

// strongestClaim gives the strongest claim to a number, and how many are that strong.
func (f *form) strongestClaim(n number, fields []*field) (best claim, claims int) {
	for _, o := range fields {
		if c := f.claim(o, n); c.strength > best.strength {
			best, claims = c, 1
		} else if c.strength == best.strength && c.strength > 0 {
			claims++
		}
	}
	return best, claims
}

// claim weighs a label above a unit, and a unit above a preposition or the mere kind of amount.
func (f *form) claim(by *field, n number) claim {
	const label, unit, hint = 4, 2, 1
	c := claim{field: by, start: n.start, end: n.end}
	isSameUnit, fits := by.measures(n)
	if !fits || by.isList {
		return claim{}
	}
	if isSameUnit {
		c.strength += unit
		if n.hasMeasure() {
			c.end++
		}
	}
	before, start := f.label(by, n.start)
	after := 0
	for next := f.at(c.end); by.isCalled(next) && !isFiller(next) && !f.at(c.end+after+1).Is(":", "="); next = f.at(c.end + after) {
		after++
	}
	switch {
	case before > 0 && before >= after:
		c.strength, c.start = c.strength+label*before, start
	case after > 0:
		c.strength, c.end = c.strength+label*after, c.end+after
	case f.isIntroduced(by, n.start):
		c.strength, c.start = c.strength+hint, n.start-1
	case n.unit == percent && by.words.Any(shareNames), n.isMoney && by.words.Any(moneyNames) && !by.words.Last().In(shareNames),
		by.words.Last().Is("year") && n.unit == "" && len(f.clause[n.at].Raw) == 4:
		c.strength += hint
	}
	if f.reserved[n.at] && !isSameUnit && before == 0 && !by.words.Last().Is("year") {
		return claim{}
	}
	return c
}

func (f *form) takeNumber(n number, c claim) {
	to, said := c.field, f.clause[n.start:n.end]
	if t := f.clause[n.at]; t.Other != "" {
		f.ask("needs to know whether %s is %s or %s.", said.Quoted(), t.Text, t.Other)
	}
	if n.unit == percent && to.isFraction() {
		digits, isNegative := strings.CutPrefix(n.decimal, "-")
		if n.decimal = lex.Shift(digits, -2); isNegative {
			n.decimal = "-" + n.decimal
		}
	} else if n.unit == percent && to.unit() == "" {
		f.notes = append(f.notes, fmt.Sprintf("%s goes to %s as %s, a number of percent.", said.Raw(), namesOf([]*field{to}), n.decimal))
	}
	var value any = json.Number(n.decimal)
	if to.hasType("string") && !to.hasType("integer", "number") {
		value = n.decimal
	} else if !json.Valid([]byte(n.decimal)) {
		f.ask("needs %s as a decimal number.", said.Quoted())
	}
	// "Over 30 years" and "the next 3 days" give a length of time, and compare nothing.
	if isTime(n.unit) && f.at(c.start-1).Is("over", "next") {
		for c.start--; c.start > 0 && f.reserved[c.start-1] && isFiller(f.clause[c.start-1]); {
			c.start--
		}
	} else if f.reserved[n.at] && f.at(c.start-1).In(prepositions) {
		c.start--
	}
	f.take(to, value, c.start, c.end)
	if n.hasMeasure() && c.end == n.end { // The field does not say that it is in this unit.
		f.reserved[c.end], f.dropsUnit = true, true
	}
	if codes := f.open(func(o *field) bool { return o.words.Last().Is("currency") }); n.isMoney && len(codes) == 1 {
		f.take(codes[0], n.unit, n.start, n.end)
	}
}
