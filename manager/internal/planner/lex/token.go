// Package lex turns a request, typed or dictated, into tokens, and finds phrases among them.
package lex

import (
	"regexp"
	"slices"
	"strings"

	"souk/internal/platform/plaintext"
)

// Kind is what sort of thing a token is.
type Kind int

// The kinds of token.
const (
	// Word has Text in lower case, without accents.
	Word Kind = iota + 1
	// Number has a plain decimal as its Text, however it was written.
	Number
	// Ordinal has the digits of "12th" or "twelfth" as its Text.
	Ordinal
	Symbol
	// Quote has the user's own text. It is data: no phrase matches inside it.
	Quote
	URL
)

// Token is one unit of a request.
type Token struct {
	Kind Kind
	Text string
	// Raw is the token as it was typed, and Gap is what lay between it and the token before.
	Raw, Gap string
	// Other is a number's second reading, where its one mark may be a decimal point or may group thousands: 1.500.
	Other string
	// spelled marks a word that was given letter by letter.
	spelled bool
}

// Is says whether the token is one of the given words or symbols.
func (t Token) Is(texts ...string) bool {
	return (t.Kind == Word || t.Kind == Symbol) && slices.Contains(texts, t.Text)
}

// In says whether the token is a word or a symbol in any of the sets.
func (t Token) In(sets ...Set) bool {
	return (t.Kind == Word || t.Kind == Symbol) && slices.ContainsFunc(sets, func(set Set) bool { return set[t.Text] })
}

// IsCapitals says whether the token was typed in capital letters.
func (t Token) IsCapitals() bool {
	return t.spelled || t.Kind == Word && t.Raw == strings.ToUpper(t.Text)
}

// IsCapitalized says whether the token was typed with a capital first.
func (t Token) IsCapitalized() bool {
	return t.Kind == Word && t.Raw != "" && t.Raw[0] >= 'A' && t.Raw[0] <= 'Z'
}

// IsProper spots "Oslo", but neither "PDF" nor "I".
func (t Token) IsProper() bool {
	return t.IsCapitalized() && !t.IsCapitals()
}

// IsYear spots four digits from 1900 to 2099.
func (t Token) IsYear() bool {
	return t.Kind == Number && year.MatchString(t.Raw)
}

var year = regexp.MustCompile(`^(19|20)\d\d$`)

// Tokens is a stretch of a request. Its methods never change it.
type Tokens []Token

// At is the token at i, or the zero token beyond either end.
func (ts Tokens) At(i int) Token {
	if i < 0 || i >= len(ts) {
		return Token{}
	}
	return ts[i]
}

// Raw is the stretch as it was typed.
func (ts Tokens) Raw() string {
	var raw strings.Builder
	for i, t := range ts {
		if i > 0 {
			raw.WriteString(t.Gap)
		}
		raw.WriteString(t.Raw)
	}
	return strings.TrimSpace(raw.String())
}

// Name is the stretch as one would search for it: on one line, with "b. b. c." as BBC, and without quotation marks or
// a closing possessive.
func (ts Tokens) Name() string {
	plain := slices.Clone(ts)
	for i, t := range plain {
		if t.spelled {
			plain[i].Raw = strings.ToUpper(t.Text)
		} else if t.Kind == Quote {
			plain[i].Raw = t.Text
		}
	}
	name := strings.Join(strings.Fields(plain.Raw()), " ")
	return strings.TrimSuffix(strings.TrimSuffix(name, "'s"), "’s")
}

// Last is the final token, or the zero token.
func (ts Tokens) Last() Token {
	return ts.At(len(ts) - 1)
}

// Count is the number of tokens of the given kinds.
func (ts Tokens) Count(kinds ...Kind) int {
	count := 0
	for _, t := range ts {
		if slices.Contains(kinds, t.Kind) {
			count++
		}
	}
	return count
}

// Until is the stretch before the first token in any of the sets.
func (ts Tokens) Until(sets ...Set) Tokens {
	if i := ts.Index(sets...); i >= 0 {
		return ts[:i]
	}
	return ts
}

// Index is the position of the first token in any of the sets, or -1.
func (ts Tokens) Index(sets ...Set) int {
	return slices.IndexFunc(ts, func(t Token) bool { return t.In(sets...) })
}

// Any says whether some token is in one of the sets.
func (ts Tokens) Any(sets ...Set) bool {
	return ts.Index(sets...) >= 0
}

// Of lists the tokens of the given kinds.
func (ts Tokens) Of(kinds ...Kind) Tokens {
	return slices.DeleteFunc(slices.Clone(ts), func(t Token) bool { return !slices.Contains(kinds, t.Kind) })
}

// Without lists the tokens that are in none of the sets.
func (ts Tokens) Without(sets ...Set) Tokens {
	return slices.DeleteFunc(slices.Clone(ts), func(t Token) bool { return t.In(sets...) })
}

// Trim drops the tokens at both ends that are in any of the sets.
func (ts Tokens) Trim(sets ...Set) Tokens {
	for ts.At(len(ts) - 1).In(sets...) {
		ts = ts[:len(ts)-1]
	}
	return ts.TrimLeft(sets...)
}

// TrimLeft drops the leading tokens that are in any of the sets.
func (ts Tokens) TrimLeft(sets ...Set) Tokens {
	for ts.At(0).In(sets...) {
		ts = ts[1:]
	}
	return ts
}

// Replace returns the tokens with those from start to end replaced.
func (ts Tokens) Replace(start, end int, with ...Token) Tokens {
	return slices.Concat(ts[:start], with, ts[end:])
}

// Merge makes one token that stands for the whole stretch, which must not be empty.
func (ts Tokens) Merge(kind Kind, text string) Token {
	return Token{Kind: kind, Text: text, Raw: ts.Raw(), Gap: ts[0].Gap}
}

// Quoted is the stretch as a note or a refusal repeats it.
func (ts Tokens) Quoted() string {
	const maxRunes = 80
	return `"` + plaintext.Line(ts.Trim(Punctuation).Raw(), maxRunes) + `"`
}

// Split cuts the stretch at each separator, and gives the pieces that are not empty.
func (ts Tokens) Split(separators Set) (pieces []Tokens) {
	for ts = ts.TrimLeft(separators); len(ts) > 0; {
		piece := ts.Until(separators)
		pieces, ts = append(pieces, piece), ts[len(piece):].TrimLeft(separators)
	}
	return pieces
}
