package answer

import (
	"errors"
	"fmt"
	"strings"

	"souk/internal/model/capability"
	"souk/internal/model/session"
	"souk/internal/platform/plaintext"
	"souk/internal/platform/prose"
)

const maxPassageRunes = 4000

// quotations gives each passage with its place, under its question if the answer has other parts.
func quotations(question string, passages []capability.Passage, isOneOfSeveral bool) string {
	var lines []string
	if isOneOfSeveral && question != "" {
		lines = append(lines, line(question))
	}
	for _, passage := range passages {
		lines = append(lines, fmt.Sprintf("“%s” (%s)", plaintext.Line(passage.Text, maxPassageRunes), line(passage.Place)))
	}
	return strings.Join(lines, "\n")
}

// checkLength holds a model's wording of a lone summary to the length that was asked for.
func checkLength(written string, steps []session.Step) error {
	if len(steps) != 1 || steps[0].Capability != capability.Summarize {
		return nil
	}
	in, _ := capability.Decode[capability.SummarizeInput](steps[0].Input) // Its worker has read it.
	if in.Words > 0 && prose.CountWords(written) > in.Words || in.Sentences > 0 && len(prose.Sentences(written)) > in.Sentences {
		return errors.New("it wrote more than was asked for")
	}
	return nil
}
