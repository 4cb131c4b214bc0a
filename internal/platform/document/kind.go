package document

import (
	"bytes"
	"mime"
	"path"
	"regexp"
	"strings"

	"souk/internal/platform/plaintext"
)

func isArchive(data []byte) bool {
	return bytes.HasPrefix(data, []byte("PK\x03\x04"))
}

var (
	pdfHeader = regexp.MustCompile(`^(?:\x{feff}|\s)*%PDF-`)
	wholePage = regexp.MustCompile(`(?is)^\s*(?:<\?xml[^>]*>\s*|<!--.*?-->\s*)*<(?:!doctype html|html|head|body)[\s>]`)

	kindsByHint = map[string]Kind{
		".html": HTML, ".htm": HTML, ".xhtml": HTML, "text/html": HTML, "application/xhtml+xml": HTML,
		".md": Markdown, ".markdown": Markdown, "text/markdown": Markdown,
		".csv": Table, ".tsv": Table, ".jsonl": Table, ".ndjson": Table, "text/csv": Table, "text/tab-separated-values": Table,
	}
)

func kindOf(file File) Kind {
	head := file.Data[:min(len(file.Data), 4096)]
	mediaType, _, _ := mime.ParseMediaType(file.ContentType)
	switch byName := kindsByHint[strings.ToLower(path.Ext(file.Name))]; {
	case pdfHeader.Match(head):
		return PDF
	case isArchive(head):
		return Word // Or a workbook, which readArchive tells.
	case kindsByHint[mediaType] != "":
		return kindsByHint[mediaType]
	case byName != "":
		return byName
	}
	switch opening, _ := plaintext.Decode(head); {
	case wholePage.MatchString(opening):
		return HTML
	case frontMatter.MatchString(opening):
		return Markdown
	}
	return Text
}
