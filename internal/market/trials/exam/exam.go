// Package exam makes jobs whose answers can be checked, and checks them. Each is drawn afresh, in the form that the
// planner gives a user's job. A checker allows for any honest method, since a wrong verdict costs a worker its place.
package exam

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"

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

// Mark is the verdict on an answer: Passed, Wrong or Unchecked.
type Mark struct {
	Verdict policy.Verdict
	Reason  string
}

// Exam is one capability's trials.
type Exam struct {
	// Basic draws a question that any worker of the capability should take. Any also draws those that one may decline.
	Basic, Any func(*rand.Rand) Question
	// Mark judges one answer. An exam that is Compared needs other workers' answers to the same question.
	Mark func(question Question, answer Answer, others []Answer) Mark
	// Compared says that the right answer lies with outside sources, which a worker must ask.
	Compared bool
}

var exams = map[string]Exam{
	capability.Math:      {Basic: basicSum, Any: anySum, Mark: known(checkSum)},
	capability.Sentiment: {Basic: moodText, Any: moodText, Mark: known(checkMood)},
	capability.Summarize: {Basic: article, Any: article, Mark: known(checkSummary)},
	capability.Price:     {Basic: pair, Any: pair, Mark: comparePrice, Compared: true},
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
func known[Out capability.Checked](check func(Question, Out) string) func(Question, Answer, []Answer) Mark {
	return func(question Question, answer Answer, _ []Answer) Mark {
		out, err := capability.Decode[Out](answer.Output)
		if err != nil {
			return Mark{policy.Wrong, err.Error()}
		}
		if fault := check(question, out); fault != "" {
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

func oneOf[T any](dice *rand.Rand, choices ...T) T {
	return choices[dice.IntN(len(choices))]
}

// between includes both ends.
func between(dice *rand.Rand, low, high int) int {
	return low + dice.IntN(high-low+1)
}
