// Package answer writes what a person reads when a query has ended.
package answer

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"souk/internal/capability"
	"souk/internal/llm"
	"souk/internal/plaintext"
	"souk/internal/session"
)

const offlineAdvice = "Live prices, news and pages need a network. Without one, souk can still do arithmetic, " +
	"judge the sentiment of a text, and summarize or research a file given with --file."

// Compose writes the answer to a finished session. A model, which may be nil, words the results; what failed and what
// was assumed are always told in our own words.
func Compose(ctx context.Context, model *llm.Model, s session.Session) string {
	var results, failures []string
	for _, step := range s.Steps {
		if step.Status == session.StepDone {
			results = append(results, result(step, s.Steps))
		} else {
			failures = append(failures, failure(step))
		}
	}
	notes := slices.Clone(s.Notes)
	if slices.ContainsFunc(s.Steps, lackedNetwork) {
		failures = append(failures, offlineAdvice)
	}
	body := join(results)
	if model != nil && len(results) > 0 {
		written, err := write(ctx, model, s, body)
		if err != nil {
			notes = append(notes, fmt.Sprintf("The model %s did not write this answer: %v.", model.Name(), err))
		} else {
			body = written
		}
	}
	for i, note := range notes {
		notes[i] = "Note: " + line(note)
	}
	sections := []string{body, strings.Join(failures, "\n"), strings.Join(notes, "\n")}
	if len(s.Steps) == 0 {
		sections[0] = "Nothing was done."
	}
	return plaintext.Clean(strings.Join(slices.DeleteFunc(sections, func(s string) bool { return s == "" }), "\n\n"))
}

// join sets one-line results under each other, and longer ones apart.
func join(results []string) string {
	if slices.ContainsFunc(results, func(r string) bool { return strings.Contains(r, "\n") }) {
		return strings.Join(results, "\n\n")
	}
	return strings.Join(results, "\n")
}

func failure(step session.Step) string {
	reason := strings.TrimRight(line(step.Error), ".")
	if reason == "" {
		reason = "it did not finish"
	}
	if step.Status == session.StepSkipped {
		return fmt.Sprintf("Did not try to %s: %s.", task(step), reason)
	}
	return fmt.Sprintf("Could not %s: %s.", task(step), reason)
}

// task says what a step was for.
func task(step session.Step) string {
	in := inputOf(step)
	switch {
	case step.Capability == capability.Math && !strings.Contains(in.Expression, "{{"):
		return "work out " + plaintext.Line(in.Expression, maxQuotedRunes)
	case step.Capability == capability.Math:
		return "do the arithmetic"
	case step.Capability == capability.Price:
		return "get the price of " + line(in.Symbol)
	case step.Capability == capability.News:
		return "get the " + newsTitle(in)
	case step.Capability == capability.Summarize:
		return "summarize the text"
	case step.Capability == capability.Sentiment:
		return "judge the sentiment"
	case step.Capability == capability.Research:
		return "research " + line(in.Topic)
	}
	return "do the " + line(step.Capability) + " job"
}

func lackedNetwork(step session.Step) bool {
	reason := strings.ToLower(step.Error)
	live := slices.Contains([]string{capability.Price, capability.News, capability.Research}, step.Capability)
	return step.Status == session.StepFailed && (strings.Contains(reason, "offline") || live && strings.Contains(reason, "unreachable"))
}

// line keeps a stranger's words to one line, so that they cannot pass for another part of the answer.
func line(text string) string {
	return plaintext.Line(text, maxLineRunes)
}
