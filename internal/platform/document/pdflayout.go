package document

import (
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"souk/internal/platform/prose"
)

// box is a character's place up the page, and its font's height.
type box struct{ bottom, height float64 }

func (b box) isRaisedIn(line box) bool {
	rise := b.bottom - line.bottom
	return b.height > 0 && b.height < 0.88*line.height && rise > 0.2*line.height && rise < 0.8*line.height
}

func (b box) isLevelWith(line box) bool {
	return math.Abs(b.bottom-line.bottom) < 0.3*line.height
}

// line is a printed line, with the box of its first character.
type line struct {
	box
	text string
}

var (
	digits     = regexp.MustCompile(`[0-9]+`)
	pageNumber = regexp.MustCompile(`(?i)^[-– ]*(?:page )?[0-9]{1,3}(?: ?(?:of|/) ?[0-9]+)?[-– ]*$`)
	// bullet includes the private characters of the Symbol font.
	bullet = regexp.MustCompile(`^(?:[•◦▪●■‣\x{f0b7}\x{f0a7}] ?|[-–*] )`)
	// brokenWord is the hyphen that a typesetter adds at a line's end.
	brokenWord = regexp.MustCompile(`\x{2010}(\f?) `)
	numbered   = regexp.MustCompile(`^[0-9]{1,2}[.)] `)
)

// withoutMargins drops page numbers, and the headers and footers that most pages repeat at one height.
func withoutMargins(pages [][]line) [][]line {
	const marginLines, longestMargin = 2, 100
	key := func(l line) line {
		if !prose.IsComplete(l.text) { // Sentences that differ in a number are not the same.
			l.text = digits.ReplaceAllString(l.text, "0")
		}
		return line{box{bottom: math.Round(l.bottom)}, l.text}
	}
	isAtEdge := func(i int, lines []line) bool { return i < marginLines || i >= len(lines)-marginLines }
	repeats, body := map[line]int{}, bodyHeight(pages)
	for _, lines := range pages {
		for i, l := range lines {
			if isAtEdge(i, lines) && len(l.text) < longestMargin && !isHeading(l, body) {
				repeats[key(l)]++
			}
		}
	}
	kept := make([][]line, len(pages))
	for p, lines := range pages {
		for i, l := range lines {
			isRunning := len(lines) > 1 && repeats[key(l)] > max(2, len(pages)/2)
			isNumber := (i == 0 || i == len(lines)-1) && pageNumber.MatchString(l.text)
			if !isAtEdge(i, lines) || !isRunning && !isNumber {
				kept[p] = append(kept[p], l)
			}
		}
	}
	return kept
}

// bodyHeight is that of most of the text.
func bodyHeight(pages [][]line) (body float64) {
	amounts := map[float64]int{}
	for _, l := range slices.Concat(pages...) {
		amounts[math.Round(2*l.height)/2] += len(l.text)
	}
	for _, height := range slices.Sorted(maps.Keys(amounts)) {
		if amounts[height] > amounts[body] {
			body = height
		}
	}
	return body
}

func isHeading(l line, body float64) bool {
	return l.height > 1.14*body && len(l.text) < 120 && !strings.HasSuffix(l.text, ".") && !bullet.MatchString(l.text)
}

// layOut joins printed lines into paragraphs, and marks headings and bullets.
func layOut(pages [][]line) string {
	body, pitch, width := bodyHeight(pages), 0.0, 0
	var pitches []float64
	var widths []int
	for _, lines := range pages {
		for i, l := range lines {
			if widths = append(widths, len(l.text)); i > 0 && lines[i-1].bottom > l.bottom {
				pitches = append(pitches, lines[i-1].bottom-l.bottom)
			}
		}
	}
	if len(pitches) > 0 {
		pitch, width = slices.Sorted(slices.Values(pitches))[len(pitches)/4], slices.Sorted(slices.Values(widths))[len(widths)*3/4]
	}
	var out strings.Builder
	var last line
	for p, lines := range pages {
		if p > 0 {
			out.WriteByte('\f')
		}
		for i, l := range lines {
			drop := last.bottom - l.bottom
			turned := i == 0 || drop < 0 // To the next page or column.
			apart := !turned && drop > 1.3*pitch || turned && prose.IsComplete(last.text)
			first, _ := utf8.DecodeRuneInString(l.text)
			runsOn := !prose.IsComplete(last.text) && unicode.IsLower(first)
			switch heading := isHeading(l, body); {
			case heading && math.Abs(l.height-last.height) < 0.1 && !turned && drop < 1.5*l.height:
				out.WriteString(" " + l.text)
			case heading && l.height > 1.6*body:
				out.WriteString("\n\n# " + l.text)
			case heading:
				out.WriteString("\n\n## " + l.text)
			case bullet.MatchString(l.text):
				out.WriteString("\n" + bullet.ReplaceAllString(l.text, "- "))
			case isHeading(last, body) || apart && !runsOn:
				out.WriteString("\n\n" + l.text)
			case runsOn || 4*len(last.text) > 3*width && !numbered.MatchString(l.text):
				out.WriteString(wordGap(last.text, first) + l.text)
			default:
				out.WriteString("\n" + l.text)
			}
			last = l
		}
	}
	return strings.Trim(brokenWord.ReplaceAllString(out.String(), "$1"), "\n ")
}

// wordGap is what a line's end stands for within a sentence.
func wordGap(before string, next rune) string {
	if strings.HasSuffix(before, "-") || unicode.In(next, unicode.Han, unicode.Hiragana, unicode.Katakana) {
		return ""
	}
	return " "
}
