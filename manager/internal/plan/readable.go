package plan

import (
	"fmt"
	"slices"
	"strings"

	"golang.org/x/net/html"
)

var (
	// furniture is what surrounds a page's prose.
	furniture = strings.Fields("head script style noscript template svg iframe nav aside footer button select dialog figure sup")
	blocks    = strings.Fields("p div section article main header h1 h2 h3 h4 h5 h6 li dt dd tr blockquote pre table ul ol br hr")
)

// readableText reduces a page to its prose, with a blank line between paragraphs.
func readableText(page string) (string, error) {
	document, err := html.Parse(strings.NewReader(page))
	if err != nil {
		return "", fmt.Errorf("read the HTML: %w", err)
	}
	whole := prose(document)
	// Where the page marks its content, take that alone, unless it is a mere teaser.
	for _, tag := range []string{"article", "main"} {
		if content := longestProse(document, tag); len(content) > len(whole)/3 {
			return content, nil
		}
	}
	return whole, nil
}

func longestProse(node *html.Node, tag string) string {
	if node.Type == html.ElementNode && node.Data == tag {
		return prose(node)
	}
	var longest string
	for child := range node.ChildNodes() {
		if text := longestProse(child, tag); len(text) > len(longest) {
			longest = text
		}
	}
	return longest
}

func prose(root *html.Node) string {
	var paragraphs []string
	var current strings.Builder
	endParagraph := func() {
		if words := strings.Fields(current.String()); len(words) > 0 {
			paragraphs = append(paragraphs, strings.Join(words, " "))
		}
		current.Reset()
	}
	var walk func(*html.Node)
	walk = func(node *html.Node) {
		switch {
		case node.Type == html.TextNode:
			current.WriteString(node.Data)
		case isFurniture(node):
			return
		case node.Data == "td" || node.Data == "th":
			current.WriteByte(' ')
		case slices.Contains(blocks, node.Data):
			endParagraph()
			defer endParagraph()
		}
		for child := range node.ChildNodes() {
			walk(child)
		}
	}
	walk(root)
	endParagraph()
	return strings.Join(paragraphs, "\n\n")
}

func isFurniture(node *html.Node) bool {
	return node.Type == html.ElementNode && slices.Contains(furniture, node.Data) ||
		slices.ContainsFunc(node.Attr, func(a html.Attribute) bool {
			return a.Key == "hidden" || a.Key == "aria-hidden" && a.Val == "true" || a.Key == "role" && a.Val == "navigation"
		})
}
