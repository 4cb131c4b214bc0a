package prose

import (
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// Set makes a set of the words in a list.
func Set(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

var stopWords = Set(`a about above after again all also am an and any are as at be because been before being below
	between both but by can could did do does doing during each few for from further had has have having he her here
	hers him his how i if in into is it its itself just me more most my of on once only or other our ours out over own
	s said same says she should so some such t than that the their theirs them then there these they this those
	through to too under until very was we were what when where which while who whom why will with would you your`)

// IsStopWord says whether a word in lower case is too common to tell what a text is about.
func IsStopWord(word string) bool {
	return stopWords[word]
}

// CountWords counts as a word processor does, but not bullets and dashes.
func CountWords(text string) (count int) {
	for word := range strings.FieldsSeq(text) {
		if strings.ContainsFunc(word, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }) {
			count++
		}
	}
	return count
}

// Words gives the runs of letters and digits in text, in lower case and without accents. Scripts that use no spaces
// give a word for each character.
func Words(text string) []string {
	var spaced strings.Builder
	for _, r := range norm.NFD.String(text) {
		switch {
		case r >= 0x300 && r <= 0x36f: // Combining accents.
		case r > unicode.MaxLatin1 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana):
			spaced.WriteString(" " + string(r) + " ")
		case unicode.IsLetter(r), unicode.IsDigit(r), unicode.IsMark(r):
			spaced.WriteRune(unicode.ToLower(r))
		default:
			spaced.WriteByte(' ')
		}
	}
	return strings.Fields(norm.NFC.String(spaced.String()))
}

// Terms gives the stems of the words that carry a text's meaning.
func Terms(text string) []string {
	var terms []string
	for _, word := range Words(text) {
		if !stopWords[word] {
			terms = append(terms, Stem(word))
		}
	}
	return terms
}

// Stem strips English inflections, so that "rally", "rallies" and "rallied" compare equal. A stem need not be a word.
// Snowball's stemmer also strips derivations, and so would let a story on a university count as one on the universe.
func Stem(word string) string {
	const shortest = 3
	if word == "news" {
		return word
	}
	if stem, ok := strings.CutSuffix(word, "s"); ok && len(stem) >= shortest && !strings.ContainsAny(stem[len(stem)-1:], "su") {
		word = stem
	}
	for _, suffix := range []string{"ing", "ed"} {
		if stem, ok := strings.CutSuffix(word, suffix); ok && len(stem) >= shortest && strings.ContainsAny(stem, "aeiouy") {
			word = stem
			if last := len(word) - 1; last >= shortest && word[last] == word[last-1] && strings.ContainsAny(word[last:], "bgmnprt") {
				word = word[:last]
			}
			break
		}
	}
	if len(word) > shortest {
		word = strings.TrimSuffix(word, "e")
	}
	if stem, ok := strings.CutSuffix(word, "y"); ok && len(stem) >= shortest {
		return stem + "i"
	}
	return word
}

// Overlap is the share of two texts' distinct terms that both have.
func Overlap(a, b []string) float64 {
	const inA, inB = 1, 2
	seen := make(map[string]int, len(a)+len(b))
	for _, term := range a {
		seen[term] |= inA
	}
	shared := 0
	for _, term := range b {
		if seen[term] == inA {
			shared++
		}
		seen[term] |= inB
	}
	return float64(shared) / float64(max(len(seen), 1))
}
