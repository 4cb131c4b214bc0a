package wordindex

import (
	"slices"
	"strings"
	"unicode"
)

const (
	// wordRunes is as much of a word as is indexed. Where a word can start at any letter, pieceRunes is.
	wordRunes  = 16
	pieceRunes = 3
)

// unspaced are the scripts that put no space between words, or none after an article or before a particle.
var unspaced = []*unicode.RangeTable{
	unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar,
	unicode.Tibetan, unicode.Arabic, unicode.Hebrew,
}

type class int

const (
	separator class = iota
	digit
	spacedLetter
	unspacedLetter
)

func classOf(r rune) class {
	switch {
	case unicode.IsNumber(r):
		return digit
	case !unicode.IsLetter(r) && !unicode.IsMark(r):
		return separator
	case unicode.In(r, unspaced...):
		return unspacedLetter
	}
	return spacedLetter
}

// wordsOf gives a text's distinct words, in lower case and in order.
func wordsOf(text string) (words []string) {
	for rest := []rune(strings.Map(fold, text)); len(rest) > 0; {
		kind, end := classOf(rest[0]), 1
		for end < len(rest) && classOf(rest[end]) == kind {
			end++
		}
		if kind == unspacedLetter {
			for start := range end {
				words = append(words, string(rest[start:min(start+pieceRunes, end)]))
			}
		} else if kind != separator {
			words = append(words, string(rest[:min(end, wordRunes)]))
		}
		rest = rest[end:]
	}
	slices.Sort(words)
	return slices.Compact(words)
}

// fold goes by way of the capital, which two small letters can share, as σ and ς do.
func fold(letter rune) rune {
	return unicode.ToLower(unicode.ToUpper(letter))
}
