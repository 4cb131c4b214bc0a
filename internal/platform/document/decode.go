package document

import (
	"mime"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html/charset"

	"souk/internal/platform/plaintext"
)

var metaCharset = regexp.MustCompile(`(?i)<meta[^>]+charset\s*=\s*["']?([\w-]+)`)

// decode believes a declared character set unless the bytes are Unicode: a page that is saved again keeps its old
// declaration.
func decode(file File, kind Kind) (string, error) {
	data := file.Data
	_, parameters, _ := mime.ParseMediaType(file.ContentType)
	declared := parameters["charset"]
	if declared == "" && kind == HTML {
		if meta := metaCharset.FindSubmatch(data); meta != nil {
			declared = string(meta[1])
		}
	}
	if from, name := charset.Lookup(declared); from != nil && !strings.HasPrefix(name, "utf-") && !utf8.Valid(data) {
		data, _ = from.NewDecoder().Bytes(data) // It replaces what it cannot read.
	}
	return plaintext.Decode(data)
}
