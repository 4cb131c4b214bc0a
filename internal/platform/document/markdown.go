package document

import (
	"bytes"
	"regexp"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer/html"
)

// frontMatter is a site generator's settings, in YAML or TOML.
var frontMatter = regexp.MustCompile(`(?s)^\s*(?:---[ \t]*\n(?:#[^\n]*\n|\s*\n)*[\w-]+:.*?\n(?:---|\.\.\.)|\+\+\+[ \t]*\n.*?\n\+\+\+)[ \t]*(?:\n|$)`)

// maxParsingCost is about a second's work.
const maxParsingCost = 500_000_000

// parsingCost allows for a search to the end of its paragraph from each mark that is never closed, or that
// opens a list within a list, and for a search of all footnotes from each.
func parsingCost(source string) (cost int64) {
	footnotes := int64(strings.Count(source, "[^"))
	cost = 20 * footnotes * footnotes
	for paragraph := range strings.SplitSeq(source, "\n\n") {
		for _, mark := range "[]<>*_`~|-+.)" {
			cost += int64(strings.Count(paragraph, string(mark))) * int64(len(paragraph))
		}
	}
	return cost
}

func markdownText(source string) (string, error) {
	if len(source) > MaxTextBytes {
		return "", errTooLong
	}
	if source = source[len(frontMatter.FindString(source)):]; parsingCost(source) > maxParsingCost {
		return source, nil // Markdown can be read as it stands.
	}
	// Raw HTML is kept for its text, and is never served. Line breaks are kept since each line may be an item of its own.
	converter := goldmark.New(
		goldmark.WithExtensions(extension.Table, extension.Strikethrough, extension.Footnote),
		goldmark.WithRendererOptions(html.WithUnsafe(), html.WithHardWraps()),
	)
	var page bytes.Buffer
	if err := converter.Convert([]byte(source), &page); err != nil {
		return "", err
	}
	return markupText(page.String())
}
