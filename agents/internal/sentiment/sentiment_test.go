package sentiment

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"souk/internal/model/capability"
)

type judge func(context.Context, capability.SentimentInput) (capability.SentimentOutput, error)

var methods = map[string]judge{"clauses": Clauses, "social": Social{}.Judge}

func label(with judge, text string) string {
	out, err := with(context.Background(), capability.SentimentInput{Text: text})
	if err == nil {
		err = out.Check()
	}
	if err != nil {
		return err.Error()
	}
	return out.Label
}

func check(t *testing.T, with judge, cases map[string][]string) {
	t.Helper()
	for want, texts := range cases {
		for _, text := range texts {
			if got := label(with, text); got != want {
				t.Errorf("%.80q is %s, want %s", text, got, want)
			}
		}
	}
}

func TestBothWorkersReadPlainText(t *testing.T) {
	filler := strings.Repeat("The parcel holds a cable and a manual. ", 2000)
	for _, with := range methods {
		check(t, with, map[string][]string{
			capability.Positive: {"The launch went brilliantly", "I LOVE it!!!", "not bad at all", "😍", "see you :)", strings.Repeat("It is great. It is blue. ", 2000)},
			capability.Negative: {"This is terrible.", "It isn’t good", "😭", "The screen is nice, but the battery is awful."},
			capability.Neutral:  {"The meeting is at noon.", "12345", "...", filler + "It is great."},
		})
	}
}

func TestClausesReadMarkets(t *testing.T) {
	check(t, Clauses, map[string][]string{
		capability.Positive: {
			"Acme beats estimates", "Acme beat third-quarter earnings expectations", "Shares soar after results", "Losses narrow at Acme",
			"Inflation falls again", "Profits rose 12%", "Bitcoin hits an all-time high", "Acme raises its outlook", "Acme jumps 8%",
			"Costs fell and profits rose", "Stocks rally as inflation cools", "Analysts upgrade Acme", "Unemployment hits a record low",
		},
		capability.Negative: {
			"Shares plunge", "Acme misses estimates", "Acme missed Wall Street's revenue forecasts", "Costs surge", "Unemployment climbs",
			"Revenue did not grow", "Acme cuts its dividend", "XLM is down 9% today", "Exchange hacked", "Acme files for Chapter 11",
			"Profits fell as costs rose", "Inflation hits a record high", "Bitcoin price drops", "Stocks crash", "Acme failed to beat estimates",
		},
		capability.Neutral: {"Acme will report earnings on Tuesday", "The shares closed unchanged", "The bank holds Treasury securities", "Scroll down"},
	})
}

func TestClausesReadReviews(t *testing.T) {
	check(t, Clauses, map[string][]string{
		capability.Positive: {
			"No problems so far", "I couldn't be happier", "Although it is heavy, it is wonderful", "It has never crashed",
			"You cant go wrong", "It is not only fast but sturdy", "I like it too", "It never fails to impress", "Never had any issues or problems with it",
		},
		capability.Negative: {
			"It stopped working in a week", "The strap is too short", "It doesn't read my discs", "I would not recommend it",
			"Looks great but it keeps freezing", "Not worth the money", "Far from perfect", "Not as good as the old one", "It failed to start", "I don't like it",
		},
		capability.Neutral: {"It looks like a phone", "Call if there is a problem", "It has a play button", "I have not opened it yet", "The meeting is not on Tuesday"},
	})
}

func TestOtherLanguagesAreDeclined(t *testing.T) {
	for name, with := range methods {
		for _, text := range []string{"Este libro es muy malo", "Das ist nicht gut", "Это ужасно", "这个很糟糕"} {
			if got := label(with, text); !strings.Contains(got, "English only") {
				t.Errorf("%s: %q is %s", name, text, got)
			}
		}
		if got := label(with, "Los Angeles loves Las Vegas"); got != capability.Positive {
			t.Errorf("%s: place names gave %s", name, got)
		}
	}
}

func TestAModelsScoreIsChecked(t *testing.T) {
	for reply, want := range map[string]string{" -0.8\n": capability.Negative, "0": capability.Neutral, "-7": capability.Positive, "NaN": capability.Positive, "bad": capability.Positive} {
		model := func(context.Context, string, string) (string, error) { return reply, nil }
		if got := label(Social{Complete: model}.Judge, "Great."); got != want {
			t.Errorf("after %q: %s, want %s", reply, got, want)
		}
	}
}

func TestEveryLexiconEntryCanMatch(t *testing.T) {
	for phrase, e := range lexicon() {
		if tokens := tokenize(phrase); len(tokens) != 1 || tokens[0].entry != e {
			t.Errorf("%q reads as %v", phrase, tokens)
		}
		if !slices.Contains([]kind{word, sharp, move, subject, result, forecast, pause, negator, degree, excess, doubt, contrast, concession}, e.kind) {
			t.Errorf("%q is of kind %q", phrase, e.kind)
		}
	}
}

// BenchmarkSentiment shows linear time as a steady MB/s, also in a text with no stops.
func BenchmarkSentiment(b *testing.B) {
	for shape, piece := range map[string]string{"prose": "The screen is not bad, but shares plunge as costs rise. ", "unbroken": "not very good shares fall "} {
		for _, size := range []int{128 << 10, 1 << 20, capability.MaxTextBytes} {
			in := capability.SentimentInput{Text: strings.Repeat(piece, size/len(piece))}
			for name, with := range methods {
				b.Run(fmt.Sprintf("%s/%s/%dKB", name, shape, size>>10), func(b *testing.B) {
					b.SetBytes(int64(size))
					for b.Loop() {
						if _, err := with(b.Context(), in); err != nil {
							b.Fatal(err)
						}
					}
				})
			}
		}
	}
}
