package summarize

import (
	"context"
	"math"

	"souk/internal/model/capability"
)

// Lead favours sentences that open the text or a paragraph, and that use the text's most frequent terms.
func Lead(_ context.Context, in capability.SummarizeInput) (capability.SummarizeOutput, error) {
	sentences, err := read(in)
	if err != nil {
		return capability.SummarizeOutput{}, err
	} else if in.Question != "" {
		_, found := search(in.Question, sentences)
		return quote(in, sentences, found)
	}
	type fileTerm struct {
		file *section
		term string
	}
	frequency := map[fileTerm]float64{}
	for _, s := range sentences {
		for _, term := range s.terms {
			frequency[fileTerm{s.section.file(), term}]++
		}
	}
	scores := positions(sentences)
	for i, s := range sentences {
		// The floor lets position decide in a text that repeats no term.
		topical := 0.5
		for _, term := range s.terms {
			topical += math.Log(frequency[fileTerm{s.section.file(), term}])
		}
		scores[i] *= topical / float64(len(s.terms)+8)
	}
	return summary(in, sentences, scores, ranked(sentences, scores))
}

// positions weighs each sentence by how soon after the preamble it comes, and by whether it opens a section or a paragraph.
func positions(sentences []sentence) []float64 {
	weights, before := make([]float64, len(sentences)), 0
	for i, s := range sentences {
		opensSection := i > 0 && s.section != sentences[i-1].section
		if opensSection && s.section.file() != sentences[i-1].section.file() {
			before = 0
		}
		if weights[i] = 1 + 3/float64(before+1); opensSection {
			weights[i] += 0.5
		} else if s.Opens {
			weights[i] += 0.25
		}
		if s.role != preamble {
			before++
		}
	}
	return weights
}
