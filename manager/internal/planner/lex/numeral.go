package lex

import (
	"regexp"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

const exponent = `(?:[eE][+-]?\d{1,2}\b)?`

// numerals are the ways to write a number in digits. Each captures the whole part, with its marks, and the decimals.
var (
	spaced       = regexp.MustCompile(`^([1-9]\d{0,2}(?:[ \x{a0}\x{202f}\x{2009}\x{2007}'’_]\d{3})+)(?:[.,](\d+))?`)
	dotted       = regexp.MustCompile(`^([1-9]\d{0,2}(?:\.\d{3})+),(\d+)|^([1-9]\d{0,2}(?:\.\d{3}){2,})()`)
	commas       = regexp.MustCompile(`^([1-9]\d{0,2}(?:(?:,\d{2})+|(?:,\d{3})*),\d{3})(?:\.(\d+))?`)
	decimalComma = regexp.MustCompile(`^(\d+),(\d+)`)
	ungrouped    = regexp.MustCompile(`^\d*(?:\.\d+)?` + exponent)

	// goesOn is what follows a match that is only the start of something else, such as the list 3,7,9.
	goesOn     = regexp.MustCompile(`^[.,]?\d`)
	dottedDate = regexp.MustCompile(`^(\d\d?)\.(\d\d?)\.((?:19|20)\d\d)\b`)
	// twoWays is 1.500 or 1234,567: three decimals, or a group of thousands.
	twoWays = regexp.MustCompile(`^(?:[1-9]\d{0,2}\.|[1-9]\d{3,},)\d{3}$`)
)

var suffixScales = map[string]int64{"m": 1e6, "mm": 1e6, "b": 1e9}

func (s *scanner) number() {
	if date := dottedDate.FindStringSubmatch(s.rest); date != nil {
		for i, part := range date[1:] {
			if i > 0 {
				s.emit(Symbol, "/", 1)
			}
			s.emit(Number, Shift(part, 0), len(part))
		}
		return
	}
	text, size := s.numeral()
	rest := s.rest[size:]
	suffix := strings.ToLower(rest[:len(rest)-len(strings.TrimLeftFunc(rest, unicode.IsLetter))])
	value, ok := parse(text)
	switch {
	case !ok:
		s.emit(Number, text, size)
	case suffix == "st" && !strings.Contains(text, ".") || suffix == "nd" || suffix == "rd" || suffix == "th":
		s.emit(Ordinal, plain(value), size+len(suffix))
	case suffixScales[suffix] != 0:
		s.emit(Number, plain(value.Mul(value, whole(suffixScales[suffix]))), size+len(suffix))
	default:
		s.emit(Number, plain(value), size)
		if t := &s.tokens[len(s.tokens)-1]; twoWays.MatchString(t.Raw) {
			t.Other = digitsOf(t.Raw)
		}
	}
}

// numeral reads the digits ahead as a plain decimal, and says how many bytes they take.
func (s *scanner) numeral() (string, int) {
	plainly := ungrouped.FindString(s.rest)
	if after := s.rest[len(plainly):]; !strings.ContainsAny(after[:min(len(after), 4)], "0123456789") {
		return plainly, len(plainly)
	}
	last := s.tokens.At(len(s.tokens) - 1)
	inList := last.Is(",") && s.gap == "" && s.tokens.At(len(s.tokens)-2).Kind == Number
	for _, style := range []*regexp.Regexp{spaced, dotted, commas, decimalComma} {
		match := style.FindStringSubmatch(s.rest)
		if match == nil || inList || goesOn.MatchString(s.rest[len(match[0]):]) {
			continue
		}
		after := s.rest[len(match[0]):]
		amongSpacedNumbers := last.Kind == Number || len(after) > 1 && after[0] == ' ' && isDigit(rune(after[1]))
		if style == spaced && strings.Contains(match[0], " ") && amongSpacedNumbers || style == decimalComma && s.inArguments() {
			continue
		}
		if match[1] == "" {
			match = match[2:]
		}
		return strings.TrimSuffix(digitsOf(match[1])+"."+match[2], "."), len(s.rest) - len(after)
	}
	return plainly, len(plainly)
}

// inArguments says whether the scanner is at the first argument of a call, as in max(1,2).
func (s *scanner) inArguments() bool {
	n := len(s.tokens)
	return s.tokens.At(n-1).Is("(") && s.tokens.At(n-2).Is("max", "min", "avg", "average", "mean", "median", "sum", "gcd", "lcm", "round", "root", "log")
}

func digitsOf(text string) string {
	return strings.Map(func(r rune) rune {
		if isDigit(r) {
			return r
		}
		return -1
	}, text)
}

func isVulgarFraction(r rune) bool {
	return r >= '¼' && r <= '¾' || r >= '⅐' && r <= '⅞'
}

// vulgarFraction reads ⅜ as a number, and ⅔, which has no decimal, as "2 thirds". Either joins a whole number before it.
func (s *scanner) vulgarFraction(r rune, size int) {
	over, under, _ := strings.Cut(norm.NFKD.String(string(r)), "⁄")
	value, _ := parse(over + "/" + under)
	last := s.tokens.At(len(s.tokens) - 1)
	before, mixed := parse(last.Text)
	mixed = mixed && last.Kind == Number && before.IsInt()
	switch _, ends := value.FloatPrec(); {
	case ends && mixed:
		t := &s.tokens[len(s.tokens)-1]
		t.Text, t.Raw = plain(value.Add(value, before)), t.Raw+s.gap+string(r)
		s.rest, s.gap = s.rest[size:], ""
	case ends:
		s.emit(Number, plain(value), size)
	default:
		if mixed {
			s.emit(Word, "and", 0)
		}
		s.emit(Number, over, size)
		s.emit(Word, ordinals[value.Denom().Int64()]+"s", 0)
	}
}
