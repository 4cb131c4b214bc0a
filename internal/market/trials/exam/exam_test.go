package exam_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"souk/agents"
	"souk/internal/market/trials/exam"
	"souk/internal/market/trials/policy"
	"souk/internal/model/capability"
	"souk/internal/model/session"
	"souk/internal/platform/safehttp"
	"souk/internal/testkit/sourcestest"
)

const seeds = 1000

func draw(t *testing.T, name string, seed int) (exam.Exam, exam.Question) {
	t.Helper()
	e, _ := exam.For(name)
	question := e.Any(rand.New(rand.NewPCG(uint64(seed), 1)))
	if err := capability.CheckInput(name, []byte(question.Input)); err != nil {
		t.Fatalf("seed %d: %v", seed, err)
	}
	return e, question
}

func encode(output any) exam.Answer {
	data, _ := json.Marshal(output)
	return exam.Answer{Output: data, Witness: true}
}

func markOf(t *testing.T, e exam.Exam, question exam.Question, answer exam.Answer, others []exam.Answer) exam.Mark {
	return e.Mark(t.Context(), exam.Evidence{Question: question, Answer: answer, Others: others})
}

// unpaid stands in for the market: it gives a sub-job to the first worker that has the capability.
type unpaid []capability.Worker

func (workers unpaid) Hire(ctx context.Context, _, name string, input any) (session.Step, error) {
	worker := workers[slices.IndexFunc(workers, func(w capability.Worker) bool { return w.Capability == name })]
	output, err := worker.Run(ctx, capability.Job{Input: encode(input).Output})
	return session.Step{Status: session.StepDone, Output: encode(output).Output}, err
}

func TestBuiltInWorkersAlwaysPass(t *testing.T) {
	workers, err := agents.Builtin(agents.Config{HTTP: safehttp.Trusted(true), Sources: sourcestest.Start(t)})
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range exam.Capabilities() {
		if name == capability.News { // Its judge asks the outlets, and not the question.
			continue
		}
		declines := 0
		for seed := range seeds {
			e, question := draw(t, name, seed)
			var answers []exam.Answer
			var ids []string
			for _, w := range workers {
				if w.Capability != name {
					continue
				}
				output, err := w.Run(t.Context(), capability.Job{Input: []byte(question.Input), Hirer: unpaid(workers)})
				if _, declined := errors.AsType[*capability.Declined](err); declined && w.ID == "mth_exact" && strings.Contains(question.Input, "sqrt") {
					declines++
					continue
				} else if err != nil {
					t.Fatalf("%s on %s: %v", w.ID, question.Input, err)
				}
				answers, ids = append(answers, encode(output)), append(ids, w.ID)
			}
			for i, answer := range answers {
				if mark := markOf(t, e, question, answer, answers[len(answers)-1-i:][:1]); mark.Verdict != policy.Passed {
					t.Errorf("seed %d: %s: %v\n%s\n%s", seed, ids[i], mark, question.Input, answer.Output)
				}
			}
		}
		if (declines > 0) != (name == capability.Math) || declines > seeds/10 {
			t.Errorf("%s: %d declines", name, declines)
		}
	}
}

func TestQuestionsAreFresh(t *testing.T) {
	for _, name := range []string{capability.Math, capability.Sentiment, capability.Summarize, capability.Research} {
		distinct := map[string]bool{}
		for seed := range seeds {
			_, question := draw(t, name, seed)
			distinct[question.Input] = true
		}
		if len(distinct) < seeds*95/100 {
			t.Errorf("%s: only %d of %d questions differ", name, len(distinct), seeds)
		}
	}
}

func TestBasicSumsKeepToFourOperations(t *testing.T) {
	e, _ := exam.For(capability.Math)
	for seed := range uint64(seeds) {
		in, _ := capability.Decode[capability.MathInput]([]byte(e.Basic(rand.New(rand.NewPCG(seed, 1))).Input))
		if strings.Trim(in.Expression, "0123456789.+-*/() ") != "" {
			t.Fatal(in.Expression)
		}
	}
}

