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
		for _, token := range speller.Scan(request) {
			got = append(got, token.Text)
		}
		if strings.Join(got, "|") != want {
			t.Errorf("%s: got %q, want %s", request, got, want)
		}
	}
}

func TestNumbersAsPeopleWriteThem(t *testing.T) {
	for line := range strings.Lines(`0,005 => 0.005
		12,50 => 12.5
		1 500 => 1500
		1'500.25 => 1500.25
		1 234 567,8 => 1234567.8
		1.234.567 => 1234567
		12,34,567 => 1234567
		1,234,567 => 1234567
		12 100 45 => 12|100|45
		max(1,2) => max|(|1|,|2|)
		10,20,30 => 10|,|20|,|30
		2 cr, 7bln, 3 lakh crore => 20000000|,|7000000000|,|3000000000000
		quarter billion => 250000000
		three quarters of a million => 750000
		one and a quarter million => 1250000
		6 million and a half => 6500000
		7 thousand 2 hundred => 7200
		10 thousand 5 percent => 10000|5|percent
		nought point nought six => 0.06
		⅜, 2 ½, 1⅓ => 0.375|,|2.5|,|1|and|1|thirds
		60 usd million => 60|usd|million
		twenty-first => 21
		10.03.2026 => 10|/|3|/|2026`) {
		request, want, _ := strings.Cut(strings.TrimSpace(line), " => ")
		var got []string
		for _, token := range Scan(request) {
			got = append(got, token.Text)
		}
		if strings.Join(got, "|") != want {
			t.Errorf("%s: got %q, want %s", request, got, want)
		}
	}
	if got := Scan("1.500")[0]; got.Text != "1.5" || got.Other != "1500" {
		t.Errorf("1.500 has two readings, got %+v", got)
	}
}

func TestRawKeepsTheTextAsTyped(t *testing.T) {
	const text = "It's twenty-one,  isn’t it?\n\nThe U.S. paid $1,000.50 for 'a b c'."
	if got := Scan(text).Raw(); got != text {
		t.Errorf("got %q", got)
	}
}

func TestPhrasesDoNotMatchQuotes(t *testing.T) {
	tokens := Scan(`root of 9 "news"`)
	if end, ok := tokens.Match(0, "square? root|route of? #"); !ok || end != 3 || tokens.Has("news") {
		t.Errorf("end %d, ok %v, news %v", end, ok, tokens.Has("news"))
	}
}
