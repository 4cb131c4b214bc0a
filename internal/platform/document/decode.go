package document

import (
	"regexp"

	"souk/internal/platform/plaintext"
)

var metaCharset = regexp.MustCompile(`(?i)<meta[^>]+charset\s*=\s*["']?([\w-]+)`)

func decode(file File, kind Kind) (string, error) {
	if kind == HTML {
		return plaintext.DecodeDeclared(file.Data, file.ContentType, metaCharset)
	}
	return plaintext.DecodeDeclared(file.Data, file.ContentType, nil)
}
