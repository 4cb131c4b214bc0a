// Package sentiment judges the mood of English text.
package sentiment

import (
	"math"
	"unicode"

	"souk/internal/model/capability"
	"souk/internal/platform/prose"
)

func verdict(score, neutralBand float64) capability.SentimentOutput {
	score = float64(int(math.Round(score*1000))) / 1000 // Through an integer, which has no −0.
	label := capability.Neutral
	if score >= neutralBand {
		label = capability.Positive
	} else if score <= -neutralBand {
		label = capability.Negative
	}
	return capability.SentimentOutput{Label: label, Score: &score}
}

var (
	english = prose.Set(`the a an and is are was were be it this that of to in for with not i you we they my very have has
		on at as but from by will`)
	// foreign holds common words of Spanish, French, German, Portuguese, Italian and Dutch that English lacks.
	foreign = prose.Set(`el es muy una que por pero este esta del y le les est tres une et je pas ce cette des du
		der das ist und nicht sehr ein eine ich dieses nao muito um uma il di che molto questo het een niet zeer`)
)

// checkEnglish declines text that an English lexicon would call neutral only because it cannot read it.
func checkEnglish(text string) error {
	const sample = 20_000
	text = text[:min(len(text), sample)]
	latin, other := 0, 0
	for _, r := range text {
		if unicode.Is(unicode.Latin, r) {
			latin++
		} else if unicode.IsLetter(r) {
			other++
		}
	}
	native, strange := 0, 0
	for _, word := range prose.Words(text) {
		if english[word] {
			native++
		} else if foreign[word] {
			strange++
		}
	}
	if other > latin || strange >= 2 && strange > 2*native {
		return capability.Decline("this worker reads English only, and the text seems to be in another language")
	}
	return nil
}
