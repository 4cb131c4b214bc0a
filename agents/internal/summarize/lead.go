package summarize

import (
	"context"
	"math"

	"souk/internal/model/capability"
)

// Lead favours sentences that open the text or a paragraph, and that use the text's most frequent terms.
func Lead(_ context.Context, in capability.SummarizeInput) (capability.SummarizeOutput, error) {
	sentences, err := read(in.Text)
	if err != nil {
		return capability.SummarizeOutput{}, err
	}
	frequency := map[string]float64{}
	for _, s := range sentences {
		for _, term := range s.terms {
			frequency[term]++
		}
	}
	scores := make([]float64, len(sentences))
	for i, s := range sentences {
		// The floor lets position decide in a text that repeats no term.
		topical := 0.5
		for _, term := range s.terms {
			topical += math.Log(frequency[term])
		}
		position := 1 + 3/float64(i+1)
		if s.Opens {
			position += 0.25
		}
		scores[i] = position * topical / float64(len(s.terms)+8)
	}
	return join(sentences, best(sentences, scores, length(in, len(sentences)))), nil
}
