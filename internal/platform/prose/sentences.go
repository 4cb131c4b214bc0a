// Package prose splits text into sentences and terms, in time linear in its length.
package prose

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"souk/internal/platform/plaintext"
)

// Sentence is a sentence, a heading or a list's item, with its white space made single.
type Sentence struct {
	Text string
	// Opens says that it is the first of its paragraph.
	Opens bool
}

const (
	openers   = `"'“‘([«¿¡*_`
	closers   = `"'”’)]»*_」』`
	enclosers = `"'*_“‘([«¿¡”’)]»」』`
	stops     = ".!?…。！？।؟"
)

// Sentences splits text. A line break ends a sentence, except in prose that was wrapped to a width.
func Sentences(text string) []Sentence {
	text = plaintext.Clean(lineEnds.Replace(text))
	var sentences []Sentence
	var paragraph []string
	for line := range strings.SplitSeq(text+"\n", "\n") {
		if line = strings.TrimSpace(line); line != "" {
			paragraph = append(paragraph, line)
			continue
		}
		first := len(sentences)
		for _, words := range unwrap(paragraph) {
			sentences = appendSentences(sentences, words)
		}
		if first < len(sentences) {
			sentences[first].Opens = true
		}
		paragraph = paragraph[:0]
	}
	return sentences
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\f", "\n", "\v", "\n", "\u0085", "\n", "\u2028", "\n", "\u2029", "\n\n")

// IsComplete says whether text ends as a sentence does, and not as a heading.
func IsComplete(text string) bool {
	last, _ := utf8.DecodeLastRuneInString(strings.TrimRight(text, closers))
	return strings.ContainsRune(stops, last)
}

// unwrap joins the lines of a paragraph that run on, and gives the words of each run.
func unwrap(lines []string) [][]string {
	width, runOns := 0, 0
	for i, line := range lines {
		width = max(width, len(line))
		if i > 0 && startsLower(line) && !IsComplete(lines[i-1]) {
			runOns++
		}
	}
	wrapped := runOns > 0 && 4*runOns >= len(lines)-1

	var runs [][]string
	for i, line := range lines {
		words := strings.Fields(line)
		if len(words) > 1 && isMarker(words[0]) {
			runs = append(runs, words[1:])
			continue
		}
		if i > 0 && !strings.HasPrefix(lines[i-1], "#") {
			run := &runs[len(runs)-1]
			full := wrapped && 3*len(lines[i-1]) >= 2*width
			if full || startsLower(line) || dangles((*run)[len(*run)-1]) {
				*run = append(*run, words...)
				continue
			}
		}
		runs = append(runs, words)
	}
	return runs
}

// isMarker knows bullets, heading marks and the numbers of a list.
func isMarker(word string) bool {
	number := strings.TrimRight(word, ".)")
	return strings.Trim(word, "-*•#>") == "" || len(word) == len(number)+1 && len(number) <= 2 && isDigits(number)
}

func isDigits(word string) bool {
	return word != "" && strings.Trim(word, "0123456789") == ""
}

// startsLower is false for names such as iPhone and x402, which may well start a sentence.
func startsLower(text string) bool {
	word, _, _ := strings.Cut(strings.TrimLeft(text, openers), " ")
	first, _ := utf8.DecodeRuneInString(word)
	return unicode.IsLower(first) && !strings.ContainsFunc(word, func(r rune) bool { return unicode.IsUpper(r) || unicode.IsDigit(r) })
}

func dangles(word string) bool {
	return strings.HasSuffix(word, ",") || danglers[word] || titles[strings.ToLower(word)]
}

func appendSentences(sentences []Sentence, words []string) []Sentence {
	start := 0
	for i, word := range words {
		if i < len(words)-1 && !endsSentence(word, words[i+1]) {
			continue
		}
		// Chinese and Japanese put no space after a stop.
		for text := strings.Join(words[start:i+1], " "); text != ""; {
			end := len(text)
			if stop := strings.IndexAny(text, "。！？"); stop >= 0 {
				end -= len(strings.TrimLeft(text[stop:], stops+closers))
			}
			sentences = append(sentences, Sentence{Text: text[:end]})
			text = strings.TrimSpace(text[end:])
		}
		start = i + 1
	}
	return sentences
}

func endsSentence(word, next string) bool {
	if note := strings.IndexByte(word, '['); note > 0 && strings.HasSuffix(word, "]") { // ended.[12]
		word = word[:note]
	}
	if !IsComplete(word) {
		return false
	}
	bare := strings.Trim(word, enclosers)
	lower := strings.ToLower(bare)
	following := strings.Trim(next, enclosers+",")
	switch {
	case following != "" && strings.Trim(following, stops) == "":
		return false
	case !strings.HasSuffix(bare, "."), strings.HasSuffix(bare, ".."):
		return !startsLower(next)
	case titles[lower]:
		return false
	case beforeNumbers[lower] && strings.IndexAny(following, "0123456789") == 0:
		return false
	case abbreviations[lower], isInitials(bare):
		// "…in the U.S. The firm…" ends a sentence, and "the U.S. Senate" does not.
		return !startsLower(next) && starters[strings.ToLower(following)]
	}
	return !startsLower(next) || strings.HasSuffix(word, ".")
}

// isInitials knows "J.", "U.S.", "p.m." and "Ph.D.".
func isInitials(word string) bool {
	parts := strings.Split(strings.TrimSuffix(word, "."), ".")
	for _, part := range parts {
		letters := utf8.RuneCountInString(part)
		if letters == 0 || letters > min(len(parts), 2) || strings.ContainsFunc(part, func(r rune) bool { return !unicode.IsLetter(r) }) {
			return false
		}
	}
	return true
}

var (
	// titles never end a sentence.
	titles = Set(`mr. mrs. ms. mx. dr. prof. rev. fr. hon. sen. rep. gov. pres. gen. col. maj. capt. lt. sgt. cpl. adm.
		messrs. mt. vs. v. e.g. i.e. cf. viz. approx.`)
	beforeNumbers = Set(`no. nos. art. sec. ch. para. tab. ext. ca. mar. sat. sun. min. max. ver.`)
	abbreviations = Set(`inc. ltd. co. corp. plc. bros. dept. univ. assn. jr. sr. st. ave. blvd. rd. ft. etc. al. est. esp.
		fig. figs. eq. vol. pp. ed. eds. ref. govt. intl. misc. incl. avg. oz. lb. lbs. sq. hr. hrs. yr. yrs. tel.
		jan. feb. apr. jun. jul. aug. sep. sept. oct. nov. dec. mon. tue. tues. wed. thu. thur. thurs. fri.
		calif. fla. mich. conn. colo. ariz. tenn.`)
	// starters are the words that, with a capital, show that a sentence has begun after an abbreviation.
	starters = Set(`the a an it its he she they we i you his her their our my your this that these those there but and
		however meanwhile then so yet in on at after before as if when while although though since for by with from
		what who why how many most some all both each no one nobody everyone later now today yesterday still also
		despite because according mr. mrs. ms. dr.`)
	danglers = Set(`the a an of and or to with by from at for that`)
)
