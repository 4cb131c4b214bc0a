package sentiment

import (
	_ "embed"
	"fmt"
	"strconv"
	"strings"
	"sync"

	"github.com/jonreiter/govader"
)

// kind is what an entry does in a clause; lexicon.txt shows each.
type kind string

const (
	word       kind = "word"
	sharp      kind = "sharp"
	move       kind = "move"
	subject    kind = "subject"
	result     kind = "result"
	forecast   kind = "forecast"
	pause      kind = "pause"
	negator    kind = "negator"
	degree     kind = "degree"
	excess     kind = "excess"
	doubt      kind = "doubt"
	contrast   kind = "contrast"
	concession kind = "concession"
)

type entry struct {
	kind  kind
	value float64
}

// longestPhrase is the most words in an entry.
const longestPhrase = 5

//go:embed lexicon.txt
var lexiconText string

var (
	vader   = sync.OnceValue(govader.NewSentimentIntensityAnalyzer)
	lexicon = sync.OnceValue(func() map[string]entry { return parseLexicon(lexiconText) })
)

func parseLexicon(text string) map[string]entry {
	entries := map[string]entry{}
	for line := range strings.Lines(strings.ReplaceAll(text, "\n  ", " ")) {
		head, list, ok := strings.Cut(line, ":")
		if !ok || strings.HasPrefix(line, "#") {
			continue
		}
		name, number, _ := strings.Cut(head, " ")
		value, err := strconv.ParseFloat(number, 64)
		if err != nil {
			panic(fmt.Sprintf("sentiment: lexicon.txt: bad heading %q", head))
		}
		for pattern := range strings.SplitSeq(list, ",") {
			for _, phrase := range expand(strings.Fields(pattern)) {
				entries[phrase] = entry{kind(name), value}
			}
		}
	}
	return entries
}

func expand(pattern []string) []string {
	if len(pattern) == 0 {
		return []string{""}
	}
	var phrases []string
	for choice := range strings.SplitSeq(pattern[0], "|") {
		for _, form := range inflect(choice) {
			for _, rest := range expand(pattern[1:]) {
				phrases = append(phrases, strings.TrimSpace(form+" "+rest))
			}
		}
	}
	return phrases
}

// inflect gives every spelling that a regular ending might have. Those that are no word never match.
func inflect(pattern string) []string {
	base, inflects := strings.CutSuffix(pattern, "+")
	if !inflects {
		return []string{base}
	}
	stem, last := base[:len(base)-1], base[len(base)-1:]
	forms := []string{base, base + "s", base + "es", base + "ed", base + "ing"}
	switch last {
	case "e":
		return append(forms, stem+"ed", stem+"ing")
	case "y":
		return append(forms, stem+"ies", stem+"ied")
	}
	return append(forms, base+last+"ed", base+last+"ing")
}
