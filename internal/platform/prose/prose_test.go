package prose

import (
	"slices"
	"strings"
	"testing"
)

func texts(text string) []string {
	var list []string
	for _, s := range Sentences(text) {
		list = append(list, s.Text)
	}
	return list
}

func TestSentencesOnOneLine(t *testing.T) {
	for _, c := range []string{
		"Dr. Okafor met Mr. and Mrs. Lee.|They talked.",
		"Sales rose 3.5% to $1.25 million.|Costs fell 0.2%.|2026 looks better.",
		"The U.S. Senate met at 9 a.m. on Jan. 5.|It left the U.S.|The vote failed.",
		"J. R. R. Tolkien wrote it, e.g. Book One.|Acme Inc. sells it at example.com.|Is it good?|Yes!",
		`"Why?" she asked.|"It is late."|He left (at last.)|Nobody minded.`,
		"See Fig. 2 and No. 7.|The answer was no.|Nothing changed.",
		"Apples, pears, etc. are fruit.|So are figs, plums, etc.|We eat them.",
		"It waited... and waited.|It ended.[12]|iPhone sales grew.",
		"the battery died.|i want a refund.",
		"She has a Ph.D. in law.|Smith et al. (2020) agree.|Roe v. Wade is cited.",
		"Élan matters.|Über alles.",
	} {
		if got := texts(strings.ReplaceAll(c, "|", " ")); strings.Join(got, "|") != c {
			t.Errorf("got %q, want %q", got, c)
		}
	}
}

func TestSentencesAcrossLines(t *testing.T) {
	for text, want := range map[string]string{
		"The board met on Monday and then asked\r\nJordan to write down what it had\r\ndecided. It rained.": "The board met on Monday and then asked Jordan to write down what it had decided.|It rained.",
		"Stellar gains\nBitcoin falls\nx402 spreads":                                                        "Stellar gains|Bitcoin falls|x402 spreads",
		"# Plan\nwe ship.\n\n- first item\n- second\n2. Go":                                                 "Plan|we ship.|first item|second|Go",
		"We thank Dr.\nOkafor.":   "We thank Dr. Okafor.",
		"今天下雨。明天晴！好":              "今天下雨。|明天晴！|好",
		"Red\x1b\x07 alert.\n \n": "Red alert.",
		" \n":                     "",
	} {
		if got := texts(text); strings.Join(got, "|") != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestInflectionsShareAStem(t *testing.T) {
	for _, forms := range []string{"rally rallies rallied", "price prices priced", "stop stopped stopping", "loss losses", "volcano volcanoes", "café Cafes"} {
		if stems := slices.Compact(Terms(forms)); len(stems) != 1 {
			t.Errorf("%s: %q", forms, stems)
		}
	}
}

func TestTopicCovers(t *testing.T) {
	for _, c := range []struct {
		topic, text string
		want        bool
	}{
		{"Ukraine", "Ukrainian farms recover", true},
		{"art", "An article", false},
		{"interest rates", "Bank cuts its interest rate", true},
		{"interest rates", "Crime rates fall", false},
		{"the war in Sudan", "Sudan's war goes on", true},
		{"WHO", "WHO names a chief", true},
		{"top stories", "Anything", true},
		{"today's world news", "Anything", true},
		{"Toy Story", "Toy sales fall", false},
		{"東京", "東京で地震", true},
	} {
		if NewTopic(c.topic).Covers(c.text) != c.want {
			t.Errorf("%+v", c)
		}
	}
}
