// Package currency finds the coins and currencies that a request names: by code, name, sign, slang or country.
package currency

import (
	"slices"
	"strings"

	"souk/manager/internal/planner/lex"
)

// Mention is one naming of a currency, with its amount if it has one.
type Mention struct {
	Code, Amount string
	// Start and End span its tokens, the amount included.
	Start, End int
	Coin       bool
	// Weak says that the words could mean something else: a country, or an everyday word such as "won".
	Weak bool
	// Place says that only a country was named.
	Place bool
	// Rivals are the other currencies that go by Name, when Code is only the likeliest.
	Rivals []string
	Name   string
}

// Find lists the mentions in a request, in order.
func Find(tokens lex.Tokens) []Mention {
	var mentions []Mention
	for i := 0; i < len(tokens); {
		m, ok := withAmount(tokens, i)
		if !ok {
			i++
			continue
		}
		m = withCents(tokens, m)
		mentions, i = append(mentions, m), m.End
	}
	return mentions
}

// At reads the name or the sign of a currency at a position, without any amount.
func At(tokens lex.Tokens, i int) (Mention, bool) {
	t, next := tokens.At(i), tokens.At(i+1)
	switch {
	case t.Kind == lex.Word && next.Is("$") && next.Gap == "" && signPrefixes[t.Text] != "":
		return Mention{Code: signPrefixes[t.Text], End: i + 2}, true
	case t.Is("$") && next.Kind == lex.Word && next.Gap == "" && tokens.At(i-1).Kind != lex.Number:
		return signed(tokens, i)
	case t.Kind == lex.Symbol && signs[t.Text] != "":
		return Mention{Code: signs[t.Text], End: i + 1, Coin: IsCoin(signs[t.Text])}, true
	}
	m, ok := named(tokens, i)
	if sign := tokens.At(m.End); ok && sign.Is("$") && sign.Gap == "" { // "aud$"
		m.End, m.Weak, m.Place = m.End+1, false, false
	}
	return m, ok && m.Name != "sats"
}

// IsCoin says whether a code is not that of a state's currency.
func IsCoin(code string) bool {
	isCoin, listed := names().coins[code]
	return isCoin || !listed
}

// withCents adds the rest of "ten dollars and fifty cents".
func withCents(tokens lex.Tokens, m Mention) Mention {
	end, ok := tokens.Match(m.End, "and? # cents|cent|pence|paise")
	if !ok || m.Coin || m.Amount == "" || strings.Trim(m.Amount, "0123456789") != "" {
		return m
	}
	if fraction, isCents := strings.CutPrefix(lex.Shift(tokens[end-2].Text, -2), "0."); isCents {
		m.Amount, m.End = m.Amount+"."+fraction, end
	}
	return m
}

// withAmount reads "$5", "$5 CAD", "5 euros", "a dollar", "half a bitcoin", "EUR 5" or a bare name.
func withAmount(tokens lex.Tokens, start int) (Mention, bool) {
	if m, ok := signed(tokens, start); ok {
		return m, true
	}
	if end, ok := tokens.Match(start, "# cents|cent in|to|into"); ok {
		return Mention{Code: "USD", Amount: lex.Shift(tokens[start].Text, -2), Start: start, End: end - 1}, true
	}
	amount, at := "", start
	if tokens[start].Kind == lex.Number {
		amount, at = tokens[start].Text, start+1
	} else if end, ok := tokens.Match(start, "half of? a|an"); ok {
		amount, at = "0.5", end
	} else if end, ok := tokens.Match(start, "a? quarter of? a|an"); ok {
		amount, at = "0.25", end
	} else if end, ok := tokens.Match(start, "a|an single?"); ok {
		amount, at = "1", end
	}
	m, ok := named(tokens, at)
	if !ok {
		return m, false
	}
	m.Start, m.Amount = start, amount
	if amount != "" && !m.Place && !tokens[start].Is("a", "an") {
		m.Weak = false
	}
	if _, followed := named(tokens, m.End+1); amount == "" && strings.EqualFold(m.Name, m.Code) && !m.Coin &&
		tokens.At(m.End).Kind == lex.Number && !followed {
		m.Amount, m.End = tokens[m.End].Text, m.End+1
	}
	if m.Amount != "" && m.Name == "sats" {
		m.Amount = lex.Shift(m.Amount, -8)
	}
	return m, true
}

