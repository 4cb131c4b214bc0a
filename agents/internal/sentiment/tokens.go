package sentiment

import (
	"regexp"
	"strings"
	"unicode"
)

// token is a word or a phrase with its entry, if it has one, or a mark that ends a clause.
type token struct {
	text string
	entry
}

var (
	apostrophes  = strings.NewReplacer("’", "'", "‘", "'", "`", "'")
	contractions = regexp.MustCompile(`\b(ca|can|wo|ai|do|does|did|is|are|was|were|has|have|had|could|would|should) ?n ?'?t\b|\bcannot\b`)
)

func spellOut(contraction string) string {
	verb := strings.TrimRight(contraction[:strings.LastIndexByte(contraction, 'n')], " ")
	switch verb {
	case "ca":
		verb = "can"
	case "wo":
		verb = "will"
	}
	return verb + " not"
}

func tokenize(sentence string) []token {
	words := split(contractions.ReplaceAllStringFunc(apostrophes.Replace(strings.ToLower(sentence)), spellOut))
	var tokens []token
	for len(words) > 0 {
		next, size := match(words)
		tokens, words = append(tokens, next), words[size:]
	}
	return tokens
}

// split gives words, emoticons and "," for each pause. An emoji gives the words of its name.
func split(text string) []string {
	var spaced strings.Builder
	for field := range strings.FieldsSeq(text) {
		if _, emoticon := vader().Lexicon[field]; emoticon {
			spaced.WriteString(field + " ")
			continue
		}
		if strings.Contains(field, "://") {
			continue
		}
		for i, r := range field {
			switch {
			case unicode.IsLetter(r), unicode.IsDigit(r):
				spaced.WriteRune(r)
			case r == ',' && i+1 < len(field) && unicode.IsDigit(rune(field[i+1])):
			case strings.ContainsRune(",;:()—–", r), field == "-", field == "--":
				spaced.WriteString(" , ")
			case r == '%':
				spaced.WriteString(" percent ")
			case r > unicode.MaxLatin1:
				spaced.WriteString(" " + vader().EmojiDict[string(r)] + " ")
			default:
				spaced.WriteByte(' ')
			}
		}
		spaced.WriteByte(' ')
	}
	return strings.Fields(spaced.String())
}

// match reads the longest entry at the start of words, and says how many words it took.
func match(words []string) (token, int) {
	if words[0] == "," {
		return token{entry: entry{kind: pause}}, 1
	}
	for size := min(len(words), longestPhrase); size > 0; size-- {
		phrase := strings.Join(words[:size], " ")
		if found, ok := lexicon()[phrase]; ok {
			return token{phrase, found}, size
		}
	}
	if unicode.IsDigit(rune(words[0][0])) { // VADER reads some numbers as slang.
		return token{words[0], entry{kind: word}}, 1
	}
	return token{words[0], entry{word, vader().Lexicon[words[0]]}}, 1
}
