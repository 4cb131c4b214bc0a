package plaintext

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/gabriel-vasile/mimetype"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	utf16 "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

// Decode reads a text file as people save it: UTF-8, UTF-16 or Windows-1252, with or without a byte order mark, and
// with any line ends. For a file that is not text, the error says what it is.
func Decode(data []byte) (string, error) {
	// Only the first bytes count here, since a text may quote a signature such as "%PDF-".
	if documents[mimetype.Detect(data[:min(len(data), 8)]).Extension()] != "" {
		return "", notText(data)
	}
	text := string(data)
	if from := detectEncoding(data); from != nil {
		decoded, err := from.NewDecoder().Bytes(data)
		if err != nil {
			return "", fmt.Errorf("the text's encoding is broken: %w", err)
		}
		text = string(decoded)
	} else if !utf8.Valid(data) {
		text = repair(data)
	}
	// DOS ends a file with Ctrl-Z, and some tools pad one with zeros.
	trimmed := strings.TrimRight(text, "\x00\x1a")
	padding := trimmed == "" && text != ""
	if text = colours.ReplaceAllString(trimmed, ""); padding || strings.Contains(text, "\x00") || looksBinary(text) {
		return "", notText(data)
	}
	return tidy.Replace(text), nil
}

// colours matches the escapes in text that was saved from a terminal.
var colours = regexp.MustCompile(`\x1b\[[0-9;?]*[A-Za-z]`)

// tidy drops byte order marks anywhere, since files that were joined have several.
var tidy = strings.NewReplacer("\r\r\n", "\n", "\r\n", "\n", "\r", "\n", "\ufeff", "")

func notText(data []byte) error {
	extension := mimetype.Detect(data).Extension()
	kind := documents[extension]
	switch {
	case kind != "":
	case extension == "" || extension == ".txt":
		kind = "binary data"
	default:
		kind = "binary data (a " + extension + " file)"
	}
	return fmt.Errorf("this is %s, not plain text; save or export its text as a .txt file", kind)
}

// documents are refused by their signature, since some, such as PDF and RTF, can be all printable characters. Other types
// are refused only if their content is binary, since a text may also begin with "MZ" or "ID3".
var documents = map[string]string{
	".pdf": "a PDF", ".rtf": "a rich text (RTF) document", ".docx": "a Word document", ".xlsx": "an Excel workbook",
	".pptx": "a PowerPoint presentation", ".zip": "a ZIP archive", ".png": "a PNG image", ".jpg": "a JPEG image",
	".doc": "a Word document", ".xls": "an Excel workbook", ".ppt": "a PowerPoint presentation",
}

// detectEncoding finds UTF-32 by its mark, and UTF-16 by its mark or its high bytes. It gives nil for any other text.
// It is not a statistical detector, since those misread short UTF-8 and Windows-1252 texts without a sign.
func detectEncoding(data []byte) encoding.Encoding {
	little, big := utf16.UTF16(utf16.LittleEndian, utf16.IgnoreBOM), utf16.UTF16(utf16.BigEndian, utf16.IgnoreBOM)
	switch head := string(data[:min(len(data), 4)]); {
	case head == "\xff\xfe\x00\x00":
		return utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM)
	case head == "\x00\x00\xfe\xff":
		return utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM)
	case strings.HasPrefix(head, "\xff\xfe"):
		return little
	case strings.HasPrefix(head, "\xfe\xff"):
		return big
	}
	// In UTF-16 the high byte of a Latin, Greek, Cyrillic, Hebrew or Arabic letter is below a tab. In other text none is.
	var low [2]int
	for i, b := range data {
		if b < '\t' {
			low[i%2]++
		}
	}
	switch enough := len(data) / 8; {
	case len(data)%2 != 0:
		return nil
	case low[1] > enough && low[1] > 4*low[0]:
		return little
	case low[0] > enough && low[0] > 4*low[1]:
		return big
	}
	return nil
}

// repair reads as Windows-1252 each byte that is not UTF-8, which also suits a file that was edited in both.
func repair(data []byte) string {
	var text strings.Builder
	for len(data) > 0 {
		r, size := utf8.DecodeRune(data)
		if r == utf8.RuneError && size == 1 {
			r = charmap.Windows1252.DecodeByte(data[0])
		}
		text.WriteRune(r)
		data = data[size:]
	}
	return text.String()
}

// looksBinary allows a few stray control characters.
func looksBinary(text string) bool {
	odd := 0
	for _, r := range text {
		if r == utf8.RuneError || unicode.IsControl(r) && !unicode.IsSpace(r) {
			odd++
		}
	}
	return odd > 2+len(text)/50
}
