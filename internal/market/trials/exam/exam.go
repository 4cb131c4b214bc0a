// Package exam makes jobs whose answers can be checked, and checks them. Each is drawn afresh, in the form that the
// planner gives a user's job. A checker allows for any honest method, since a wrong verdict costs a worker its place.
package exam

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"time"

	"souk/internal/market/trials/policy"
	"souk/internal/model/capability"
)

// Question is a job's input, and what its checker must know.
type Question struct {
	Input    string
	Expected string
}

// Answer is an output that fits its capability's schema.
type Answer struct {
	Output []byte
	// Witness says that its worker is trusted to show another's answer to be wrong.
	Witness bool
}

// Evidence is an answer, and what a judge has to go on.
type Evidence struct {
	Question
	Answer
	// Others are other workers' answers to the same question.
	Others []Answer
	// Age is how long ago the answer was given.
	Age time.Duration
	// Web follows the answer's links. A stranger chose them, so it must guard addresses.
	Web *http.Client
}

// Mark is the verdict on an answer: Passed, Wrong, Unconfirmed or Unchecked.
type Mark struct {
	Verdict policy.Verdict
	Reason  string
}

// Judge marks an answer.
type Judge func(context.Context, Evidence) Mark

// Exam is one capability's trials.
type Exam struct {
	// Basic draws a question that any worker of the capability should take. Any also draws those that one may decline.
	Basic, Any func(*rand.Rand) Question
	// Mark judges a trial. An exam that is Compared needs other workers' answers to the same question.
	Mark     Judge
	Compared bool
	// Exact says that a question's Expected is its one right answer.
	Exact bool
	// Sourced says that a worker must ask outside sources.
	Sourced bool
	// Review, if set, judges the answer to a user's job, whose Question has only an Input. With SecondOpinion, it needs
	// the answers of the node's own workers.
	Review        Judge
	SecondOpinion bool
}

var exams = map[string]Exam{
	capability.Math:      {Basic: basicSum, Any: anySum, Mark: known(checkSum), Exact: true, Review: reviewSum, SecondOpinion: true},
	capability.Sentiment: {Basic: moodText, Any: moodText, Mark: known(checkMood), Exact: true, Review: reviewMood, SecondOpinion: true},
	capability.Summarize: {Basic: article, Any: article, Mark: known(checkSummary), Review: reviewSummary},
	capability.Price:     {Basic: pair, Any: pair, Mark: comparePrice, Compared: true, Sourced: true, Review: reviewPrice, SecondOpinion: true},
	capability.News:      {Basic: topStories, Any: anyNews, Mark: markNews, Sourced: true, Review: reviewNews},
	capability.Research:  {Basic: reportOnText, Any: reportOnText, Mark: known(checkReport)},
}

// For finds a capability's exam. One whose answers cannot be checked has none.
func For(name string) (Exam, bool) {
	found, ok := exams[name]
	return found, ok
}

// Capabilities lists those that have an exam, sorted.
func Capabilities() []string {
	return slices.Sorted(maps.Keys(exams))
}

// known marks by a check that says what is wrong with an output, or "".
func known[Out capability.Checked](check func(Question, Out) string) Judge {
	return func(_ context.Context, in Evidence) Mark {
		out, err := capability.Decode[Out](in.Output)
		if err != nil {
			return Mark{policy.Wrong, err.Error()}
		}
		if fault := check(in.Question, out); fault != "" {
			return Mark{policy.Wrong, fault}
		}
		return Mark{Verdict: policy.Passed}
	}
}

func ask(input capability.Checked, expected string) Question {
	encoded, err := json.Marshal(input)
	if err != nil {
		panic(fmt.Sprintf("exam: encode %T: %v", input, err))
	}
	return Question{Input: string(encoded), Expected: expected}
}

func oneOf[T any](random *rand.Rand, choices ...T) T {
	return choices[random.IntN(len(choices))]
}

// between includes both ends.
func between(random *rand.Rand, low, high int) int {
	return low + random.IntN(high-low+1)
}
