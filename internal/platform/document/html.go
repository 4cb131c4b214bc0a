package document

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	readability "codeberg.org/readeck/go-readability/v2"
	"golang.org/x/net/html"

	"souk/internal/platform/prose"
)

const (
	// maxTags bounds a page's tree, and maxNestedBytes the time that reading it takes.
	maxTags        = 200_000
	maxNestedBytes = 150_000_000
	// shortestArticle is the length below which Readability tries again with the parts that it took for clutter.
	shortestArticle = 140
)

var (
	unseen = prose.Set("script style noscript template svg iframe select rt rp annotation annotation-xml del s strike")
	// clutter is what lies around, over or between an article's paragraphs, whatever it says.
	clutter      = prose.Set("nav dialog figcaption")
	clutterRoles = prose.Set("navigation dialog alertdialog")

	hiddenStyle   = regexp.MustCompile(`(?i)display\s*:\s*none|visibility\s*:\s*hidden|text-decoration[\w-]*\s*:[^;]*line-through`)
	consentNotice = regexp.MustCompile(`(?i)cookie|consent|gdpr|onetrust`)
)

func parse(markup string) (*html.Node, error) {
	if strings.Count(markup, "<") > 2*maxTags {
		return nil, fmt.Errorf("it is too large; the limit is %d elements", maxTags)
	}
	root, err := html.Parse(strings.NewReader(markup))
	if err != nil {
		return nil, fmt.Errorf("its markup cannot be read: %w", err)
	}
	if remove(root, isUnseen); nestedBytes(root, 0) > maxNestedBytes {
		return nil, errors.New("its markup is nested too deeply for its size; save it as text")
	}
	return root, nil
}

// nestedBytes counts each node once for every element around it, as Readability reads it.
func nestedBytes(node *html.Node, depth int64) int64 {
	const perNode = 30
	total := depth * int64(perNode+len(node.Data))
	for child := range node.ChildNodes() {
		total += nestedBytes(child, depth+1)
	}
	return total
}

// markupText gives all the text of some HTML.
func markupText(markup string) (string, error) {
	root, err := parse(markup)
	if err != nil {
		return "", err
	}
	flattenInline(root)
	return render(root), nil
}

// articleText gives a page's main text, under its heading.
func articleText(page string) (string, error) {
	root, err := parse(page)
	if err != nil {
		return "", err
	}
	remove(root, isClutter)
	flattenInline(root)
	var headings []string
	for node := range root.Descendants() {
		if isElement(node, "h1") {
			headings = append(headings, oneLine(node))
		}
	}
	parser := readability.NewParser()
	parser.CharThresholds = shortestArticle
	article, err := parser.ParseAndMutate(root, nil)
	if err != nil || article.Node == nil {
		return "", err
	}
	text := render(article.Node)
	// Readability takes out the heading that repeats the page's title.
	if title := article.Title(); text != "" {
		i := slices.IndexFunc(headings, func(heading string) bool { return 2*len(heading) > len(title) && strings.Contains(title, heading) })
		if i >= 0 && !strings.Contains(text, "# "+headings[i]) {
			text = "# " + headings[i] + "\n\n" + text
		}
	}
	return text, nil
}

func remove(parent *html.Node, unwanted func(*html.Node) bool) {
	for _, child := range slices.Collect(parent.ChildNodes()) {
		if child.Type == html.ElementNode && unwanted(child) {
			parent.RemoveChild(child)
		} else {
			remove(child, unwanted)
		}
	}
}

func isUnseen(node *html.Node) bool {
	if node.Data == "html" || node.Data == "body" { // A script shows these once the page has loaded.
		return false
	}
	hidden := slices.ContainsFunc(node.Attr, func(a html.Attribute) bool { return a.Key == "hidden" && a.Val != "until-found" })
	return unseen[node.Data] || hidden || hiddenStyle.MatchString(attribute(node, "style"))
}

func isClutter(node *html.Node) bool {
	isNotice := consentNotice.MatchString(attribute(node, "id")+attribute(node, "class")) && !isInSentence(node)
	if !clutter[node.Data] && !clutterRoles[attribute(node, "role")] && !isNotice {
		return false
	}
	// The class may be that of a wrapper around the whole page, or of a recipe for cookies.
	for inner := range node.Descendants() {
		if isElement(inner, "article", "main", "h1") {
			return false
		}
	}
	for outer := range node.Ancestors() {
		if isNotice && isElement(outer, "article") {
			return false
		}
	}
	return !isElement(node, "html", "body", "article", "main", "h1", "h2", "h3")
}

func isElement(node *html.Node, names ...string) bool {
	return node.Type == html.ElementNode && slices.Contains(names, node.Data)
}

func attribute(node *html.Node, key string) string {
	for _, a := range node.Attr {
		if a.Key == key {
			return a.Val
		}
	}
	return ""
}

var metaCharset = regexp.MustCompile(`(?i)<meta[^>]+charset\s*=\s*["']?([\w-]+)`)
