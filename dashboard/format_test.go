package dashboard

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
)

func TestNumbers(t *testing.T) {
	for _, c := range [][2]string{
		{number(999), "999"}, {number(5000), "5,000"}, {number(-1234567), "−1,234,567"}, {number(json.Number("-3403.7125")), "−3,403.7125"},
		{usdc(0), "0.0000"}, {usdc(10000), "0.0010"}, {usdc(1), "0.0000001"}, {usdc(12345_0000000), "12,345.0000"},
		{percent(999, 1000), "99%"}, {percent(1, 1000), "1%"}, {percent(2, 3), "67%"}, {percent(0, 0), "0%"},
		{count(1, "job"), "1 job"}, {count(1000, "job"), "1,000 jobs"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}

func TestOnlyWebAddressesBecomeLinks(t *testing.T) {
	for text, want := range map[string][]string{
		"see https://example.com/a?b=1&c=2.":                 {"https://example.com/a?b=1&c=2"},
		"(http://example.com/a), https://example.com/X_(y)":  {"http://example.com/a", "https://example.com/X_(y)"},
		`<a href="https://example.com"onclick="x">`:          {"https://example.com"},
		"javascript:alert(1) data:text/html,x //example.com": nil,
		"https://bank.example@example.com https:// http:///": nil,
	} {
		var links []string
		var whole strings.Builder
		for _, s := range spans(text) {
			if whole.WriteString(s.Text); s.IsLink {
				links = append(links, s.Text)
			}
		}
		if !slices.Equal(links, want) || whole.String() != text {
			t.Errorf("%q gives the links %q in %q", text, links, whole.String())
		}
	}
}

func TestAnOutputIsShownWithinBounds(t *testing.T) {
	for _, raw := range []string{
		`"` + strings.Repeat("é", 1<<20) + `"`, strings.Repeat("[", 1900) + strings.Repeat("]", 1900), "not JSON\u202e",
	} {
		if shown := indentJSON(json.RawMessage(raw)); shown == "" || len(shown) > maxJSONBytes+8 || strings.Contains(shown, "\u202e") {
			t.Errorf("%.20q is shown as %d bytes: %.20q", raw, len(shown), shown)
		}
	}
}
