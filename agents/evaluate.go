package agents

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"math/big"
	"os"
	"path/filepath"
	"slices"

	"souk/agents/internal/calc"
	"souk/agents/internal/news"
	"souk/agents/internal/sentiment"
	"souk/internal/model/capability"
)

// Score is one line of the evaluation table.
type Score struct {
	Measure string `json:"measure"`
	// Count is how many cases were tried, and Figure the share that came out right, from 0 to 1.
	Count  int     `json:"count"`
	Figure float64 `json:"figure"`
}

// Evaluate measures the workers, with no model, on a folder that holds arithmetic.jsonl, sentiment.jsonl and feeds/.
// A job that a worker declines counts as wrong.
func Evaluate(ctx context.Context, dataDir string) ([]Score, error) {
	var table []Score
	for _, measure := range []func(context.Context, string) ([]Score, error){measureMath, measureSentiment, measureFeeds} {
		scores, err := measure(ctx, dataDir)
		if err != nil {
			return nil, fmt.Errorf("evaluate the workers: %w", err)
		}
		table = append(table, scores...)
	}
	return table, ctx.Err()
}

func score[Case any](measure string, cases []Case, right func(Case) bool) Score {
	count := 0
	for _, c := range cases {
		if right(c) {
			count++
		}
	}
	return Score{Measure: measure, Count: len(cases), Figure: float64(count) / float64(max(len(cases), 1))}
}

func measureMath(ctx context.Context, dir string) ([]Score, error) {
	type sum struct{ Expression, Result string }
	sums, err := readJSON[sum](filepath.Join(dir, "arithmetic.jsonl"))
	if err != nil {
		return nil, err
	}
	exact := func(solve func(context.Context, capability.MathInput) (capability.MathOutput, error)) func(sum) bool {
		return func(s sum) bool {
			out, err := solve(ctx, capability.MathInput{Expression: s.Expression})
			got, gotOK := new(big.Rat).SetString(string(out.Result))
			want, wantOK := new(big.Rat).SetString(s.Result)
			return err == nil && !out.Rounded && gotOK && wantOK && got.Cmp(want) == 0
		}
	}
	return []Score{score("math: mth_exact, exact", sums, exact(calc.Exact)), score("math: mth_sci, exact", sums, exact(calc.Scientific))}, nil
}

// review is a text and its raters' mean, from −4 to 4.
type review struct {
	Text   string
	Rating float64
}

func (r review) label() string {
	switch {
	case r.Rating >= 0.5:
		return capability.Positive
	case r.Rating <= -0.5:
		return capability.Negative
	}
	return capability.Neutral
}

// isHeldOut splits the reviews by hash. Rules are developed on one half, and only measured on the other.
func (r review) isHeldOut() bool {
	return sha256.Sum256([]byte(r.Text))[0]%2 == 1
}

func measureSentiment(ctx context.Context, dir string) ([]Score, error) {
	all, err := readJSON[review](filepath.Join(dir, "sentiment.jsonl"))
	if err != nil {
		return nil, err
	}
	var development, heldOut []review
	for _, r := range all {
		if r.isHeldOut() {
			heldOut = append(heldOut, r)
		} else {
			development = append(development, r)
		}
	}
	var scores []Score
	for _, method := range []struct {
		name  string
		judge func(context.Context, capability.SentimentInput) (capability.SentimentOutput, error)
	}{{"snt_clause", sentiment.Clauses}, {"snt_social", sentiment.Social{}.Judge}, {"plain VADER", sentiment.PlainVADER}} {
		right := func(r review) bool {
			out, err := method.judge(ctx, capability.SentimentInput{Text: r.Text})
			return err == nil && out.Label == r.label()
		}
		name := "sentiment: " + method.name
		scores = append(scores, score(name+", all", all, right),
			score(name+", development half", development, right), score(name+", held-out half", heldOut, right))
	}
	return scores, nil
}

func measureFeeds(_ context.Context, dir string) ([]Score, error) {
	expected, err := readJSON[map[string][]string](filepath.Join(dir, "feeds", "expected.json"))
	if err != nil {
		return nil, err
	}
	var results []bool
	for name, want := range expected[0] {
		data, err := os.ReadFile(filepath.Join(dir, "feeds", name))
		if err != nil {
			return nil, err
		}
		titles, err := news.FeedTitles(data)
		results = append(results, err == nil && slices.Equal(titles, want))
	}
	return []Score{score("news: feeds with every title right", results, func(right bool) bool { return right })}, nil
}

// readJSON reads the JSON values in a file, of which there must be at least one.
func readJSON[T any](path string) ([]T, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var values []T
	for decoder := json.NewDecoder(file); len(values) == 0 || decoder.More(); {
		var value T
		if err := decoder.Decode(&value); err != nil {
			return nil, fmt.Errorf("%s: value %d: %w", path, len(values)+1, err)
		}
		values = append(values, value)
	}
	return values, nil
}
