// Package gate stands between either planner and any payment. A plan passes only if it uses each number, date,
// negation, condition, comparison, name and instruction of the request, and all that it leaves out is a request of its own.
package gate

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"souk/manager/internal/plan"
	"souk/manager/internal/planner/lex"
)

// Part is a stretch of a request, and what a planner made of it.
type Part struct {
	Words lex.Tokens
	// Steps are those that serve the part. With none, it is left out.
	Steps []plan.Step
	// Parsed says that the grammar of quantities consumed every word, which is proof that the steps use them.
	Parsed bool
}

// Objection is a reason to buy nothing. It reads as a sentence.
type Objection struct {
	// Part indexes the part that is objected to.
	Part int
	// Start and End bound the words of that part which no step uses. They are equal if the part was left out.
	Start, End int
	reason     string
}

func (o Objection) Error() string {
	return o.reason
}

// Check lists what is wrong with buying the parts' steps as an answer to the whole request.
func Check(parts []Part, now time.Time) []Objection {
	var objections []Objection
	for i, part := range parts {
		switch {
		case part.Parsed:
		case len(part.Steps) > 0:
			used := evidenceOf(part.Steps)
			for _, t := range termsOf(part.Words, now) {
				if !used.take(t) {
					reason := fmt.Sprintf("souk has no way to use the %s %s.", t.kind, t.words().Quoted())
					objections = append(objections, Objection{Part: i, Start: t.start, End: t.end, reason: reason})
				}
			}
		case !isSmallTalk(part.Words, now) && !standsAlone(part.Words, slices.Delete(slices.Clone(parts), i, i+1)):
			reason := fmt.Sprintf("souk did not understand %s, which may change what the rest means.", part.Words.Quoted())
			objections = append(objections, Objection{Part: i, reason: reason})
		}
	}
	return objections
}

// LeftOut is the note that names the parts which no step serves. It is empty if they asked for nothing.
func LeftOut(parts []Part, now time.Time) string {
	var quotes []string
	for _, part := range parts {
		if len(part.Steps) == 0 && !isSmallTalk(part.Words, now) {
			quotes = append(quotes, part.Words.Quoted())
		}
	}
	if len(quotes) == 0 {
		return ""
	}
	return "Left out, since no role fits: " + strings.Join(quotes, ", ") + "."
}
