package summarize

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"souk/internal/model/capability"
	"souk/internal/platform/plaintext"
	"souk/internal/platform/prose"
)

// The levels of sections that have no "#" to give them one.
const (
	fileLevel   = 0
	plainLevel  = 7
	leadInLevel = 8
)

// section is what stands under a heading, a file's name, or a line that leads into a list.
type section struct {
	title string
	level int
	// leadsIn says that the section ends with its list.
	leadsIn bool
	parent  *section
}

// path lists a section and those around it, innermost first. Text before any heading has a nil section.
func (s *section) path() (path []*section) {
	for ; s != nil; s = s.parent {
		path = append(path, s)
	}
	return path
}

// file is nil in a text that was not made of several.
func (s *section) file() *section {
	for s != nil && s.level != fileLevel {
		s = s.parent
	}
	return s
}

// place is where a sentence stands. Pages and paragraphs count from 1 in each file; a text with no pages has page 0.
type place struct {
	section         *section
	page, paragraph int
}

func (p place) where() string {
	const longestTitle = 60
	var parts []string
	if file := p.section.file(); file != nil {
		parts = append(parts, file.title)
	}
	if p.page > 0 {
		parts = append(parts, fmt.Sprintf("page %d", p.page))
	}
	if p.section != p.section.file() {
		parts = append(parts, "under “"+plaintext.Line(p.section.title, longestTitle)+"”")
	}
	if p.page == 0 {
		parts = append(parts, fmt.Sprintf("paragraph %d", p.paragraph))
	}
	return strings.Join(parts, ", ")
}

var (
	markedHeading = regexp.MustCompile(`^(#{1,6}) +(.*?)[ #]*$`)
	listItem      = regexp.MustCompile(`^(?:[-*•]|[0-9]{1,2}[.)]) `)
	underline     = regexp.MustCompile(`^(?:={3,}|-{3,})$`)
	fileStart     = regexp.MustCompile(`(?m)^` + capability.FileHeading)
)

// outliner reads a text line by line.
type outliner struct {
	place
	sentences []sentence
	// lines are the open paragraph's, or the open item's.
	lines  []string
	isItem bool
}

// outline gives a text's sentences with their places, and leaves out its headings and its code.
func outline(text string) []sentence {
	var o outliner
	for i, file := range fileStart.Split(strings.ReplaceAll(text, "\r\n", "\n"), -1) {
		if o.place = (place{}); i > 0 {
			o.section = &section{level: fileLevel}
			o.section.title, file, _ = strings.Cut(file, "\n")
		}
		if strings.Contains(file, "\f") {
			o.page = 1
		}
		o.read(strings.Split(file, "\n"))
	}
	return o.sentences
}

func (o *outliner) read(lines []string) {
	inCode := false
	for i, raw := range lines {
		line := strings.TrimSpace(raw)
		if strings.HasPrefix(line, "```") {
			inCode = !inCode
		}
		if inCode || line == "" || strings.HasPrefix(line, "```") || underline.MatchString(line) {
			o.endParagraph()
		} else if title, level, ok := o.heading(line, lines[i+1:]); ok {
			o.endParagraph()
			o.open(title, level)
		} else {
			if isItem := listItem.MatchString(line); isItem || strings.HasPrefix(line, "|") || o.isItem && !startsLower(line) && prose.IsComplete(o.lines[0]) {
				o.endParagraph()
				o.isItem = isItem
			}
			o.lines = append(o.lines, raw)
			continue
		}
		o.page += strings.Count(raw, "\f")
	}
	o.endParagraph()
}

// heading knows one that is marked, and in plain text a short line with no stop before prose or a list.
func (o *outliner) heading(line string, after []string) (title string, level int, ok bool) {
	const mostWords, mostLeadInWords, lookAhead = 7, 14, 3
	if marked := markedHeading.FindStringSubmatch(line); marked != nil {
		return marked[2], len(marked[1]), true
	}
	after = after[:min(len(after), 12)]
	at := slices.IndexFunc(after, func(next string) bool { return strings.TrimSpace(next) != "" })
	runsOn := len(o.lines) > 0 && !o.isItem && !prose.IsComplete(strings.TrimSpace(o.lines[len(o.lines)-1]))
	if at < 0 || at > lookAhead || runsOn || len(line) > 120 || prose.IsComplete(line) || startsLower(line) || strings.Contains(line, "|") {
		return "", 0, false
	}
	next, words := strings.TrimSpace(after[at]), len(strings.Fields(line))
	title = strings.TrimSuffix(line, ":")
	switch {
	case at == 0 && underline.MatchString(next):
		return title, plainLevel, true
	case listItem.MatchString(line) && (listItem.MatchString(next) || len(o.lines) > 0 || line[0] < '0' || line[0] > '9'):
		return "", 0, false
	case title != line && listItem.MatchString(next):
		return title, leadInLevel, words <= mostLeadInWords
	}
	end := slices.IndexFunc(after[at:], func(l string) bool { return prose.IsComplete(strings.TrimSpace(l)) })
	leads := listItem.MatchString(next) || end >= 0 && (end == 0 || len(next) > 50)
	return title, plainLevel, leads && words <= mostWords && !startsLower(next) && !strings.HasSuffix(line, ",") && !strings.Contains(title, ": ")
}

func startsLower(line string) bool {
	first, _ := utf8.DecodeRuneInString(line)
	return unicode.IsLower(first)
}

func (o *outliner) open(title string, level int) {
	const mostHeadingWords = 3
	leadsIn := level == leadInLevel
	if leadsIn && len(strings.Fields(title)) <= mostHeadingWords { // "Decisions:" is a heading like the others.
		level = plainLevel
	}
	for o.section != nil && o.section.level >= level {
		o.section = o.section.parent
	}
	o.section = &section{title: plaintext.Line(title, 200), level: level, leadsIn: leadsIn, parent: o.section}
}

func (o *outliner) endParagraph() {
	if len(o.lines) == 0 {
		return
	}
	if !o.isItem && o.section != nil && o.section.leadsIn {
		o.section = o.section.parent
	}
	text := strings.Join(o.lines, "\n")
	o.paragraph++
	// A sentence is on the page where it starts.
	pages, firstOfNext := strings.Split(text, "\f"), 0
	for i, s := range prose.Sentences(strings.Join(pages, "")) {
		for len(pages) > 1 {
			if firstOfNext == 0 {
				firstOfNext = i + len(prose.Sentences(pages[0]))
			}
			if i < firstOfNext {
				break
			}
			pages, firstOfNext, o.page = pages[1:], 0, o.page+1
		}
		o.sentences = append(o.sentences, sentence{Sentence: s, place: o.place, number: len(o.sentences), isItem: o.isItem})
	}
	o.page += len(pages) - 1
	o.lines, o.isItem = o.lines[:0], false
}