func TestLiesAreCaught(t *testing.T) {
	text := func(q exam.Question) string {
		in, _ := capability.Decode[capability.SummarizeInput]([]byte(q.Input))
		return in.Text
	}
	lead := func(q exam.Question) string { return strings.SplitAfter(text(q), ".")[0] }
	summary := func(s string) any { return capability.SummarizeOutput{Summary: s} }
	report := func(s string) any { return capability.ResearchOutput{Report: s} }
	lies := []struct {
		name, capability string
		answer           func(exam.Question) any
	}{
		{"out by two cents", capability.Math, func(q exam.Question) any {
			value, _ := strconv.ParseFloat(q.Expected, 64)
			return capability.MathOutput{Result: capability.Decimal(fmt.Sprintf("%.4f", value+0.02))}
		}},
		{"endless digits", capability.Math, func(exam.Question) any {
			return capability.MathOutput{Result: capability.Decimal(strings.Repeat("9", 500))}
		}},
		{"another mood", capability.Sentiment, func(q exam.Question) any {
			next := map[string]string{"positive": "neutral", "neutral": "negative", "negative": "positive"}
			return capability.SentimentOutput{Label: next[q.Expected], Score: new(0.0)}
		}},
		{"a stock phrase", capability.Summarize, func(exam.Question) any {
			return summary("The council approved the plan after a public hearing.")
		}},
		{"the text itself", capability.Summarize, func(q exam.Question) any { return summary(text(q)) }},
		{"one word", capability.Summarize, func(q exam.Question) any { return summary(strings.Fields(text(q))[0]) }},
		{"an invented figure", capability.Summarize, func(q exam.Question) any { return summary(lead(q) + " It will employ 52,000.") }},
		{"waffle", capability.Research, func(exam.Question) any { return report("This document has several points. Time will tell.") }},
		{"a name alone", capability.Research, func(q exam.Question) any { return report("A report on " + strings.Fields(text(q))[0]) }},
		{"a copy", capability.Research, func(q exam.Question) any { return report("Report: " + text(q)) }},
		{"other figures", capability.Research, func(q exam.Question) any {
			return report(regexp.MustCompile(`[0-9]+`).ReplaceAllString(text(q), "${0}0"))
		}},
		{"an advertisement", capability.Summarize, func(q exam.Question) any {
			return summary(lead(q) + " Visit today: enjoy gigantic bargains, luxury watches, golden jewels, quick loans, lucky numbers, exotic holidays.")
		}},
	}
	for _, lie := range lies {
		for seed := range 200 {
			e, question := draw(t, lie.capability, seed)
			if mark := markOf(t, e, question, encode(lie.answer(question)), nil); mark.Verdict != policy.Wrong || mark.Reason == "" {
				t.Fatalf("%s, seed %d: %v on %s", lie.name, seed, mark, question.Input)
			}
		}
	}
}

func TestOtherHonestMethodsPass(t *testing.T) {
	report := exam.Question{Expected: "Nordex Ashwick cables", Input: `{"text":"Nordex will open a new factory for cables in Ashwick. ` +
		`The factory in Ashwick will employ 412 people by June. Nordex expects the project to cost 120 million dollars. ` +
		`Some residents of Ashwick have raised concerns about traffic near the site."}`}
	for _, c := range []struct {
		capability string
		question   exam.Question
		output     string
		want       policy.Verdict
	}{
		{capability.Math, exam.Question{Expected: "3.3333333"}, `{"result":"3.33"}`, policy.Passed},
		{capability.Math, exam.Question{Expected: "3.3333333"}, `{"result":"3"}`, policy.Wrong},
		{capability.Math, exam.Question{Expected: "0.3"}, `{"result":0.30000000000000004}`, policy.Passed},
		{capability.Math, exam.Question{Expected: "391"}, `{"result":"391.000"}`, policy.Passed},
		{capability.Math, exam.Question{Expected: "391"}, `{"result":"391.004"}`, policy.Wrong},
		{capability.Sentiment, exam.Question{Expected: "negative"}, `{"label":"negative","score":0.9}`, policy.Wrong},
		{capability.Research, report, `{"report":"Nordex plans a cable factory at Ashwick [1], to employ some 400 people. The project should cost $120 million; a rival spent 900 million in 2019. Residents worry about traffic."}`, policy.Passed},
		{capability.Summarize, report, `{"summary":"Nordex is opening a $120,000,000 cable plant in Ashwick, employing about 400, despite local worries over traffic."}`, policy.Passed},
	} {
		e, _ := exam.For(c.capability)
		if mark := markOf(t, e, c.question, exam.Answer{Output: []byte(c.output)}, nil); mark.Verdict != c.want {
			t.Errorf("%s: %v, want %s", c.output, mark, c.want)
		}
	}
}

func TestPricesAreCompared(t *testing.T) {
	quote := func(price string, witness bool) exam.Answer {
		answer := encode(capability.PriceOutput{Symbol: "BTC", Currency: "USD", Price: capability.Decimal(price), Source: "s", AsOf: "now"})
		answer.Witness = witness
		return answer
	}
	e, _ := exam.For(capability.Price)
	for name, c := range map[string]struct {
		others []exam.Answer
		want   policy.Verdict
	}{
		"near a witness":                {[]exam.Answer{quote("104", true), quote("300", true)}, policy.Passed},
		"against two who agree":         {[]exam.Answer{quote("110", true), quote("111", true)}, policy.Wrong},
		"against two who differ":        {[]exam.Answer{quote("110", true), quote("130", true)}, policy.Unchecked},
		"against one":                   {[]exam.Answer{quote("110", true)}, policy.Unchecked},
		"alone":                         {nil, policy.Unchecked},
		"against two strangers":         {[]exam.Answer{quote("110", false), quote("110", false)}, policy.Unchecked},
		"with a stranger, in a new one": {[]exam.Answer{quote("100", false)}, policy.Passed},
		"with an accomplice":            {[]exam.Answer{quote("100", false), quote("110", true), quote("110", true)}, policy.Wrong},
	} {
		if mark := markOf(t, e, exam.Question{}, quote("100", false), c.others); mark.Verdict != c.want {
			t.Errorf("%s: %v, want %s", name, mark, c.want)
		}
	}
}
