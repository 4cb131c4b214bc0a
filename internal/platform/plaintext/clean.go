// Package plaintext reads text as people save it, makes strangers' text safe to show, and writes counts and JSON plainly.
package plaintext

import (
	"strings"
	"unicode"
)

// Clean removes what could drive a terminal or reorder a line: control characters other than newline and tab,
// and bidirectional overrides.
func Clean(text string) string {
	return strings.Map(func(r rune) rune {
		if r != '\n' && r != '\t' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) {
			return -1
		}
		return r
	}, text)
}

// Line cleans text, joins it into one line, and cuts it to at most maxRunes characters, between words if it can.
func Line(text string, maxRunes int) string {
	line := []rune(strings.Join(strings.Fields(Clean(text)), " "))
	if len(line) <= maxRunes {
		return string(line)
	}
	end := maxRunes - 1
	for start := end; start > maxRunes/2; start-- { // Whole words, unless that loses half of it.
		if line[start] == ' ' {
			end = start
			break
		}
	}
	return string(line[:end]) + "…"
}
