package exam

import (
	"fmt"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"souk/internal/model/capability"
)

const (
	// stemLetters lets "opened" and "opening" count as one word.
	stemLetters = 4
	// A summary in a model's own words still takes a good part of them from its source.
	leastSharedPercent = 40
	leastSharedWords   = 3
	longestPercent     = 90
	// Figures below this may be counts or rates that a summary worked out. Larger ones may only be rounded.
	smallestFigure = 101
	figureMargin   = 0.1
	// maxFigures bounds the work of comparing them.
	maxFigures = 2000
)

var (
	wordPattern   = regexp.MustCompile(`\pL{4,}`)
	figurePattern = regexp.MustCompile(`[0-9]+(,[0-9]{3})*`)
)

func article(random *rand.Rand) Question {
	text, subjects := articleText(random)
	return ask(capability.SummarizeInput{Text: text, Sentences: oneOf(random, 0, 0, 1, 2, 3)}, subjects)
}

// articleText is a short news report. Every sentence names its firm, town or product, which are its subjects.
func articleText(random *rand.Rand) (text, subjects string) {
	firm := oneOf(random, "Nor", "Vel", "Ost", "Cal", "Bren", "Tal", "Mar", "Quin") + oneOf(random, "dex", "tara", "via", "lon", "mera", "tis")
	town := oneOf(random, "Ash", "Fern", "Wyn", "Oak", "Hal", "Elm", "Stan") + oneOf(random, "bridge", "mouth", "wick", "field", "haven")
	product := oneOf(random, "batteries", "bicycles", "turbines", "sensors", "textiles", "ceramics", "furniture", "medicines", "cables")
	site := oneOf(random, "factory", "warehouse", "laboratory", "workshop")
	lead := fmt.Sprintf("%s %s a new %s for %s in %s.", firm, oneOf(random, "will open", "is building", "has announced"), site, product, town)
	body := shuffled(random,
		fmt.Sprintf("The %s in %s will employ %d people by %s.", site, town, between(random, 120, 950), oneOf(random, months...)),
		fmt.Sprintf("%s expects the project to cost %d million dollars.", firm, between(random, 12, 480)),
		fmt.Sprintf("Demand for %s rose by %d percent last year, according to trade figures.", product, between(random, 3, 40)),
		fmt.Sprintf("The council in %s approved the plan on %s after a public hearing.", town, oneOf(random, weekdays...)),
		fmt.Sprintf("Some residents of %s have raised concerns about traffic near the site.", town),
		fmt.Sprintf("%s already sells its %s in %d countries.", firm, product, between(random, 4, 60)),
		fmt.Sprintf("A college in %s plans to train %d apprentices for the work.", town, between(random, 20, 200)),
		fmt.Sprintf("Rivals of %s have moved their own production abroad in recent years.", firm),
		fmt.Sprintf("The first %s should reach customers within %d months.", product, between(random, 6, 30)),
	)[:between(random, 6, 9)]
	return lead + oneOf(random, " ", "\n\n") + strings.Join(body, " "), firm + " " + town + " " + product
}

func checkSummary(question Question, out capability.SummarizeOutput) string {
	in, _ := capability.Decode[capability.SummarizeInput]([]byte(question.Input))
	if 100*len(strings.TrimSpace(out.Summary)) > longestPercent*len(in.Text) {
		return "its summary is hardly shorter than the text"
	}
	if sharedStems(stems(question.Expected), stems(out.Summary)) == 0 {
		return "its summary does not name what the text is about"
	}
	return unfaithful(in.Text, out.Summary)
}

// unfaithful says how a summary departs from its text, or "".
func unfaithful(text, summary string) string {
	used := stems(summary)
	if shared := sharedStems(stems(text), used); shared < leastSharedWords || 100*shared < leastSharedPercent*len(used) {
		return fmt.Sprintf("only %d of its summary's %d main words are in the text", shared, len(used))
	}
	given := figures(text)
	given, claimed := given[:min(len(given), maxFigures)], figures(summary)
	if len(claimed) > maxFigures {
		return "its summary has too many figures to check"
	}
	for _, figure := range claimed {
		near := func(other float64) bool { return math.Abs(figure-other) <= figureMargin*other }
		if figure >= smallestFigure && !slices.ContainsFunc(given, near) && !slices.ContainsFunc(given, func(millions float64) bool { return near(millions * 1e6) }) {
			return fmt.Sprintf("its summary has the figure %.12g, which the text does not", figure)
		}
	}
	return ""
}

func sharedStems(source, used []string) (shared int) {
	for _, stem := range used {
		if _, found := slices.BinarySearch(source, stem); found {
			shared++
		}
	}
	return shared
}

// stems lists the distinct beginnings of a text's longer words, sorted.
func stems(text string) []string {
	words := wordPattern.FindAllString(strings.ToLower(text), -1)
	for i, word := range words {
		words[i] = string([]rune(word)[:stemLetters])
	}
	slices.Sort(words)
	return slices.Compact(words)
}

func figures(text string) []float64 {
	var found []float64
	for _, digits := range figurePattern.FindAllString(text, -1) {
		figure, _ := strconv.ParseFloat(strings.ReplaceAll(digits, ",", ""), 64) // One too large reads as infinite.
		found = append(found, figure)
	}
	return found
}
