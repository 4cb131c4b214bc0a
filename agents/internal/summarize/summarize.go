// Package summarize picks the sentences that best stand for a text, or that answer a question about it.
package summarize

import (
	"slices"
	"strings"

	"souk/internal/model/capability"
	"souk/internal/platform/prose"
)

// maxSentenceBytes passes over tables, logs and other runs of text that nobody would call a sentence.
const maxSentenceBytes = 2000

// sentence is one distinct sentence of the text.
type sentence struct {
	prose.Sentence
	place
	// number counts all sentences of the text, and so tells which are neighbours.
	number int
	isItem bool
	terms  []string
	role   role
	// fitness, up to 1, is how well it would read on its own.
	fitness float64
}

// anaphors open sentences that depend on the one before.
var anaphors = prose.Set("he she it they this that these those but and however also so then his her their its")

// read gives the sentences of the part of the text that is asked for.
func read(in capability.SummarizeInput) ([]sentence, error) {
	all := outline(in.Text)
	if !slices.ContainsFunc(all, func(s sentence) bool { return prose.CountWords(s.Text) > 0 }) { // Its words are all headings or code.
		all = nil
		for _, s := range prose.Sentences(in.Text) {
			all = append(all, sentence{Sentence: s, place: place{paragraph: 1}})
		}
	}
	if in.Section != "" {
		var err error
		if all, err = within(all, in.Section); err != nil {
			return nil, err
		}
	}
	var sentences []sentence
	seen := map[string]bool{}
	complete := 0
	for _, s := range all {
		if len(s.Text) > maxSentenceBytes {
			continue
		}
		words := prose.Words(s.Text)
		key := strings.Join(words, " ")
		if key == "" || seen[key] {
			continue
		}
		seen[key] = true
		s.terms, s.role = prose.Terms(s.Text), roleOf(s, words)
		if s.fitness = fitness(s, words); prose.IsComplete(s.Text) {
			complete++
		}
		sentences = append(sentences, s)
	}
	if len(sentences) == 0 {
		return nil, capability.Decline("the text has no sentences to summarize: no words, or over %d bytes between stops", maxSentenceBytes)
	}
	// In prose a line without a stop is a caption; in a list of headlines it is the content.
	for i, s := range sentences {
		if 2*complete >= len(sentences) && !prose.IsComplete(s.Text) && !s.isItem && s.role != crucial {
			sentences[i].fitness *= 0.2
		}
	}
	return sentences, nil
}

// fitness marks down a sentence that says little, runs long, leans on another, asks a question or is a table's row.
func fitness(s sentence, words []string) float64 {
	const enoughTerms, comfortableWords = 5, 40
	fit := float64(min(len(s.terms), enoughTerms)+1) / (enoughTerms + 1) * min(comfortableWords/float64(len(words)), 1)
	if anaphors[words[0]] && s.role == plain || strings.HasSuffix(s.Text, "?") {
		fit *= 0.7
	}
	if strings.Count(s.Text, "|") > 1 {
		fit *= 0.2
	}
	return fit
}

// write sets the chosen sentences in the text's order. A list's items keep their heading, since it may say that they
// were rejected; the other sentences do if no length was asked for.
func write(in capability.SummarizeInput, sentences []sentence, chosen []int) capability.SummarizeOutput {
	chosen = slices.Sorted(slices.Values(chosen))
	isDivided := slices.ContainsFunc(chosen, func(i int) bool { return sentences[i].section != sentences[chosen[0]].section })
	hasHeadings := isDivided && in.Sentences == 0 && in.Words == 0
	var summary strings.Builder
	shown, gap := map[*section]bool{nil: true}, ""
	var last *section
	for _, i := range chosen {
		s := sentences[i]
		if s.section != last && summary.Len() > 0 && (hasHeadings || shown[last] && last != nil) {
			gap = "\n\n"
		}
		for _, heading := range []*section{s.section.file(), s.section} {
			if !shown[heading] && (hasHeadings || s.isItem || heading.level == fileLevel) && isLabel(heading.title) {
				if summary.Len() > 0 {
					summary.WriteString("\n\n")
				}
				summary.WriteString(heading.title + ":")
				shown[heading], gap = true, "\n"
			}
		}
		isBullet := s.isItem && s.section != nil || in.Format == capability.Bullets
		if isBullet && gap == " " {
			gap = "\n"
		}
		if summary.WriteString(gap); isBullet {
			summary.WriteString("- ")
		}
		summary.WriteString(s.Text)
		if last, gap = s.section, " "; isBullet || !prose.IsComplete(s.Text) {
			gap = "\n"
		}
	}
	return capability.SummarizeOutput{Summary: summary.String(), Section: in.Section}
}

// isLabel says that a title would not count as a sentence of the summary.
func isLabel(title string) bool {
	return !prose.IsComplete(title) && len(prose.Sentences(title)) == 1
}
