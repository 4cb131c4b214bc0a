package table

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// listColumn names the one column of a list that has no header.
const listColumn = "item"

// maxNameWords is the most words of a first line that may be a name, and no sentence.
const maxNameWords = 4

var (
	blankLine  = regexp.MustCompile(`\n\s*\n`)
	listMarker = regexp.MustCompile(`^(?:[-*•–]|\(?[0-9]{1,5}[.)])\s+`)
	quotation  = regexp.MustCompile(`"[^"]+"|“[^”]+”`)
	// betweenQuotes is all that may stand around the quotes of a line that is nothing else.
	betweenQuotes = regexp.MustCompile(`^(?:[\s,;.]|and)*$`)
)

// readList cuts a text into its items: its marked points, its paragraphs or its lines, and the quotes in each.
func readList(text string) (Table, error) {
	text = strings.TrimSpace(text)
	if title, rest, ok := strings.Cut(text, "\n"); ok && (strings.HasSuffix(strings.TrimSpace(title), ":") || strings.HasPrefix(title, "# ")) {
		text = strings.TrimSpace(rest)
	}
	t := Table{Columns: []string{listColumn}, Separator: ',', IsList: true}
	var lines []string
	for _, r := range split(text, 0) { // As a file of one column, whose quoted cells may have several lines.
		lines = append(lines, strings.Join(r.cells, " "))
	}
	// A title may stand above the header.
	if top := slices.IndexFunc(lines[:min(len(lines), 2)], usualName().MatchString); len(lines) > 1 && (top == 0 || top == 1 && blankLine.MatchString(text)) {
		t.Columns[0], t.IsList, lines = lines[top], false, lines[top+1:]
	} else if len(lines) > 2 && !strings.ContainsAny(lines[0], "0123456789") && IsNumber(lines[1]) && IsNumber(lines[2]) {
		t.Columns[0], t.IsList, lines = lines[0], false, lines[1:]
	} else {
		lines = itemsOf(text, lines)
	}
	for _, line := range lines {
		t.Rows = append(t.Rows, []string{line})
	}
	if t.IsList && len(t.Rows) < 2 {
		return Table{}, ErrNotTable
	}
	return t, nil
}

// Headed reads a list as a spreadsheet of one column, whose first line is its header unless it plainly is data. Since a
// name cannot be told from a short value, a note says which it was taken for.
func (t Table) Headed() Table {
	if !t.IsList {
		return t
	}
	t.IsList = false
	first := t.Rows[0][0]
	words := strings.Fields(first)
	isSentence := len(words) > maxNameWords && !strings.HasSuffix(first, "?") || strings.HasSuffix(first, ".") || strings.HasSuffix(first, "!")
	if !isHeader(t.Rows[0]) || isSentence || strings.Contains(first, "@") || slices.ContainsFunc(words, IsNumber) || slices.Contains(t.Column(0)[1:], first) {
		t.Notes = append(t.Notes, fmt.Sprintf("The first line, %.40q, is taken for a row, and not for a header.", first))
		return t
	}
	t.Columns, t.Rows = []string{strings.Join(words, " ")}, t.Rows[1:]
	t.Notes = append(t.Notes, fmt.Sprintf("The first line, %.40q, is taken for the header. If it is a row, put a name above it.", first))
	return t
}

// Paragraphs is a list of a text's paragraphs, or of its lines if no line is empty.
func Paragraphs(text string) Table {
	t, items := Table{Columns: []string{listColumn}, Separator: ',', IsList: true}, blankLine.Split(strings.TrimSpace(text), -1)
	if len(items) == 1 {
		items = strings.Split(items[0], "\n")
	}
	for _, item := range items {
		t.Rows = append(t.Rows, []string{strings.TrimSpace(item)})
	}
	return t
}

func itemsOf(text string, lines []string) (items []string) {
	switch paragraphs := blankLine.Split(text, -1); {
	case len(lines) > 0 && listMarker.MatchString(lines[0]) && slices.ContainsFunc(lines[1:], listMarker.MatchString):
		lines = points(lines)
	case len(paragraphs) > 1 && isWrapped(paragraphs):
		lines = paragraphs
	}
	for _, line := range lines {
		quotes := quotation.FindAllString(line, -1)
		if len(quotes) == 0 || !betweenQuotes.MatchString(quotation.ReplaceAllString(line, "")) {
			items = append(items, strings.TrimSpace(line))
			continue
		}
		for _, quote := range quotes {
			items = append(items, strings.Trim(quote, `"“”`))
		}
	}
	return items
}

// points joins each marked line with the unmarked ones after it.
func points(lines []string) (items []string) {
	for start := 0; start < len(lines); {
		end := start + 1
		for end < len(lines) && !listMarker.MatchString(lines[end]) {
			end++
		}
		items, start = append(items, listMarker.ReplaceAllString(strings.Join(lines[start:end], " "), "")), end
	}
	return items
}

// isWrapped tells paragraphs from a list with a stray empty line. Either most paragraphs are one line, or some line runs on.
func isWrapped(paragraphs []string) bool {
	const wrapWidth = 60
	single, runsOn := 0, 0
	for _, paragraph := range paragraphs {
		first, rest, isLonger := strings.Cut(paragraph, "\n")
		if !isLonger {
			single++
		} else if len(first) >= wrapWidth && !strings.ContainsAny(first[len(first)-1:], ".!?") || rest[0] >= 'a' && rest[0] <= 'z' && first[0] < 'a' {
			runsOn++
		}
	}
	return 2*single > len(paragraphs) || 2*runsOn >= len(paragraphs)-single
}
