package lex

import (
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// numeral is a number in digits: 1.234,5 as in much of Europe; else 1,234.5, 1,00,000 or .5, perhaps with an exponent.
var numeral = regexp.MustCompile(`^(?:(\d{1,3}(?:\.\d{3})+,\d+)|(?:\d{1,3}(?:(?:,\d{2})*,\d{3})+\b|\d*)(?:\.\d+)?(?:[eE][+-]?\d{1,2}\b)?)`)

// maxNumberBytes keeps arithmetic on a request's numbers cheap. A longer number is passed on as it stands.
const maxNumberBytes = 200

var suffixScales = map[string]int64{"k": 1e3, "m": 1e6, "mm": 1e6, "mn": 1e6, "b": 1e9, "bn": 1e9}

func (s *scanner) number() {
	match := numeral.FindStringSubmatch(s.rest)
	size, text := len(match[0]), strings.ReplaceAll(match[0], ",", "")
	if match[1] != "" {
		text = strings.ReplaceAll(strings.ReplaceAll(match[1], ".", ""), ",", ".")
	}
	rest := s.rest[size:]
	suffix := strings.ToLower(rest[:len(rest)-len(strings.TrimLeftFunc(rest, unicode.IsLetter))])
	value, ok := parse(text)
	switch {
	case !ok:
		s.emit(Number, text, size)
	case suffix == "st" || suffix == "nd" || suffix == "rd" || suffix == "th":
		s.emit(Ordinal, plain(value), size+len(suffix))
	case suffixScales[suffix] != 0:
		s.emit(Number, plain(value.Mul(value, whole(suffixScales[suffix]))), size+len(suffix))
	default:
		s.emit(Number, plain(value), size)
	}
}

func parse(decimal string) (*big.Rat, bool) {
	if len(decimal) > maxNumberBytes {
		return nil, false
	}
	return new(big.Rat).SetString(decimal)
}

func whole(n int64) *big.Rat {
	return big.NewRat(n, 1)
}

func plain(value *big.Rat) string {
	places, _ := value.FloatPrec()
	return value.FloatString(places)
}

// Shift multiplies a plain decimal by a power of ten.
func Shift(decimal string, exponent int) string {
	value, ok := parse(decimal + "e" + strconv.Itoa(exponent))
	if !ok {
		return decimal
	}
	return plain(value)
}

var (
	units = strings.Fields(`zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen
		sixteen seventeen eighteen nineteen`)
	tens     = strings.Fields("twenty thirty forty fifty sixty seventy eighty ninety")
	ordinals = strings.Fields(`zeroth first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth
		thirteenth fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth`)
	scales = map[string]int64{
		"dozen": 12, "hundred": 100, "thousand": 1e3, "grand": 1e3, "k": 1e3, "lakh": 1e5, "lakhs": 1e5, "million": 1e6,
		"mil": 1e6, "crore": 1e7, "crores": 1e7, "billion": 1e9, "trillion": 1e12,
	}
)

func isNumberWord(word string) bool {
	_, small := smallValue(Token{Kind: Word, Text: word})
	return small || scales[word] != 0 || slices.Contains(ordinals, word)
}

func smallValue(t Token) (int64, bool) {
	if t.Kind != Word {
		return 0, false
	}
	if i := slices.Index(tens, t.Text); i >= 0 {
		return int64(i+2) * 10, true
	}
	i := slices.Index(units, t.Text)
	return int64(i), i >= 0
}

// Denominator is the number of parts that a word such as "half", "quarters" or "sixth" divides into.
func Denominator(t Token) (string, bool) {
	named := map[string]string{"half": "2", "halves": "2", "quarter": "4", "quarters": "4", "hundredth": "100", "hundredths": "100"}
	if t.Kind == Ordinal {
		return t.Text, t.Text != "0" && t.Text != "1" && t.Text != "2"
	}
	if t.Kind != Word {
		return "", false
	}
	if i := slices.Index(ordinals, strings.TrimSuffix(t.Text, "s")); i > 2 {
		return strconv.Itoa(i), true
	}
	return named[t.Text], named[t.Text] != ""
}

// joinNumbers makes one token of each number that is written in words, wholly or partly.
func joinNumbers(tokens Tokens) Tokens {
	joined := make(Tokens, 0, len(tokens))
	for i := 0; i < len(tokens); {
		t := tokens[i]
		if value, end := spoken(tokens, i); end > i {
			joined, i = append(joined, tokens[i:end].Merge(Number, plain(value))), end
			continue
		}
		if n := slices.Index(ordinals, t.Text); n >= 0 && t.Kind == Word {
			t.Kind, t.Text = Ordinal, strconv.Itoa(n)
		}
		joined, i = append(joined, t), i+1
	}
	return joined
}

// spoken reads groups such as "two hundred and five", each with a smaller scale after it than the one before.
func spoken(ts Tokens, start int) (*big.Rat, int) {
	total, end := new(big.Rat), start
	for limit := int64(1e15); ; {
		at := end
		if end > start && ts.At(at).Is("and") {
			at++
		}
		if end > start && ts.At(at).Kind != Word {
			return total, end
		}
		value, next := group(ts, at)
		scale := scaleAt(ts, next)
		if next == at && (scale == 0 || end > start || ts.At(at).Is("k", "grand", "mil")) || scale >= limit {
			return total, end
		}
		if scale == 0 {
			return total.Add(total, value), next
		}
		total.Add(total, value.Mul(value, whole(scale)))
		end, limit = next+1, scale
	}
}

func scaleAt(ts Tokens, i int) int64 {
	if ts.At(i).Kind != Word {
		return 0
	}
	return scales[ts[i].Text]
}

// group reads a number below the next scale, with its hundreds and its fraction. Where there is none it gives 1.
func group(ts Tokens, start int) (*big.Rat, int) {
	if end, ok := ts.Match(start, "half a"); ok && scaleAt(ts, end) != 0 {
		return big.NewRat(1, 2), end
	}
	value, end := belowHundred(ts, start)
	if end == start && ts.At(start).Is("a") && scaleAt(ts, start+1) != 0 {
		end++
	}
	if end == start && !ts.At(start).Is("hundred") {
		if fraction, next := decimals(ts, start); next > start {
			return fraction, next
		}
		return value, start
	}
	if ts.At(end).Is("hundred") {
		value.Mul(value, whole(100))
		end++
		at, _ := ts.Match(end, "and")
		if rest, next := belowHundred(ts, at); next > at && ts[at].Kind == Word && !ts.At(next).Is("hundred") {
			value, end = value.Add(value, rest), next
		}
	}
	if next, ok := ts.Match(end, "and a|one half"); ok {
		return value.Add(value, big.NewRat(1, 2)), next
	}
	fraction, end := decimals(ts, end)
	return value.Add(value, fraction), end
}

func belowHundred(ts Tokens, i int) (*big.Rat, int) {
	if ts.At(i).Kind == Number {
		if value, ok := parse(ts[i].Text); ok {
			return value, i + 1
		}
	}
	n, ok := smallValue(ts.At(i))
	if !ok {
		return whole(1), i
	}
	if unit, ok := smallValue(ts.At(i + 1)); ok && n >= 20 && unit >= 1 && unit <= 9 {
		return whole(n + unit), i + 2
	}
	return whole(n), i + 1
}

// decimals reads "point oh five" or "point twenty five".
func decimals(ts Tokens, start int) (*big.Rat, int) {
	digits, end := "", start+1
	for ts.At(start).Is("point") && len(digits) < 30 {
		value, next := belowHundred(ts, end)
		if ts.At(end).Is("oh", "o") {
			value, next = whole(0), end+1
		}
		if next == end || !value.IsInt() {
			break
		}
		if raw := ts[end].Raw; ts[end].Kind == Number && strings.Trim(raw, "0123456789") == "" {
			digits += raw
		} else {
			digits += plain(value)
		}
		end = next
	}
	if value, ok := parse("0." + digits); ok && digits != "" {
		return value, end
	}
	return new(big.Rat), start
}
