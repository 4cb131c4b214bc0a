package lex

import "strings"

var shorthand = map[string]string{
	"whats": "what is", "wats": "what is", "whts": "what is", "wat": "what", "wht": "what", "wut": "what",
	"whos": "who is", "hows": "how is", "thats": "that is", "im": "i am", "ive": "i have", "hw": "how", "mch": "much",
	"todays": "today", "yesterdays": "yesterday",
	"dont": "do not", "cant": "can not", "can't": "can not", "cannot": "can not", "won't": "will not", "let's": "let us",
	"wanna": "want to", "gimme": "give me", "lemme": "let me", "pls": "please", "plz": "please",
	"ur": "your", "abt": "about", "π": "pi", "pct": "percent", "versus": "vs",
	"teh": "the", "fourty": "forty", "ninty": "ninety", //nolint:misspell // Common typos in words too short for the speller.
}

var (
	endings  = [][2]string{{"n't", "not"}, {"'re", "are"}, {"'m", "am"}, {"'ve", "have"}, {"'ll", "will"}, {"'d", "would"}}
	subjects = Words("what who how where when that it there here he she")
)

// spellOut gives the words that a contraction stands for. A possessive loses its ending.
func spellOut(word string) []string {
	if full, ok := shorthand[word]; ok {
		return strings.Fields(full)
	}
	if stem, ok := strings.CutSuffix(word, "'s"); ok {
		if subjects[stem] {
			return []string{stem, "is"}
		}
		return []string{stem}
	}
	for _, ending := range endings {
		if stem, ok := strings.CutSuffix(word, ending[0]); ok {
			return []string{stem, ending[1]}
		}
	}
	return []string{word}
}

// Speller corrects typos in the words that decide what a request means.
type Speller struct {
	// Keywords are the words to correct to. The first that fits wins.
	Keywords []string
	// Known says which words are right as they stand.
	Known func(word string) bool
}

func (s Speller) correct(word string) string {
	if len(word) < 4 || isNumberWord(word) || s.Known != nil && s.Known(word) {
		return word
	}
	for _, keyword := range s.Keywords {
		if isTypo(word, keyword) {
			return keyword
		}
	}
	return word
}

// isTypo says whether typed is one typo from keyword. The shorter the keyword, the more real words lie near it, and so
// the fewer kinds of typo count. The first letter is seldom the wrong one.
func isTypo(typed, keyword string) bool {
	if typed[0] != keyword[0] {
		return false
	}
	same := 0
	for same < min(len(typed), len(keyword)) && typed[same] == keyword[same] {
		same++
	}
	t, k := typed[same:], keyword[same:]
	switch len(t) - len(k) {
	case 0:
		swapped := len(t) >= 2 && t[0] == k[1] && t[1] == k[0] && t[2:] == k[2:]
		return t == "" || swapped || len(keyword) >= 6 && t[1:] == k[1:]
	case -1:
		return len(keyword) >= 5 && t == k[1:]
	case 1:
		doubled := t[0] == typed[same-1]
		return t[1:] == k && (doubled || len(keyword) >= 6)
	}
	return false
}
