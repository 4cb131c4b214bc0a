package lex

import (
	"strings"
	"testing"
)

func TestScan(t *testing.T) {
	speller := Speller{Keywords: []string{"price", "news", "convert"}, Known: func(word string) bool { return word == "concert" }}
	for request, want := range map[string]string{
		"What’s  Café's":                          "what|is|cafe",
		"1,234.5 1.234,5 1,00,000 .5 007 1e3":     "1234.5|1234.5|100000|0.5|7|1000",
		"3,7,9":                                   "3|,|7|,|9",
		"5k, 1.5 million, half a million":         "5000|,|1500000|,|500000",
		"two hundred and five":                    "205",
		"twenty-one thousand three hundred four":  "21304",
		"two million five hundred thousand":       "2500000",
		"three point oh five, two and a half":     "3.05|,|2.5",
		"five and six":                            "5|and|6",
		"one hundred and two hundred":             "100|and|200",
		"two thousand and three thousand":         "2000|and|3000",
		"100 and 37":                              "100|and|37",
		"b. b. c. news in the U.S. on b t c":      "bbc|news|in|the|us|on|btc",
		"pirce prce nwes covnert concert new ice": "price|price|news|convert|concert|new|ice",
		`'it's 1' and "2"`:                        "it's 1|and|2",
		"the dogs' bowls":                         "the|dogs|bowls",
		"(see https://example.com/a).":            "(|see|https://example.com/a|)|.",
	} {
		var got []string
		for _, token := range Scan(request, speller) {
			got = append(got, token.Text)
		}
		if strings.Join(got, "|") != want {
			t.Errorf("%s: got %q, want %s", request, got, want)
		}
	}
}

func TestRawKeepsTheTextAsTyped(t *testing.T) {
	const text = "It's twenty-one,  isn’t it?\n\nThe U.S. paid $1,000.50 for 'a b c'."
	if got := Scan(text, Speller{}).Raw(); got != text {
		t.Errorf("got %q", got)
	}
}

func TestPhrasesDoNotMatchQuotes(t *testing.T) {
	tokens := Scan(`root of 9 "news"`, Speller{})
	if end, ok := tokens.Match(0, "square? root|route of? #"); !ok || end != 3 || tokens.Has("news") {
		t.Errorf("end %d, ok %v, news %v", end, ok, tokens.Has("news"))
	}
}
