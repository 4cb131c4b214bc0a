package lex

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// Scan splits a request into tokens. It spells out contractions, joins dictated letters ("b. b. c.") and reads numbers.
func Scan(request string) Tokens {
	return Speller{}.Scan(request)
}

var wordStart = regexp.MustCompile(`([a-z])([A-Z])`)

// SplitCamelCase makes "Weather Oracle" of WeatherOracle.
func SplitCamelCase(name string) string {
	return wordStart.ReplaceAllString(name, "$1 $2")
}

// Scan also corrects each word that is one typo from a keyword. The token's Raw stays as typed.
func (speller Speller) Scan(request string) Tokens {
	s := scanner{rest: request}
	for s.rest != "" {
		s.next()
	}
	tokens := joinLetters(s.tokens)
	for i, t := range tokens {
		if t.Kind == Word {
			tokens[i].Text = speller.correct(t.Text)
		}
	}
	return joinNumbers(tokens)
}

type scanner struct {
	rest   string
	gap    string
	tokens Tokens
	// unclosed holds the marks for which no closing one is left, so that each is searched for once.
	unclosed string
}

var symbolSpellings = map[rune]string{
	'×': "*", '·': "*", '⋅': "*", '∗': "*", '÷': "/", '⁄': "/", '−': "-", '–': "-", '[': "(", ']': ")", '{': "(", '}': ")",
	'²': "squared", '³': "cubed", '√': "sqrt", '∛': "cbrt", '°': "degrees", '&': "and", '…': ".",
}

func (s *scanner) next() {
	r, size := utf8.DecodeRuneInString(s.rest)
	after, _ := utf8.DecodeRuneInString(s.rest[size:])
	last := s.tokens.At(len(s.tokens) - 1)
	touchesLast := s.gap == "" && (last.Kind == Word || last.Kind == Number)
	switch {
	case r == '\n' && !last.Is("\n"):
		s.emit(Symbol, "\n", size)
	case unicode.IsSpace(r) || unicode.In(r, unicode.Cc, unicode.Cf):
		s.skip(len(s.rest) - len(strings.TrimLeft(s.rest[size:], " \t")))
	case r == '-' && touchesLast && unicode.IsLetter(after) && !startsCall(s.rest[size:]): // "twenty-five", "10-sided"
		s.skip(size)
	case closingMarks[r] != "" && !touchesLast && s.quote(r, size):
	case closingMarks[r] != "":
		s.skip(size)
	case isDigit(r) || r == '.' && isDigit(after) && !touchesLast:
		s.number()
	case isVulgarFraction(r):
		s.vulgarFraction(r, size)
	case unicode.IsLetter(r):
		if !s.url() {
			s.word()
		}
	case strings.HasPrefix(s.rest, "**"):
		s.emit(Symbol, "^", 2)
	case symbolSpellings[r] != "":
		s.emit(Symbol, symbolSpellings[r], size)
	default:
		s.emit(Symbol, norm.NFKC.String(string(r)), size)
	}
}

// startsCall tells the minus in "5-sqrt(4)" and "4-pi" from a hyphen.
func startsCall(text string) bool {
	rest := strings.TrimLeftFunc(text, unicode.IsLetter)
	name := text[:len(text)-len(rest)]
	return strings.HasPrefix(rest, "(") || name == "pi" || name == "e"
}

func (s *scanner) emit(kind Kind, text string, size int) {
	s.tokens = append(s.tokens, Token{Kind: kind, Text: text, Raw: s.rest[:size], Gap: s.gap})
	s.rest, s.gap = s.rest[size:], ""
}

func (s *scanner) skip(size int) {
	s.gap += s.rest[:size]
	s.rest = s.rest[size:]
}

var closingMarks = map[rune]string{
	'"': `"”`, '“': `”"`, '”': `”"`, '„': `“”"`, '«': "»", '\'': "'’", '‘': "’'", '’': "’'", '`': "`'",
}

// quote reads quoted text. An apostrophe inside it is not its end: that is the last mark before another quote opens.
func (s *scanner) quote(opening rune, size int) bool {
	if strings.ContainsRune(s.unclosed, opening) {
		return false
	}
	body, end, endSize := s.rest[size:], -1, 0
	before := opening
	for i, r := range body {
		if r == opening || strings.ContainsRune(closingMarks[opening], r) {
			after, _ := utf8.DecodeRuneInString(body[i+utf8.RuneLen(r):])
			inWord := unicode.IsLetter(after) || isDigit(after)
			if end >= 0 && unicode.IsSpace(before) && !unicode.IsSpace(after) && after != utf8.RuneError {
				break
			}
			if !inWord {
				end, endSize = i, utf8.RuneLen(r)
			}
		}
		before = r
	}
	if end < 0 && strings.ContainsRune(`"“„«`, opening) {
		end = len(body) // What was meant as data stays data, though its closing mark is missing.
	}
	if end < 0 {
		s.unclosed += string(opening)
		return false
	}
	s.emit(Quote, strings.TrimSpace(body[:end]), size+end+endSize)
	return true
}

func (s *scanner) url() bool {
	start := strings.ToLower(s.rest[:min(len(s.rest), len("https://"))])
	scheme := ""
	if strings.HasPrefix(start, "www.") {
		scheme = "https://"
	} else if !strings.HasPrefix(start, "http://") && start != "https://" {
		return false
	}
	address := s.rest
	if end := strings.IndexFunc(address, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`"<>{}“”`, r) }); end >= 0 {
		address = address[:end]
	}
	address = strings.TrimRight(address, ".,;:!?'’")
	if !strings.Contains(address, "(") {
		address = strings.TrimRight(address, ").,")
	}
	s.emit(URL, scheme+address, len(address))
	return true
}

func (s *scanner) word() {
	size := len(s.rest)
	for i, r := range s.rest {
		after, _ := utf8.DecodeRuneInString(s.rest[min(i+utf8.RuneLen(r), len(s.rest)):])
		inner := strings.ContainsRune("'’&", r) && unicode.IsLetter(after) // "it's", "AT&T"
		if !unicode.IsLetter(r) && !unicode.IsMark(r) && !inner {
			size = i
			break
		}
	}
	words := spellOut(fold(s.rest[:size]))
	s.emit(Word, words[0], size)
	for _, word := range words[1:] {
		s.emit(Word, word, 0)
	}
}

// fold lowers a word's case and drops its accents.
func fold(word string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case unicode.IsMark(r):
			return -1
		case r == '’':
			return '\''
		}
		return unicode.ToLower(r)
	}, norm.NFKD.String(word))
}

// joinLetters makes one word of letters that were dictated or abbreviated one by one: "u. s. d.", "U.K.", "b t c".
func joinLetters(tokens Tokens) Tokens {
	isLetter := func(t Token) bool { return t.Kind == Word && len(t.Raw) == 1 }
	joined := make(Tokens, 0, len(tokens))
	for i := 0; i < len(tokens); {
		letters, end := "", i
		dotted := tokens.At(i + 1).Is(".")
		for isLetter(tokens.At(end)) {
			letters += strings.ToLower(tokens[end].Raw)
			end++
			if dotted && !tokens.At(end).Is(".") {
				break
			}
			if dotted {
				end++
			}
		}
		if len(letters) >= 3 && !strings.Contains(letters[1:len(letters)-1], "x") || len(letters) == 2 && dotted {
			word := tokens[i:end].Merge(Word, letters)
			word.spelled = true
			joined, i = append(joined, word), end
		} else {
			joined, i = append(joined, tokens[i]), i+1
		}
	}
	return joined
}

func isDigit(r rune) bool {
	return r >= '0' && r <= '9'
}
