// Package summarize picks the sentences that best stand for a text.
package summarize

import (
	"cmp"
	"slices"
	"strings"

	"souk/internal/model/capability"
	"souk/internal/platform/prose"
)

const (
	// maxSentenceBytes passes over tables, logs and other runs of text that nobody would call a sentence.
	maxSentenceBytes = 2000
	// repeatOverlap is the share of terms at which one sentence repeats another.
	repeatOverlap = 0.7
)

// sentence is one distinct sentence of the text.
type sentence struct {
	prose.Sentence
	terms []string
	// fitness, up to 1, is how well it would read on its own.
	fitness float64
}

// leaners open sentences that depend on the one before.
var leaners = prose.Set("he she it they this that these those but and however also so then his her their its")

func read(text string) ([]sentence, error) {
	var sentences []sentence
	seen := map[string]bool{}
	complete := 0
	for _, s := range prose.Sentences(text) {
		if len(s.Text) > maxSentenceBytes {
			continue
		}
		words := prose.Words(s.Text)
		key := strings.Join(words, " ")
		if key == "" || seen[key] {
			continue
		}
		seen[key] = true
		next := sentence{Sentence: s, terms: prose.Terms(s.Text)}
		next.fitness = fitness(next, words)
		if prose.IsComplete(s.Text) {
			complete++
		}
		sentences = append(sentences, next)
	}
	if len(sentences) == 0 {
		return nil, capability.Decline("the text has no sentences to summarize: no words, or over %d bytes between stops", maxSentenceBytes)
	}
	// In prose a line without a stop is a heading or a caption; in a list of headlines it is the content.
	for i, s := range sentences {
		if 2*complete >= len(sentences) && !prose.IsComplete(s.Text) {
			sentences[i].fitness *= 0.2
		}
	}
	return sentences, nil
}

// fitness marks down a sentence that says little, runs long, leans on another, asks a question or is a table's row.
func fitness(s sentence, words []string) float64 {
	const enoughTerms, comfortableWords = 5, 40
	fit := float64(min(len(s.terms), enoughTerms)+1) / (enoughTerms + 1) * min(comfortableWords/float64(len(words)), 1)
	if leaners[words[0]] || strings.HasSuffix(s.Text, "?") {
		fit *= 0.7
	}
	if strings.Count(s.Text, "|") > 1 {
		fit *= 0.2
	}
	return fit
}

// length is how many sentences to give: as asked, or else by the size of the text.
func length(in capability.SummarizeInput, sentences int) int {
	switch {
	case in.Sentences > 0:
		return in.Sentences
	case sentences > 60:
		return 5
	default:
		return min((sentences+1)/2, 3)
	}
}

// best finds the best sentences that do not repeat each other, in the order of the text.
func best(sentences []sentence, scores []float64, count int) []int {
	ranked := make([]int, len(sentences))
	for i := range ranked {
		ranked[i] = i
	}
	slices.SortFunc(ranked, func(a, b int) int {
		return cmp.Or(cmp.Compare(scores[b]*sentences[b].fitness, scores[a]*sentences[a].fitness), a-b)
	})
	var chosen []int
	for _, i := range ranked {
		repeats := func(j int) bool { return prose.Overlap(sentences[i].terms, sentences[j].terms) >= repeatOverlap }
		if len(chosen) < count && !slices.ContainsFunc(chosen, repeats) {
			chosen = append(chosen, i)
		}
	}
	slices.Sort(chosen)
	return chosen
}

func join(sentences []sentence, chosen []int) capability.SummarizeOutput {
	var summary strings.Builder
	for _, i := range chosen {
		separator := " "
		if !prose.IsComplete(sentences[i].Text) {
			separator = "\n"
		}
		summary.WriteString(sentences[i].Text + separator)
	}
	return capability.SummarizeOutput{Summary: strings.TrimSpace(summary.String())}
}
