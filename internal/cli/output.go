package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"souk/internal/model/wire"
	"souk/internal/ops/config"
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

// printVerdict is print for the result of a check, which ends the command with a failure unless it passed.
func (a *app) printVerdict(passed bool, value any, show func(w io.Writer)) error {
	if err := a.print(value, show); err != nil || passed {
		return err
	}
	return &exit{status: exitFailed}
}

func (a *app) printChecks(checks []wire.Check) error {
	findings := wire.NewFindings(checks)
	return a.printVerdict(findings.OK, findings, func(w io.Writer) {
		for _, c := range checks {
			fmt.Fprintf(w, "%-6s %-12s %s\n", c.State, c.Name, plaintext.Line(c.Detail, 300))
			if c.Fix != "" {
				fmt.Fprintf(w, "%20s→ %s\n", "", c.Fix)
			}
		}
	})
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

// moneyKind follows an amount, and says so if it is test money.
func moneyKind(network wire.Network) string {
	if network.Network == config.Pubnet {
		return ""
	}
	return fmt.Sprintf(" (test money, on the %s network)", network.Network)
}
