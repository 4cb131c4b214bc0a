package tabular

import (
	"fmt"
	"strings"

	"souk/manager/internal/plan"
)

// doubt is why a request about rows cannot be bought as it stands.
type doubt struct {
	question string
	// answers are phrases, any of which would settle it if it were added to the request.
	answers []string
	// isSure says that the request is about rows, even if the table is only a list and might be prose.
	isSure bool
	// isPartial says that some words were not understood, so the request may be about something else.
	isPartial bool
}

func doubtf(format string, args ...any) *doubt {
	return &doubt{question: fmt.Sprintf(format, args...)}
}

func sureDoubtf(format string, args ...any) *doubt {
	return &doubt{question: fmt.Sprintf(format, args...), isSure: true}
}

// suggestions adds each answer to the request, and keeps those that then have a plan.
func (s source) suggestions(request plan.Request, instruction, given string, d *doubt, questions int) (ready []plan.Suggestion) {
	for _, answer := range d.answers {
		longer := strings.TrimRight(instruction, " .?!:") + ", " + answer
		text := strings.TrimPrefix(given+", "+answer, ", ")
		if planned, next := s.read(request, longer); len(planned.Steps) > 0 {
			ready = append(ready, plan.Suggestion{Text: strings.ToUpper(text[:1]) + text[1:], Query: s.query(longer)})
		} else if next != nil && questions > 1 {
			ready = append(ready, s.suggestions(request, longer, text, next, questions-1)...)
		}
		if len(ready) >= maxSuggestions {
			return ready[:maxSuggestions]
		}
	}
	return ready
}
