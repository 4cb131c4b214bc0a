// Package answer writes what a person reads when a query has ended.
package answer

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"souk/internal/model/session"
	"souk/internal/platform/llm"
	"souk/internal/platform/plaintext"
	"souk/manager/internal/plan"
)

// Compose writes the answer to a finished session. A model, which may be nil, words the results; the figures that were
// asked for, what failed and what was assumed are always told in our own words.
func Compose(ctx context.Context, model *llm.Model, s session.Session, figures ...plan.Figure) string {
	var lead string
	lead, s.Steps = headlines(s.Steps, figures)
	var results []string
	for _, step := range s.Steps {
		if step.Status == session.StepDone {
			results = append(results, result(step, s.Steps))
		}
	}
	var ofModel []string
	body := join(results)
	if model != nil && len(results) > 0 {
		written, err := write(ctx, model, s, body)
		if err != nil {
			ofModel = append(ofModel, fmt.Sprintf("The model %s did not write this answer: %v.", model.Name(), err))
		} else {
			body = written
		}
	}

	sections := []string{lead, body, strings.Join(failures(s.Steps), "\n"), notesOf(s, ofModel...)}
	if len(s.Steps) == 0 {
		sections[1] = "Nothing was done."
	}
	return paragraphs(sections)
}

func paragraphs(sections []string) string {
	return plaintext.Clean(strings.Join(slices.DeleteFunc(sections, func(s string) bool { return s == "" }), "\n\n"))
}

// join sets one-line results under each other, and longer ones apart.
func join(results []string) string {
	if slices.ContainsFunc(results, func(r string) bool { return strings.Contains(r, "\n") }) {
		return strings.Join(results, "\n\n")
	}
	return strings.Join(results, "\n")
}

// line keeps a stranger's words to one line, so that they cannot pass for another part of the answer.
func line(text string) string {
	return plaintext.Line(text, maxLineRunes)
}
