package plaintext

import (
	"bytes"
	"mime"
	"regexp"
	"unicode/utf8"

	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// DecodeDeclared is Decode for a text that may declare its character set: in its Content-Type or, failing that, in
// the first group of inText, which may be nil.
func DecodeDeclared(data []byte, contentType string, inText *regexp.Regexp) (string, error) {
	_, parameters, _ := mime.ParseMediaType(contentType)
	label := parameters["charset"]
	if label == "" && inText != nil {
		// A declaration that can be read as ASCII is not in UTF-16, whatever it says.
		if found := inText.FindSubmatch(data); found != nil && !bytes.HasPrefix(bytes.ToLower(found[1]), []byte("utf-")) {
			label = string(found[1])
		}
	}
	return Decode(fromCharset(data, label))
}

// fromCharset follows the label unless the bytes are plainly UTF-8: many servers call all text ISO-8859-1, and a page
// that is saved again keeps its old declaration.
func fromCharset(data []byte, label string) []byte {
	encoding, name := charset.Lookup(label)
	// Text in these can be valid UTF-8 too.
	ambiguous := name == "iso-2022-jp" && bytes.ContainsRune(data, '\x1b') || (name == "utf-16le" || name == "utf-16be") && bytes.ContainsRune(data, 0)
	if encoding == nil || name == "utf-8" || utf8.Valid(data) && !ambiguous {
		return data
	}
	decoded, _, err := transform.Bytes(unicode.BOMOverride(encoding.NewDecoder()), data)
	if err != nil {
		return data
	}
	return decoded
}
