package plaintext

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	utf16 "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

// Decode reads a text file as people save it: UTF-8, UTF-16 or Windows-1252, with or without a byte order mark, and
// with any line ends. For a file that is not text, the error says what it is.
func Decode(data []byte) (string, error) {
	if kind := recognize(data); kind != "" {
		return "", notText(kind)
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
	if strings.Contains(trimmed, "\x00") || trimmed == "" && text != "" {
		return "", notText("binary data (it has zero bytes)")
	}
	if text = colours.ReplaceAllString(trimmed, ""); looksBinary(text) {
		return "", notText("binary data")
	}
	return tidy.Replace(text), nil
}

// colours matches the escapes in text that was saved from a terminal.
var colours = regexp.MustCompile(`\x1b\[[0-9;?]*[A-Za-z]`)

// tidy drops byte order marks anywhere, since files that were joined have several.
var tidy = strings.NewReplacer("\r\r\n", "\n", "\r\n", "\n", "\r", "\n", "\ufeff", "")

func notText(kind string) error {
	return fmt.Errorf("this is %s, not plain text; save or export its text as a .txt file", kind)
}

var signatures = []struct {
	offset      int
	magic, kind string
}{
	{0, "%PDF-", "a PDF"},
	{0, `{\rtf`, "a rich text (RTF) document"},
	{0, "\xd0\xcf\x11\xe0", "an Office document"},
	{0, "\x89PNG", "a PNG image"},
	{0, "\xff\xd8\xff", "a JPEG image"},
	{0, "GIF87a", "a GIF image"},
	{0, "GIF89a", "a GIF image"},
	{0, "II*\x00", "a TIFF image"},
	{0, "MM\x00*", "a TIFF image"},
	{8, "WEBPVP8", "a WebP image"},
	{4, "ftyphei", "a HEIC image"},
	{3, "\x18ftyp", "an audio or video file"},
	{0, "\x00\x00\x00 ftyp", "an audio or video file"},
	{8, "WAVEfmt", "an audio file"},
	{0, "\x1f\x8b", "a gzip archive"},
	{0, "7z\xbc\xaf", "a 7-Zip archive"},
	{0, "\x7fELF", "a program"},
	{0, "MZ\x90\x00", "a program"},
	{0, "SQLite format 3\x00", "an SQLite database"},
}

// zipped tells documents from plain archives by the names of their parts.
var zipped = []struct{ part, kind string }{
	{"word/document", "a Word document"},
	{"xl/workbook", "an Excel workbook"},
	{"ppt/presentation", "a PowerPoint presentation"},
	{"application/vnd.oasis.opendocument", "an OpenDocument file"},
	{"application/epub", "an EPUB book"},
	{"", "a ZIP archive"},
}

func recognize(data []byte) string {
	if bytes.HasPrefix(data, []byte("PK\x03\x04")) {
		for _, z := range zipped {
			if bytes.Contains(data, []byte(z.part)) {
				return z.kind
			}
		}
	}
	for _, s := range signatures {
		if bytes.HasPrefix(data[min(s.offset, len(data)):], []byte(s.magic)) {
			return s.kind
		}
	}
	return ""
}

// detectEncoding finds UTF-32 by its mark, and UTF-16 by its mark or its high bytes. It gives nil for any other text.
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
