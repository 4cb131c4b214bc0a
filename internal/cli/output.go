package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"souk/internal/platform/plaintext"
)

// print gives a command's result: the value under --json, and else what show writes, made safe for a terminal.
func (a *app) print(value any, show func(w io.Writer)) error {
	a.printed = true
	if !a.json {
		var text strings.Builder
		show(&text)
		_, err := io.WriteString(a.stdout, plaintext.Clean(text.String()))
		return err
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(value); err != nil {
		return err
	}
	_, err := io.WriteString(a.stdout, escapeControls(text.String()))
	return err
}

// escapeControls escapes the characters that JSON allows in a string and a terminal would obey.
func escapeControls(encoded string) string {
	var safe strings.Builder
	for _, r := range encoded {
		if r > '~' && plaintext.Clean(string(r)) == "" {
			fmt.Fprintf(&safe, `\u%04x`, r)
		} else {
			safe.WriteRune(r)
		}
	}
	return safe.String()
}

// notify tells the user something that is not the result.
func (a *app) notify(format string, args ...any) {
	fmt.Fprintln(a.stderr, plaintext.Clean(fmt.Sprintf(format, args...)))
}