func signed(tokens lex.Tokens, start int) (Mention, bool) {
	at, code := start, ""
	if prefixed, ok := signPrefixes[tokens[start].Text]; ok && tokens.At(start+1).Is("$") && tokens[start+1].Gap == "" {
		at, code = start+1, prefixed
	} else if tokens[start].Kind == lex.Symbol {
		code = signs[tokens[start].Text]
	}
	next := tokens.At(at + 1)
	if code == "" || next.Kind != lex.Number && (next.Kind != lex.Word || next.Gap != "" || code != "USD") {
		return Mention{}, false
	}
	if next.Kind == lex.Word { // A cashtag, such as $XLM.
		code = strings.ToUpper(next.Text)
		return Mention{Code: code, Start: start, End: at + 2, Coin: true, Weak: !names().coins[code]}, true
	}
	m := Mention{Code: code, Start: start, Coin: names().coins[code]}
	m.Amount, m.End = next.Text, at+2
	// A name after the amount says which dollar it is, as in "$5 CAD".
	if name, ok := named(tokens, m.End); ok && !name.Coin && (name.Code == code || slices.Contains(names().units["dollar"], name.Code) && code == "USD") {
		m.End = name.End
		if name.Name != "dollar" && name.Name != "dollars" || name.Code != "USD" {
			m.Code = name.Code
		}
	}
	return m, true
}

// named reads a unit with its place before or after it, a place alone, or a sign.
func named(tokens lex.Tokens, start int) (Mention, bool) {
	x := names()
	if t := tokens.At(start); t.Kind == lex.Symbol && signs[t.Text] != "" && tokens.At(start+1).Kind != lex.Number {
		return Mention{Code: signs[t.Text], End: start + 1, Coin: x.coins[signs[t.Text]]}, true
	}
	if tokens.At(start).Is("sats", "satoshis") || tokens.At(start).Is("satoshi") && tokens.At(start-1).Kind == lex.Number {
		return Mention{Code: "BTC", Name: "sats", End: start + 1, Coin: true}, tokens.At(start-1).Kind == lex.Number
	}
	place, _, afterPlace := longest(x.places, tokens, start)
	codes, name, end := longest(x.units, tokens, afterPlace)
	if place != "" {
		if end, ok := tokens.Match(afterPlace, "money|currency|cash"); ok {
			return Mention{Code: place, End: end}, true
		}
		// People call any currency a dollar: "japanese dollars".
		if slices.Contains(codes, place) || strings.HasPrefix(name, "dollar") {
			return Mention{Code: place, Name: name, End: end}, true
		}
		return Mention{Code: place, End: afterPlace, Weak: true, Place: true}, true
	}
	if codes == nil {
		return unlisted(tokens, start)
	}
	m := Mention{Code: codes[0], Name: name, End: end, Coin: x.coins[codes[0]], Weak: everyday[name] && !tokens[start].IsCapitals()}
	at, _ := tokens.Match(end, "of|from")
	if place, _, afterPlace := longest(x.places, tokens, at); slices.Contains(codes, place) {
		if _, unit, _ := longest(x.units, tokens, afterPlace); unit == "" {
			return Mention{Code: place, Name: name, End: afterPlace}, true
		}
	}
	if m.Coin {
		if end, ok := tokens.Match(end, "coin|coins|token|tokens"); ok {
			m.End, m.Weak = end, false
		}
	} else if m.Code != "USD" && m.Code != "GBP" { // Nobody needs telling what a bare dollar or pound is.
		m.Rivals = codes[1:]
	}
	return m, true
}

// unlisted reads a ticker that the tables lack, where the request itself calls it a coin: "WIF token".
func unlisted(tokens lex.Tokens, start int) (Mention, bool) {
	t := tokens.At(start)
	end, ok := tokens.Match(start+1, "coin|token|crypto")
	return Mention{Code: strings.ToUpper(t.Text), End: end, Coin: true, Weak: true}, ok && t.IsCapitals() && len(t.Text) >= 2 && len(t.Text) <= 10
}
