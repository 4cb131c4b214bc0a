package rules

import (
	"slices"

	"github.com/jinzhu/inflection"

	"souk/manager/internal/planner/lex"
)

var (
	// retractions open a correction, and need a mark before them. Rewordings open one anywhere.
	retractions = lex.Words("no sorry actually wait oops rather")
	rewordings  = []string{"make that|it", "i mean|meant", "change that|it to", "scratch that"}
)

// correct applies "no, make that 5" to the number that it means: the only one, or the only one that stands among the
// same words. Any other correction stays, and the gate refuses it.
func correct(tokens lex.Tokens) lex.Tokens {
	for start := 1; start < min(len(tokens), maxClauseTokens); start++ {
		at, ok := correctionAt(tokens, start)
		if !ok {
			continue
		}
		phrase := tokens[at : at+sentenceEnd(tokens[at:])].Until(conjunctions)
		end := at + len(phrase)
		phrase = phrase.Drop("instead", "please")
		said := tokens[:start].Trim(lex.Punctuation, lex.Words("or oh"))
		if target, ok := targetOf(phrase, said); ok {
			number := phrase.Of(lex.Number)[0]
			number.Gap = said[target].Gap
			return slices.Concat(said.Replace(target, target+1, number), tokens[end:])
		}
		break
	}
	return tokens
}

// correctionAt says where the new figure starts, if a correction opens at i.
func correctionAt(tokens lex.Tokens, i int) (int, bool) {
	at := i
	if tokens[i].In(retractions) {
		at = len(tokens) - len(tokens[i:].TrimLeft(retractions, lex.Punctuation))
	}
	if end, ok := tokens.Match(at, rewordings...); ok {
		return len(tokens) - len(tokens[end:].TrimLeft(lex.Punctuation)), true
	}
	return at, at > i && tokens[i-1].In(lex.Punctuation)
}

func targetOf(phrase, said lex.Tokens) (int, bool) {
	if phrase.Count(lex.Number) != 1 {
		return 0, false
	}
	place := slices.IndexFunc(phrase, func(t lex.Token) bool { return t.Kind == lex.Number })
	var targets []int
	for i := range said {
		fits := true
		for j, t := range phrase {
			other := said.At(i - place + j)
			fits = fits && t.Kind == other.Kind && (j == place || inflection.Singular(t.Text) == inflection.Singular(other.Text))
		}
		if fits {
			targets = append(targets, i)
		}
	}
	if len(targets) != 1 {
		return 0, false
	}
	return targets[0], true
}
