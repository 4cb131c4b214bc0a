package evaluation

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"souk/internal/model/capability"
	"souk/manager/internal/plan"
)

// The built-in sets are model-written and model-labelled.
//
//go:embed requests-*.jsonl
var builtIn embed.FS

const setPattern = "requests-*.jsonl"

// AnswerScores is the result of Answers. It prints as a table.
type AnswerScores []AnswerScore

// AnswerScore is how the rule planner did on one set of requests.
type AnswerScore struct {
	Set string `json:"set"`
	// Answerable counts the requests that have an answer, and Right those that got it.
	Answerable int `json:"answerable"`
	Right      int `json:"right"`
	// Paid counts all requests that got a step, and Wrong those of them that were not answered rightly.
	Paid   int    `json:"paid"`
	Wrong  int    `json:"wrong"`
	Misses []Miss `json:"misses"`
}

// Miss is a request that was answered wrongly, or declined though it has an answer.
type Miss struct {
	Request string `json:"request"`
	Paid    bool   `json:"paid"`
	Got     string `json:"got"`
}

// request is a line of a set: a request with its figures, or its searches for news, or one that must be declined.
type request struct {
	// After is the request that this one follows up.
	After, Request string
	Figures        []string
	// Or has other figures that would answer it as well.
	Or      []string
	Unit    string
	News    []capability.NewsInput
	Decline bool
}

func (r request) missing() string {
	switch {
	case r.Request == "":
		return `"request"`
	case len(r.Figures)+len(r.News) == 0 && !r.Decline:
		return `"figures", "news" or "decline"`
	}
	return ""
}

type sum struct{ Expression, Result string }

func (s sum) missing() string {
	if s.Expression == "" || s.Result == "" {
		return `"expression" and "result"`
	}
	return ""
}

// Answers plans requests, runs the plans with the math workers and assumed prices, and checks what comes out. It takes
// the built-in sets and, if dataDir is given, any requests-*.jsonl and arithmetic.jsonl there.
func Answers(ctx context.Context, dataDir string, workers []capability.Worker) (AnswerScores, error) {
	market, folders := assumedMarket{workers: workers}, []fs.FS{builtIn}
	if dataDir != "" {
		folders = append(folders, os.DirFS(dataDir))
	}
	var scores AnswerScores
	for _, folder := range folders {
		names, _ := fs.Glob(folder, setPattern) // The pattern is well formed.
		for _, name := range names {
			requests, err := readRows[request](folder, name)
			if err != nil {
				return nil, err
			}
			scores = append(scores, market.score(ctx, name, requests))
		}
		sums, err := readRows[sum](folder, "arithmetic.jsonl")
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return nil, err
		}
		var requests []request
		for _, s := range sums {
			requests = append(requests, request{Request: "what is " + s.Expression, Figures: []string{s.Result}})
		}
		scores = append(scores, market.score(ctx, "arithmetic.jsonl", requests))
	}
	return scores, ctx.Err()
}

func (m assumedMarket) score(ctx context.Context, name string, requests []request) AnswerScore {
	score := AnswerScore{Set: strings.TrimSuffix(name, ".jsonl"), Misses: []Miss{}}
	for _, r := range requests {
		var earlier *plan.Earlier
		if r.After != "" {
			earlier = new(m.ask(ctx, r.After, nil).Earlier)
		}
		got := m.ask(ctx, r.Request, earlier)
		isPaid := len(got.Plan.Steps) > 0
		isRight := isPaid && r.isAnsweredBy(got)
		score.Answerable += count(!r.Decline)
		score.Right += count(isRight)
		score.Paid += count(isPaid)
		score.Wrong += count(isPaid && !isRight)
		if !isRight && (isPaid || !r.Decline) {
			score.Misses = append(score.Misses, Miss{Request: r.Request, Paid: isPaid, Got: got.answer})
		}
	}
	return score
}

func count(holds bool) int {
	if holds {
		return 1
	}
	return 0
}

// String implements fmt.Stringer.
func (scores AnswerScores) String() string {
	lines := []string{"requests\tanswered rightly\twrong among the paid"}
	for _, s := range scores {
		lines = append(lines, fmt.Sprintf("%s\t%s\t%s", s.Set, share(s.Right, s.Answerable), share(s.Wrong, s.Paid)))
	}
	return aligned(lines)
}
