package document

import (
	"bytes"
	"regexp"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer/html"
)

// frontMatter is a site generator's settings, in YAML or TOML.
var frontMatter = regexp.MustCompile(`(?s)^\s*(?:---[ \t]*\n(?:#[^\n]*\n|\s*\n)*[\w-]+:.*?\n(?:---|\.\.\.)|\+\+\+[ \t]*\n.*?\n\+\+\+)[ \t]*(?:\n|$)`)

func markdownText(source string) (string, error) {
	if len(source) > MaxTextBytes {
		return "", errTooLong
	}
	// Raw HTML is kept for its text, and is never served. Line breaks are kept since each line may be an item of its own.
	converter := goldmark.New(
		goldmark.WithExtensions(extension.Table, extension.Strikethrough, extension.Footnote),
		goldmark.WithRendererOptions(html.WithUnsafe(), html.WithHardWraps()),
	)
	var page bytes.Buffer
	if err := converter.Convert([]byte(source[len(frontMatter.FindString(source)):]), &page); err != nil {
		return "", err
	}
	return markupText(page.String())
}
