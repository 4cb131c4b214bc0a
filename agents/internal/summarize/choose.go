package summarize

import (
	"cmp"
	"slices"
	"strings"

	"souk/internal/model/capability"
	"souk/internal/platform/prose"
)

const (
	// repeatOverlap is the share of terms at which one sentence repeats another.
	repeatOverlap = 0.7
	// sameSection marks a sentence down for each one that its section has in the summary already.
	sameSection = 0.7
	// mostCrucial bounds how far decisions and warnings lengthen a summary.
	mostCrucial = 10
	// shortlist bounds the sentences that are weighed against each other.
	shortlist = 400
	// weakest is the share of the best score below which a sentence is not worth filling a number of words with.
	weakest = 0.2
)

// ranked gives the best sentences first, and weighs each one's score by its fitness and role.
func ranked(sentences []sentence, scores []float64) []int {
	order := make([]int, len(sentences))
	for i, s := range sentences {
		order[i], scores[i] = i, scores[i]*s.fitness*s.role.weight()
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Or(cmp.Compare(scores[b], scores[a]), a-b) })
	return order
}

// usualLength is how many sentences a text gets if none are asked for.
func usualLength(sentences int) int {
	switch {
	case sentences > 300:
		return 8
	case sentences > 60:
		return 5
	}
	return min((sentences+1)/2, 3)
}

// selection is a summary in the making.
type selection struct {
	in        capability.SummarizeInput
	sentences []sentence
	scores    []float64
	floor     float64
	// order has the sentences that may still be chosen.
	order, chosen []int
}

// summary takes a sentence from each file, then the essentials if the length is free, and then the best.
func summary(in capability.SummarizeInput, sentences []sentence, scores []float64, order []int) (capability.SummarizeOutput, error) {
	s := selection{in: in, sentences: sentences, scores: scores, floor: weakest * scores[order[0]]}
	if best := &sentences[order[0]]; in.Words > 0 {
		best.Text = shortened(best.Text, in.Words)
	}
	var files []*section
	for rank, i := range order {
		file := sentences[i].section.file()
		isFirst := len(files) < capability.MaxSentences && !slices.Contains(files, file)
		if isFirst {
			files = append(files, file)
		}
		if isFirst || rank < shortlist {
			s.order = append(s.order, i)
		}
	}
	for _, file := range files[:min(len(files), cmp.Or(in.Sentences, len(files)))] {
		s.take(func(i int) bool { return sentences[i].section.file() == file })
	}
	count := cmp.Or(in.Sentences, capability.MaxSentences)
	if in.Sentences == 0 && in.Words == 0 {
		count = usualLength(len(sentences))
		s.takeEssentials(files)
	}
	for len(s.chosen) < count && s.take(func(i int) bool { return in.Sentences > 0 || sentences[i].role != preamble }) {
	}
	if len(s.chosen) == 0 {
		return capability.SummarizeOutput{}, capability.Decline(
			"a summary is made of the text's own sentences, and none that matters fits in %d words; ask for %d or more",
			in.Words, prose.CountWords(write(in, sentences, order[:1]).Summary))
	}
	return write(in, sentences, s.chosen), nil
}

// qualifiers would change what a sentence says if they were cut off.
var qualifiers = cues(prose.Set("not no never unless if but except until although though only without said says according denied"))

// shortened cuts a sentence that is too long at a comma, if most of it fits and the rest does not qualify it.
func shortened(text string, words int) string {
	total := prose.CountWords(text)
	for at := len(text); total > words; {
		if at = strings.LastIndex(text[:at], ", "); at < 0 || qualifiers.in(prose.Words(text[at:])) {
			break
		}
		if kept := prose.CountWords(text[:at]); kept <= words && 2*kept > total {
			return text[:at] + "…"
		}
	}
	return text
}

// takeEssentials adds the decisions and warnings, an outcome, and what each long file is about, but leaves a quarter of
// the text out.
func (s *selection) takeEssentials(files []*section) {
	const longFile = 30
	room := len(s.sentences) * 3 / 4
	has := func(r role) func(int) bool {
		return func(i int) bool { return s.sentences[i].role == r && s.sentences[i].fitness > weakest }
	}
	for len(s.chosen) < min(room, mostCrucial+len(files)-1) && s.take(has(crucial)) {
	}
	if len(s.chosen) < room && !slices.ContainsFunc(s.chosen, has(outcome)) {
		s.take(has(outcome))
	}
	lengths := map[*section]int{}
	for _, sentence := range s.sentences {
		lengths[sentence.section.file()]++
	}
	for _, file := range slices.Concat(files, files) {
		if lengths[file] > longFile && (len(files) > 1 || len(s.chosen) > usualLength(len(s.sentences))/2) {
			s.take(func(i int) bool { return s.sentences[i].section.file() == file && has(plain)(i) })
		}
	}
}

// take adds the best wanted sentence that repeats none and fits, and says whether there was one.
func (s *selection) take(wanted func(i int) bool) bool {
	for {
		best, bestScore := -1, -1.0
		for at, i := range s.order {
			if score := s.scoreNow(i); score > bestScore && wanted(i) {
				best, bestScore = at, score
			}
		}
		if best < 0 {
			return false
		}
		i := s.order[best]
		s.order = slices.Delete(s.order, best, best+1)
		repeats := func(j int) bool { return prose.Overlap(s.sentences[i].terms, s.sentences[j].terms) >= repeatOverlap }
		if !slices.ContainsFunc(s.chosen, repeats) && s.fits(i) {
			s.chosen = append(s.chosen, i)
			return true
		}
	}
}

func (s *selection) scoreNow(i int) float64 {
	score, candidate := s.scores[i], s.sentences[i]
	for _, j := range s.chosen {
		if candidate.section != nil && s.sentences[j].section == candidate.section && candidate.role != crucial {
			score *= sameSection
		}
	}
	return score
}

func (s *selection) fits(i int) bool {
	return s.in.Words == 0 || s.scores[i] >= s.floor &&
		prose.CountWords(write(s.in, s.sentences, append(slices.Clip(s.chosen), i)).Summary) <= s.in.Words
}
