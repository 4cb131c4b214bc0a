package currency

import (
	_ "embed" // For the two tables.
	"strings"
	"sync"

	"souk/manager/internal/planner/lex"
)

var (
	//go:embed fiat.txt
	fiatTable string
	//go:embed coins.txt
	coinTable string
)

// everyday names are also common words, and so need capitals or other evidence to count as money.
var everyday = lex.Words(`gram grams try mad cop cup pen gel ron php dop npr ars sar bsd crc kes dot link ton near op vet etc uni atom apt
	arb pol fil dash algo won real reals crown crowns frank franks sol soles colon lei dong rand avalanche polygon
	cosmos optimism tron shiba ada dai tia tao mana hype cro ena wif bonk`)

var signs = map[string]string{
	"$": "USD", "€": "EUR", "£": "GBP", "¥": "JPY", "₹": "INR", "₩": "KRW", "₽": "RUB", "₺": "TRY", "₦": "NGN",
	"₱": "PHP", "฿": "THB", "₪": "ILS", "₫": "VND", "₴": "UAH", "₿": "BTC",
}

// signPrefixes are the letters that make a dollar sign another currency's, as in C$20.
var signPrefixes = map[string]string{"us": "USD", "c": "CAD", "ca": "CAD", "a": "AUD", "au": "AUD", "nz": "NZD", "hk": "HKD", "s": "SGD", "r": "BRL", "mx": "MXN"}

type index struct {
	// units maps a code or a unit's name to the currencies that go by it, the likeliest first.
	units  map[string][]string
	places map[string]string
	coins  lex.Set
	words  lex.Set
}

var names = sync.OnceValue(func() index {
	x := index{units: map[string][]string{}, places: map[string]string{}, coins: lex.Set{}, words: lex.Set{}}
	for row := range strings.Lines(fiatTable + coinTable) {
		if strings.HasPrefix(row, "#") {
			continue
		}
		code, rest, _ := strings.Cut(strings.TrimSpace(row), "; ")
		units, places, isFiat := strings.Cut(rest, "; ")
		x.coins[code] = !isFiat
		x.units[strings.ToLower(code)] = append([]string{code}, x.units[strings.ToLower(code)]...)
		for unit := range strings.SplitSeq(units, ", ") {
			x.units[unit] = append(x.units[unit], code)
			x.units[unit+"s"] = append(x.units[unit+"s"], code)
		}
		for place := range strings.SplitSeq(places, ", ") {
			x.places[place] = code
		}
		for word := range strings.FieldsSeq(strings.ReplaceAll(units+" "+places, ",", "")) {
			x.words[word], x.words[word+"s"] = true, true
		}
	}
	delete(x.places, "")
	return x
})

// IsName says whether a word is part of the name of a currency or of its place.
func IsName(word string) bool {
	return names().words[word] || names().units[word] != nil
}

// maxNameWords is the length of "united arab emirates".
const maxNameWords = 3

// longest finds the longest name in a table that starts at position i.
func longest[V any](table map[string]V, tokens lex.Tokens, i int) (value V, name string, end int) {
	end = i
	phrase := make([]byte, 0, 64) // Bytes, since a lookup by them allocates nothing.
	for n := 0; n < maxNameWords && tokens.At(i+n).Kind == lex.Word; n++ {
		phrase = append(phrase, tokens[i+n].Text...)
		if v, ok := table[string(phrase)]; ok {
			value, name, end = v, string(phrase), i+n+1
		}
		phrase = append(phrase, ' ')
	}
	return value, name, end
}

// NameOf gives the words by which a code is known, the code among them.
func NameOf(code string) string {
	for row := range strings.Lines(fiatTable + coinTable) {
		if strings.HasPrefix(row, code+";") {
			return row
		}
	}
	return code
}
