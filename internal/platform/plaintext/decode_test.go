package plaintext

import (
	"archive/zip"
	"math/rand/v2"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

func TestDecodeGivesOneTextHoweverItWasSaved(t *testing.T) {
	encodings := map[string]encoding.Encoding{
		"UTF-8":              unicode.UTF8,
		"UTF-8 with a BOM":   unicode.UTF8BOM,
		"UTF-16LE":           unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM),
		"UTF-16BE":           unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM),
		"UTF-16LE with mark": unicode.UTF16(unicode.LittleEndian, unicode.UseBOM),
		"UTF-16BE with mark": unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
		"UTF-32LE with mark": utf32.UTF32(utf32.LittleEndian, utf32.UseBOM),
		"Windows-1252":       charmap.Windows1252,
	}
	for _, text := range []string{
		"The café’s “best” costs €5 – naïve.\n\nSecond\tline.\n", "Hi", "A", "Привет, мир.\n", "Good 🙂\n", "",
		"It’s fine.\n", "Hyvää päivää, mitä kuuluu?\n", strings.Repeat("The first accent comes late. ", 200) + "Café.\n",
	} {
		for name, as := range encodings {
			for _, lineEnd := range []string{"\n", "\r\n", "\r"} {
				saved, err := as.NewEncoder().String(strings.ReplaceAll(text, "\n", lineEnd))
				if err != nil && name == "Windows-1252" {
					continue // It has no Cyrillic or emoji.
				}
				if got, err := Decode([]byte(saved)); got != text || err != nil {
					t.Errorf("%s, %q: got %q, %v; want %q", name, lineEnd, got, err, text)
				}
			}
		}
	}
}

func TestDecodeForgivesUntidyText(t *testing.T) {
	for saved, want := range map[string]string{
		"café and caf\xe9":           "café and café",
		"one\n\ufefftwo\x1a":         "one\ntwo",
		"padded\x00\x00\x00":         "padded",
		"\x1b[31mred\x1b[0m":         "red",
		"MZ is a code":               "MZ is a code",
		"ID3 tags name songs":        "ID3 tags name songs",
		"A PDF starts with %PDF-1.7": "A PDF starts with %PDF-1.7",
		"BM and MZ are codes":        "BM and MZ are codes",
	} {
		if got, err := Decode([]byte(saved)); got != want || err != nil {
			t.Errorf("%q: got %q, %v", saved, got, err)
		}
	}
}

func TestDecodeSaysWhatABinaryFileIs(t *testing.T) {
	zipped := func(names ...string) string {
		var file strings.Builder
		archive := zip.NewWriter(&file)
		for _, name := range names {
			if _, err := archive.Create(name); err != nil {
				t.Fatal(err)
			}
		}
		if err := archive.Close(); err != nil {
			t.Fatal(err)
		}
		return file.String()
	}
	noise := make([]byte, 4096)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	for data, kind := range map[string]string{
		"%PDF-1.7\nall in ASCII":                           "a PDF",
		zipped("[Content_Types].xml", "word/document.xml"): "a Word document",
		zipped("[Content_Types].xml", "xl/workbook.xml"):   "an Excel workbook",
		zipped("notes.txt"):                                "a ZIP archive",
		"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1\x00\x00\x3e":     "binary data",
		"\x1f\x8b\x08\x00\x00\x03":                         "a .gz file",
		`{\rtf1\ansi Hello}`:                               "RTF",
		"\x89PNG\r\n\x1a\n":                                "a PNG image",
		"\xff\xd8\xff\xe0":                                 "a JPEG image",
		string(noise):                                      "binary data",
		string(make([]byte, 64)):                           "binary data",
		strings.Repeat("\x01\x00\x02\x00", 9):              "binary data",
	} {
		if text, err := Decode([]byte(data)); err == nil || !strings.Contains(err.Error(), kind) {
			t.Errorf("%.20q: got %.20q, %v; want %s", data, text, err, kind)
		}
	}
}
