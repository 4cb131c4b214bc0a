package listing

import (
	"slices"
	"strings"

	"souk/manager/internal/planner/currency"
	"souk/manager/internal/planner/lex"
	"souk/manager/internal/planner/quantity"
)

const percent = "%"

// unitOf names the unit that a token spells, the same for each of its spellings, or gives "".
func unitOf(t lex.Token) string {
	if t.Is("%", "percent", "percentage") {
		return percent
	}
	if t.Kind != lex.Word || isFiller(t) { // "5 in Oslo" has no inches.
		return ""
	}
	name, _ := quantity.Measure(t.Text)
	return name
}

func isTime(unit string) bool {
	_, isTime := quantity.Measure(unit)
	return isTime
}

// unitIn is the first unit that some words name. A letter alone is one only at the end, as in width_m.
func unitIn(words lex.Tokens) string {
	for i, t := range words {
		isSuffix := i > 0 && i == len(words)-1
		isDoubtful := t.Is("min", "second") || len(t.Text) == 1 && t.Kind == lex.Word
		if unit := unitOf(t); unit != "" && (isSuffix || !isDoubtful) {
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

// IsUnit says whether a word of a name is a unit, as in weight_kg.
func IsUnit(word lex.Token) bool {
	return unitOf(word) != ""
}
