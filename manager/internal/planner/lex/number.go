package lex

import (
	"math/big"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/currency"
)

// maxNumberBytes keeps arithmetic on a request's numbers cheap. A longer number is passed on as it stands.
const maxNumberBytes = 200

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
		"dozen": 12, "hundred": 100, "thousand": 1e3, "thousands": 1e3, "grand": 1e3, "k": 1e3,
		"lakh": 1e5, "lakhs": 1e5, "lac": 1e5, "lacs": 1e5, "crore": 1e7, "crores": 1e7, "cr": 1e7,
		"million": 1e6, "millions": 1e6, "mil": 1e6, "mill": 1e6, "mn": 1e6, "mln": 1e6, "mio": 1e6,
		"billion": 1e9, "billions": 1e9, "bil": 1e9, "bn": 1e9, "bln": 1e9,
		"trillion": 1e12, "trillions": 1e12, "tn": 1e12, "trn": 1e12, "tln": 1e12,
	}
	// standAlone are the scales that need no number before them.
	standAlone = Words("dozen thousand lakh crore million billion trillion")
)

// Scale is the number that a word such as "million" or "bn" multiplies by.
func Scale(t Token) (string, bool) {
	return strconv.FormatInt(scales[t.Text], 10), t.Kind == Word && scales[t.Text] != 0
}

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
	if t.Is("nought", "naught") {
		return 0, true
	}
	i := slices.Index(units, t.Text)
	return int64(i), i >= 0
}

// Denominator is the number of parts that a word such as "half", "quarters" or "sixth" divides into.
func Denominator(t Token) (string, bool) {
	if t.Kind == Ordinal {
		return t.Text, t.Text != "0" && t.Text != "1" && t.Text != "2"
	}
	if t.Kind != Word || t.Text == "halve" {
		return "", false
	}
	if i := slices.Index(ordinals, strings.TrimSuffix(t.Text, "s")); i > 2 {
		return strconv.Itoa(i), true
	}
	named := namedParts[strings.TrimSuffix(t.Text, "s")]
	return named, named != ""
}

var namedParts = map[string]string{"half": "2", "halve": "2", "quarter": "4", "hundredth": "100", "thousandth": "1000", "millionth": "1000000"}

// joinNumbers makes one token of each number that is written in words, wholly or partly.
func joinNumbers(tokens Tokens) Tokens {
	joined := make(Tokens, 0, len(tokens))
	for i := 0; i < len(tokens); {
		t := tokens[i]
		// Most tokens start no number in words, and trying is slow.
		if t.Kind == Word && !isNumberWord(t.Text) && !t.Is("a", "half", "quarter", "point") || t.Kind != Word && (t.Kind != Number || tokens.At(i+1).Kind != Word) {
			joined, i = append(joined, t), i+1
			continue
		}
		if n, ok := smallValue(t); ok && n >= 20 { // "twenty-first"
			if unit := slices.Index(ordinals[:10], tokens.At(i+1).Text); unit > 0 {
				joined, i = append(joined, tokens[i:i+2].Merge(Ordinal, strconv.Itoa(int(n)+unit))), i+2
				continue
			}
		}
		// In "60 usd million" the scale is not a number of its own.
		trails := scaleAt(tokens, i) != 0 && joined.At(len(joined)-2).Kind == Number && joined.Last().Kind == Word && currencyCode(joined.Last().Text)
		if value, end := spoken(tokens, i); !trails && end > i && (end > i+1 || t.Kind != Number) {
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

func currencyCode(word string) bool {
	_, err := currency.ParseISO(word)
	return err == nil
}

// spoken reads groups such as "two hundred and five", each with a smaller scale after it than the one before.
func spoken(ts Tokens, start int) (*big.Rat, int) {
	total, end := new(big.Rat), start
	for limit := int64(1e15); ; {
		at, goesOn := end, end > start
		if goesOn {
			if part, next := andPart(ts, end); next > end && scaleAt(ts, next) == 0 { // "6 million and a half"
				return total.Add(total, part.Mul(part, whole(limit))), next
			}
			if at, _ = ts.Match(end, "and"); at > end && ts.At(at).Kind != Word {
				return total, end
			}
		}
		value, next := group(ts, at)
		scale := scaleAt(ts, next)
		if next == at && (goesOn || !ts.At(at).In(standAlone)) || scale >= limit || goesOn && !fitsBelow(ts, at, next, value, limit) {
			return total, end
		}
		if scale == 0 {
			return total.Add(total, value), next
		}
		for end = next + 1; scaleAt(ts, end) > scale && scale < 1e6; end++ { // "two thousand million", "3 lakh crore"
			scale *= scaleAt(ts, end)
		}
		total.Add(total, value.Mul(value, whole(scale)))
		limit = scale
	}
}

// fitsBelow says whether the group from start to end goes on with a number whose last scale was limit. The 5 of
// "10 thousand 5 percent" does not.
func fitsBelow(ts Tokens, start, end int, value *big.Rat, limit int64) bool {
	_, isNumerator := Denominator(ts.At(end))
	isSmallDigits := ts[start].Kind == Number && scaleAt(ts, end) == 0 && (value.Cmp(whole(100)) < 0 || !value.IsInt())
	return value.Cmp(whole(limit)) < 0 && !isNumerator && !isSmallDigits && limit > 12
}

// andPart reads "and a half" or "and three quarters".
func andPart(ts Tokens, start int) (*big.Rat, int) {
	if !ts.At(start).Is("and") {
		return nil, start
	}
	if part, end := quarters(ts, start+1); end > start+1 {
		return part, end
	}
	return nil, start
}

// quarters reads "half", "a quarter" or "three quarters".
func quarters(ts Tokens, start int) (*big.Rat, int) {
	for n, phrase := range []string{"a|one? quarter", "a|one? half", "three quarters"} {
		if end, ok := ts.Match(start, phrase); ok {
			return big.NewRat(int64(n+1), 4), end
		}
	}
	return nil, start
}

func scaleAt(ts Tokens, i int) int64 {
	if ts.At(i).Kind != Word {
		return 0
	}
	return scales[ts[i].Text]
}

// group reads a number below the next scale, with its hundreds and its fraction. Where there is none it gives 1.
func group(ts Tokens, start int) (*big.Rat, int) {
	if part, end := quarters(ts, start); end > start { // "half a million", "quarter billion"
		if end, _ = ts.Match(end, "of? a"); scaleAt(ts, end) != 0 && scaleAt(ts, end) != 100 {
			return part, end
		}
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
		if rest, next := belowHundred(ts, at); next > at && endsHundreds(ts, end, at, next) {
			value, end = value.Add(value, rest), next
		}
	}
	if part, next := andPart(ts, end); next > end {
		return value.Add(value, part), next
	}
	fraction, end := decimals(ts, end)
	return value.Add(value, fraction), end
}

// endsHundreds says whether the number from start to end belongs to the hundreds that end at after.
func endsHundreds(ts Tokens, after, start, end int) bool {
	_, isNumerator := Denominator(ts.At(end))
	return !ts.At(end).Is("hundred") && !isNumerator && (ts[start].Kind == Word || after == start && len(ts[start].Raw) <= 2)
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
