package listing

import (
	"slices"
	"strings"

	"souk/manager/internal/planner/currency"
	"souk/manager/internal/planner/lex"
)

const percent = "%"

// unitOf names the unit that a token spells, the same for each of its spellings, or gives "".
func unitOf(t lex.Token) string {
	if t.Is("%", "percent", "percentage") {
		return percent
	}
	for _, u := range []string{"year years yr yrs", "month months", "week weeks", "day days", "hour hours", "minute minutes", "kg kilograms kilos", "cm centimetres centimeters", "km", "miles mile", "lb lbs pounds"} {
		if t.Is(strings.Fields(u)...) {
			return strings.Fields(u)[0]
		}
	}
	return ""
}

func isTime(unit string) bool {
	return slices.Contains([]string{"year", "month", "week", "day", "hour", "minute"}, unit)
}

// unitIn is the first unit that some words name.
func unitIn(words lex.Tokens) string {
	for _, t := range words {
		if unit := unitOf(t); unit != "" && !isFiller(t) && len(t.Text) > 1 || unit == percent {
			return unit
		}
	}
	return ""
}

// unit is the unit or the currency that a field's name states, or else its description.
func (f *field) unit() string {
	for _, words := range []lex.Tokens{f.words, f.described()} {
		if per := words.Index(lex.Set{"per": true}); per > 0 {
			words = words[:per]
		}
		if unit := unitIn(words); unit != "" {
			return unit
		}
		for _, m := range currency.Find(words) {
			if !m.Weak && !m.Place {
				return m.Code
			}
		}
	}
	return ""
}

func (f *field) described() lex.Tokens {
	return scan(f.Title + " " + f.Description)
}

// isFraction says whether the field wants 5% as 0.05.
func (f *field) isFraction() bool {
	described := f.described()
	isExample := slices.ContainsFunc(described.Of(lex.Number), func(t lex.Token) bool { return strings.HasPrefix(t.Text, "0.") })
	return f.Maximum != nil && *f.Maximum <= 1 || f.ExclusiveMaximum != nil && *f.ExclusiveMaximum <= 1 ||
		slices.Concat(f.words, described).Has("fraction|decimal|ratio") || isExample && !described.Has("in|as a? percent|percentage|%")
}

// measures says whether a number is in the field's own unit, and whether the field could take it at all.
func (f *field) measures(n number) (isSameUnit, fits bool) {
	own := f.unit()
	switch {
	case n.unit == "":
		return false, true
	case own != "":
		return own == n.unit, own == n.unit
	case f.words.Last().In(moneyNames):
		return false, n.isMoney
	}
	return false, true
}
