package exam

import (
	"fmt"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"

	"souk/internal/model/capability"
	"souk/internal/platform/prose"
)

const (
	// fewestFacts is how many of the text's sentences a report must draw on, each by half of its terms.
	fewestFacts = 2
	factShare   = 0.5
	// A report that has the whole text must be at least this much longer.
	leastAddedPercent = 20
)

// plantedFigure matches the figures of an article, each with what it counts.
var plantedFigure = regexp.MustCompile(`([0-9][0-9,.]*) (people|million|percent|countries|apprentices|months)\b`)

// reportOnText asks about an invented firm, so that the facts can come only from the text.
func reportOnText(random *rand.Rand) Question {
	text, subjects := articleText(random)
	return ask(capability.ResearchInput{Topic: oneOf(random, "this document", "this text", "the attached article"), Text: text}, subjects)
}

func checkReport(question Question, out capability.ResearchOutput) string {
	in, _ := capability.Decode[capability.ResearchInput]([]byte(question.Input))
	sentences, terms := prose.Sentences(in.Text), prose.Terms(out.Report)
	var used, copied int
	for _, sentence := range sentences {
		if shareIn(prose.Terms(sentence.Text), terms) >= factShare {
			used++
		}
		if strings.Contains(out.Report, sentence.Text) {
			copied++
		}
	}
	firmAndTown := strings.Fields(question.Expected)[:2]
	switch {
	case !slices.ContainsFunc(firmAndTown, func(name string) bool { return strings.Contains(strings.ToLower(out.Report), strings.ToLower(name)) }):
		return "its report names neither the firm nor the town that the text is about"
	case used < fewestFacts:
		return fmt.Sprintf("its report has %d of the text's %d facts", used, len(sentences))
	case copied == len(sentences) && 100*len(out.Report) < (100+leastAddedPercent)*len(in.Text):
		return "its report is the text itself"
	}
	return changedFigure(in.Text, out.Report)
}

// changedFigure lets a report add figures from elsewhere, as long as it has the text's own for the same thing too.
func changedFigure(text, report string) string {
	reported := plantedFigure.FindAllStringSubmatch(report, -1)
	for _, planted := range plantedFigure.FindAllStringSubmatch(text, -1) {
		want := figures(planted[1])[0]
		same := slices.DeleteFunc(slices.Clone(reported), func(match []string) bool { return match[2] != planted[2] })
		near := func(match []string) bool { return math.Abs(figures(match[1])[0]-want) <= figureMargin*want }
		if len(same) > 0 && !slices.ContainsFunc(same, near) {
			return fmt.Sprintf("its report has %.40s, and the text %s", same[0][0], planted[0])
		}
	}
	return ""
}
