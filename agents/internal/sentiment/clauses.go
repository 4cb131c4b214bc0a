package sentiment

import (
	"context"
	"math"
	"slices"
	"strings"

	"souk/internal/model/capability"
	"souk/internal/platform/prose"
)

const (
	// clauseBand is the neutral band: one faint word stays inside it.
	clauseBand = 0.2
	// negationReach and subjectReach are how many tokens away a negator and a moving subject are felt.
	negationReach = 4
	subjectReach  = 5
	// unmetNeed is the mood of a negation with nothing to negate: "it does not play discs".
	unmetNeed = -1.0
)

var (
	// abilities make a bare negation a complaint, as in "will not start", where "is not blue" is none.
	abilities = prose.Set("does did can could will would")
	failures  = map[string]bool{"unable": true, "no longer": true, "fail to": true, "fails to": true, "failed to": true, "failing to": true}
	// weightless words do not use up a negator's reach.
	weightless = prose.Set("a an the any or be been had have it this")
)

// Clauses judges a text clause by clause, with negation, contrast, conditions, and the language of reviews and markets.
func Clauses(_ context.Context, in capability.SentimentInput) (capability.SentimentOutput, error) {
	if err := checkEnglish(in.Text); err != nil {
		return capability.SentimentOutput{}, err
	}
	return ByClauses(in.Text), nil
}

// ByClauses is the method of Clauses, for a text that is taken to be English.
func ByClauses(text string) capability.SentimentOutput {
	// The score is the balance of the moods over their mass. The constant keeps little evidence from a strong score,
	// and each sentence adds some mass, so that one warm word does not colour a long report.
	balance, mass := 0.0, 2.5
	for _, sentence := range prose.Sentences(text) {
		mood := sentenceMood(tokenize(sentence.Text))
		if strings.HasSuffix(sentence.Text, "?") {
			mood /= 2
		}
		balance += mood
		mass += max(math.Abs(mood), 0.3)
	}
	return verdict(balance/mass, clauseBand)
}

// sentenceMood sums the clauses. What comes before "but", or after "although", counts for less.
func sentenceMood(tokens []token) float64 {
	mood, weight, conceded, start := 0.0, 1.0, false, 0
	for i, t := range append(tokens, token{entry: entry{kind: pause}}) {
		if t.kind != pause && t.kind != contrast && t.kind != concession {
			continue
		}
		clause := weight * clauseMood(tokens[start:i])
		if conceded {
			clause *= 0.4
		}
		mood, conceded, start = mood+clause, t.kind == concession, i+1
		if t.kind == contrast {
			mood, weight = 0.4*mood, 1.3
		}
	}
	return mood
}

func clauseMood(tokens []token) float64 {
	mood, certainty, strength := 0.0, 1.0, 1.0
	negatedUntil, unmet := -1, false
	for i, t := range tokens {
		switch t.kind {
		case negator:
			if i <= negatedUntil && t.text != "nor" && t.text != "no" { // "never fails to please"
				negatedUntil, unmet = -1, false
			} else {
				negatedUntil, unmet = i+negationReach, failures[t.text] || i > 0 && abilities[tokens[i-1].text]
			}
			continue
		case doubt:
			certainty = t.value
			continue
		case degree:
			strength = t.value
			continue
		}
		value := strength * valence(tokens, i)
		strength = 1
		if t.text == "and" {
			negatedUntil = -1
		} else if i <= negatedUntil && weightless[t.text] {
			negatedUntil++
		}
		if value != 0 && i <= negatedUntil {
			value, unmet = negate(value), false
		}
		mood += certainty * value
	}
	if unmet {
		mood += certainty * unmetNeed
	}
	return mood
}

// negate is not symmetric: "not good" is plainly bad, and "not bad" only mildly good.
func negate(value float64) float64 {
	if value > 0 {
		return -1.7
	}
	return min(-0.7*value, 1.5)
}

func valence(tokens []token, i int) float64 {
	t := tokens[i]
	if i > 0 && tokens[i-1].kind == excess { // "too simple" is counted once, at "too".
		return 0
	}
	switch t.kind {
	case excess:
		if i == len(tokens)-1 { // "I like it too."
			return 0
		}
	case subject:
		if _, moves := nearest(tokens, i, move, sharp); moves || t.value > 0 {
			return 0
		}
		return min(vader().Lexicon[t.text], 0)
	case result:
		if !slices.ContainsFunc(tokens[i:min(len(tokens), i+subjectReach+1)], func(t token) bool { return t.kind == forecast }) {
			return vader().Lexicon[t.text]
		}
	case move, sharp:
		moved, found := nearest(tokens, i, subject)
		switch {
		case found && moved.value != 0:
			return t.value * moved.value
		case t.kind == move && !isPercentage(tokens[i+1:]):
			return 0
		}
	}
	return t.value
}

// isPercentage knows the figure in "Acme falls 8%", which makes a movement of a subject that the lexicon lacks.
func isPercentage(tokens []token) bool {
	return slices.ContainsFunc(tokens[:min(len(tokens), 4)], func(t token) bool { return t.text == "percent" })
}

// nearest finds the closest token of the given kinds, looking back before looking ahead.
func nearest(tokens []token, from int, kinds ...kind) (token, bool) {
	for distance := 1; distance <= subjectReach; distance++ {
		for _, i := range []int{from - distance, from + distance} {
			if i >= 0 && i < len(tokens) && slices.Contains(kinds, tokens[i].kind) {
				return tokens[i], true
			}
		}
	}
	return token{}, false
}
