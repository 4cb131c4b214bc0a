package document

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/net/html"

	"souk/internal/platform/plaintext"
	"souk/internal/platform/prose"
)

var (
	blocks = prose.Set(`p div section article main header footer aside h1 h2 h3 h4 h5 h6 li dl dt dd tr td th caption blockquote pre
		table ul ol hr figure figcaption address details summary form fieldset center body`)

	// unspacedBreak is a line end in the source of a script that has no spaces, where it stands for none.
	unspacedBreak = regexp.MustCompile(`([\p{Han}\p{Hiragana}\p{Katakana}、。，])[ \t]*\n\s*([\p{Han}\p{Hiragana}\p{Katakana}])`)
	// invisible marks where a word may be broken.
	invisible = strings.NewReplacer("\u00ad", "", "\u200b", "", "\u2060", "")
)

// writer collects paragraphs.
type writer struct {
	paragraphs []string
	// lines are the open paragraph's, before line.
	lines []string
	line  strings.Builder
	// marker opens the next paragraph.
	marker string
}

// render writes a tree in the package's plain form.
func render(root *html.Node) string {
	var w writer
	w.walk(root)
	w.endParagraph()
	return strings.Join(w.paragraphs, "\n\n")
}

// oneLine gives the text within a node, with no breaks.
func oneLine(node *html.Node) string {
	var w writer
	if node.Type == html.TextNode {
		w.walk(node)
	}
	w.walkChildren(node)
	w.endParagraph()
	return tidy(strings.Join(w.paragraphs, " "))
}

func tidy(text string) string {
	if strings.Contains(text, "\n") {
		text = unspacedBreak.ReplaceAllString(text, "$1$2")
	}
	return plaintext.Clean(strings.Join(strings.Fields(invisible.Replace(text)), " "))
}

func (w *writer) walk(node *html.Node) {
	switch {
	case node.Type == html.TextNode:
		w.line.WriteString(node.Data)
	case isElement(node, "head"):
	case isElement(node, "br"):
		w.endLine()
	case isElement(node, "h1", "h2", "h3", "h4", "h5", "h6"):
		w.endParagraph()
		if heading := oneLine(node); heading != "" {
			w.paragraphs = append(w.paragraphs, strings.Repeat("#", int(node.Data[1]-'0'))+" "+heading)
		}
	case isElement(node, "ul", "ol"):
		w.list(node)
	case isElement(node, "table") && isGrid(node):
		w.table(node)
	case isElement(node, "pre"):
		w.preformatted(node)
	case node.Type == html.ElementNode && blocks[node.Data]:
		w.endParagraph()
		w.walkChildren(node)
		w.endParagraph()
	default:
		w.walkChildren(node)
	}
}

func (w *writer) walkChildren(node *html.Node) {
	for child := range node.ChildNodes() {
		w.walk(child)
	}
}

// endLine also ends the paragraph if the line is blank, as after two breaks.
func (w *writer) endLine() {
	line := tidy(w.line.String())
	w.line.Reset()
	if line != "" {
		w.lines, w.marker = append(w.lines, w.marker+line), ""
	} else if len(w.lines) > 0 {
		w.paragraphs, w.lines = append(w.paragraphs, strings.Join(w.lines, "\n")), nil
	}
}

func (w *writer) endParagraph() {
	w.endLine()
	w.endLine()
}

// gather makes one paragraph, with a line for each, of all that write adds.
func (w *writer) gather(write func()) {
	w.endParagraph()
	first := len(w.paragraphs)
	write()
	w.endParagraph()
	if len(w.paragraphs) > first {
		w.paragraphs = append(w.paragraphs[:first], strings.Join(w.paragraphs[first:], "\n"))
	}
}

func (w *writer) list(node *html.Node) {
	number, _ := strconv.Atoi(cmp.Or(attribute(node, "start"), "1"))
	w.gather(func() {
		for child := range node.ChildNodes() {
			if isElement(child, "li") {
				if w.marker = "- "; node.Data == "ol" {
					w.marker = fmt.Sprintf("%d. ", number)
				}
				number++
			}
			w.walk(child)
		}
	})
	w.marker = ""
}

func (w *writer) table(node *html.Node) {
	w.gather(func() {
		for row := range node.Descendants() {
			var cells []string
			for cell := range row.ChildNodes() {
				if isElement(cell, "td", "th") {
					cells = append(cells, oneLine(cell))
				}
			}
			if isElement(row, "caption") {
				w.walk(row)
			} else if strings.Join(cells, "") != "" {
				w.paragraphs = append(w.paragraphs, "| "+strings.Join(cells, " | ")+" |")
			}
		}
	})
}

// isGrid tells a table of data from one that lays out a page.
func isGrid(table *html.Node) bool {
	const longestCell = 500
	rows, cells := 0, 0
	for node := range table.Descendants() {
		if isElement(node, "table", "h1", "h2", "h3") || node.Type == html.TextNode && len(node.Data) > longestCell {
			return false
		}
		if isElement(node, "tr") {
			rows++
		} else if isElement(node, "td", "th") {
			cells++
		}
	}
	return rows > 1 && cells > rows
}

// preformatted keeps the lines. Code is fenced, so that none of its lines reads as a heading or a sentence.
func (w *writer) preformatted(node *html.Node) {
	w.endParagraph()
	var text strings.Builder
	fence := ""
	for inner := range node.Descendants() {
		switch {
		case inner.Type == html.TextNode:
			text.WriteString(inner.Data)
		case isElement(inner, "br"):
			text.WriteByte('\n')
		case isElement(inner, "code"):
			fence = "```"
		}
	}
	if lines := strings.Trim(plaintext.Clean(text.String()), "\n"); strings.TrimSpace(lines) != "" {
		w.paragraphs = append(w.paragraphs, strings.Trim(fence+"\n"+lines+"\n"+fence, "\n"))
	}
}
