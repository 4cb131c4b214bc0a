package document

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

var (
	// noteMark is a reference to a footnote, such as [12], [citation needed] or †.
	noteMark = regexp.MustCompile(`^(?:\[[^\]]*\]|[*†‡])+$`)
	// suffix is raised by custom, and means the same on the line: 1st, 1er, Mme, Acme™.
	suffix = regexp.MustCompile(`^(?:st|nd|rd|th|e|er|re|ère|ème|me|lle|o|a|[\p{So}\p{Sc}]|TM)$`)
)

const (
	onLine = "0123456789+-−=()n"
	raised = "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁼⁽⁾ⁿ"
	sunk   = "₀₁₂₃₄₅₆₇₈₉₊₋₋₌₍₎ₙ"
)

// flattenInline writes out the markup that is part of what a sentence says, and takes from the rest of a sentence's
// markup the names by which Readability would cut it out, as a byline or a share button.
func flattenInline(parent *html.Node) {
	for _, node := range slices.Collect(parent.ChildNodes()) {
		if node.Type != html.ElementNode {
			continue
		}
		flattenInline(node)
		if text, ok := spelledOut(node); ok {
			parent.InsertBefore(&html.Node{Type: html.TextNode, Data: text}, node)
			parent.RemoveChild(node)
		} else if isInSentence(node) {
			node.Attr = slices.DeleteFunc(node.Attr, func(a html.Attribute) bool { return a.Key != "href" })
			if node.Data == "button" {
				node.Data, node.DataAtom = "span", atom.Span
			}
		}
	}
}

func spelledOut(node *html.Node) (text string, ok bool) {
	switch node.Data {
	case "sup":
		for inner := range node.Descendants() {
			if isElement(inner, "a") {
				return "", true // A footnote's number would read as an exponent.
			}
		}
		if isElement(node.Parent, "a") && node.PrevSibling == nil {
			return "", true
		}
		return keepingSpace(node, superscript), true
	case "sub":
		return keepingSpace(node, subscript), true
	case "q":
		return "“" + oneLine(node) + "”", true
	case "img": // An emoji.
		alt := attribute(node, "alt")
		first, _ := utf8.DecodeRuneInString(alt)
		return alt, alt != "" && unicode.Is(unicode.So, first) && !strings.ContainsFunc(alt, unicode.IsLetter)
	case "a":
		return "", attribute(node, "role") == "doc-backlink" || strings.HasPrefix(attribute(node, "href"), "#") && oneLine(node) == "¶"
	case "msqrt":
		return "√" + grouped(oneLine(node)), true
	case "msup", "msub", "mfrac":
		return formula(node)
	}
	return "", false
}

// keepingSpace converts an element's text, and leaves the space at its ends.
func keepingSpace(node *html.Node, convert func(string) string) string {
	var all strings.Builder
	for inner := range node.Descendants() {
		if inner.Type == html.TextNode {
			all.WriteString(inner.Data)
		}
	}
	text := strings.TrimSpace(all.String())
	if text == "" {
		return all.String()
	}
	return strings.Replace(all.String(), text, convert(text), 1)
}

// formula writes a part of MathML that has two operands.
func formula(node *html.Node) (string, bool) {
	var operands []string
	for child := range node.ChildNodes() {
		if text := oneLine(child); text != "" {
			operands = append(operands, text)
		}
	}
	switch {
	case len(operands) != 2:
		return "", false
	case node.Data == "msup":
		return operands[0] + superscript(operands[1]), true
	case node.Data == "msub":
		return operands[0] + subscript(operands[1]), true
	}
	return grouped(operands[0]) + "/" + grouped(operands[1]), true
}

func superscript(text string) string {
	if noteMark.MatchString(text) {
		return ""
	} else if suffix.MatchString(text) {
		return text
	} else if shifted, ok := shift(text, raised); ok {
		return shifted
	}
	return "^" + grouped(text)
}

func subscript(text string) string {
	if shifted, ok := shift(text, sunk); ok {
		return shifted
	}
	return "_" + grouped(text)
}

// shift writes a text in raised or sunk characters, if it has only such as Unicode offers.
func shift(text, alphabet string) (string, bool) {
	from, to, shifted := []rune(onLine), []rune(alphabet), []rune(text)
	for i, r := range shifted {
		at := slices.Index(from, r)
		if at < 0 {
			return "", false
		}
		shifted[i] = to[at]
	}
	return string(shifted), true
}

func grouped(text string) string {
	if strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '.' }) {
		return "(" + text + ")"
	}
	return text
}

// isInSentence says whether an element stands among words.
func isInSentence(node *html.Node) bool {
	hasWords := func(sibling *html.Node) bool {
		return sibling != nil && sibling.Type == html.TextNode && strings.ContainsFunc(sibling.Data, unicode.IsLetter)
	}
	return !blocks[node.Data] && (hasWords(node.PrevSibling) || hasWords(node.NextSibling))
}
