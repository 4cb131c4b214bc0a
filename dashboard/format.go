package dashboard

import (
	"bytes"
	"encoding/json"
	"fmt"
	"html/template"
	"net/url"
	"regexp"
	"strings"
	"time"

	"souk/internal/audit/report"
	"souk/internal/games/city"
	"souk/internal/model/money"
	"souk/internal/model/session"
	"souk/internal/platform/plaintext"
)

var templateFuncs = template.FuncMap{
	"number":   number,
	"count":    count,
	"usdc":     usdc,
	"micro":    func(priceMicro int64) string { return usdc(money.Amount(priceMicro) * money.Micro) },
	"percent":  percent,
	"duration": duration,
	"short":    short,
	"party":    partyName,
	"clean":    plaintext.Clean,
	"line":     plaintext.Line,
	"sentence": sentence,
	"spans":    spans,
	"json":     indentJSON,
	"request":  func(r session.Suggested) string { return string(plaintext.MustJSON(r)) },
	"words":    words,
	"day":      func(worldSeconds int64) string { return number(worldSeconds/city.DaySeconds + 1) },
}

// number groups the digits of an integer or a decimal in threes.
func number(value any) string {
	digits, negative := strings.CutPrefix(fmt.Sprint(value), "-")
	whole, _, _ := strings.Cut(digits, ".")
	for at := len(whole) - 3; at > 0; at -= 3 {
		digits = digits[:at] + "," + digits[at:]
	}
	if negative {
		return "−" + digits
	}
	return digits
}

func count(n any, noun string) string {
	if number(n) == "1" {
		return "1 " + noun
	}
	return number(n) + " " + noun + "s"
}

// usdc is exact, with at least four decimals so that a column of prices lines up.
func usdc(amount money.Amount) string {
	whole, fraction, _ := strings.Cut(amount.String(), ".")
	return fmt.Sprintf("%s.%s%s", number(whole), fraction, strings.Repeat("0", max(4-len(fraction), 0)))
}

// percent rounds, but only nothing is 0% and only the whole is 100%.
func percent(part, whole int64) string {
	rounded := (100*part + whole/2) / max(whole, 1)
	if part > 0 && part < whole {
		rounded = min(max(rounded, 1), 99)
	}
	return fmt.Sprintf("%d%%", rounded)
}

func duration(d time.Duration) string {
	if d < time.Second {
		return fmt.Sprintf("%d ms", d.Milliseconds())
	}
	return fmt.Sprintf("%.1f s", d.Seconds())
}

// short abbreviates a hash or an address.
func short(text string) string {
	if len(text) <= 12 {
		return text
	}
	return text[:6] + "…" + text[len(text)-4:]
}

// words spells out an id such as trail_mix.
func words(id string) string {
	return strings.ReplaceAll(id, "_", " ")
}

func partyName(party report.Party) string {
	switch party {
	case report.Manager:
		return "Manager"
	case report.Trials:
		return "Trials"
	case report.Outsiders:
		return "Outsiders"
	case report.Unlisted:
		return "Unlisted"
	}
	return string(party)
}

// sentence dresses a message that was written to be part of a line.
func sentence(text string) string {
	if text = plaintext.Clean(text); text != "" && text[0] >= 'a' && text[0] <= 'z' {
		text = strings.ToUpper(text[:1]) + text[1:]
	}
	return strings.TrimSuffix(text, ".") + "."
}

// span is a stretch of strangers' text. A link shows its own address, and so cannot pass for another.
type span struct {
	Text   string
	IsLink bool
}

var webAddress = regexp.MustCompile(`\bhttps?://[^\s<>"]+`)

// spans finds the http and https addresses in a text.
func spans(text string) []span {
	text = plaintext.Clean(text)
	var found []span
	done := 0
	for _, match := range webAddress.FindAllStringIndex(text, -1) {
		address := strings.TrimRight(text[match[0]:match[1]], ".,;:!?'")
		if !strings.Contains(address, "(") {
			address = strings.TrimRight(address, ").,;:")
		}
		if parsed, err := url.Parse(address); err == nil && parsed.Host != "" && parsed.User == nil {
			found = append(found, span{Text: text[done:match[0]]}, span{Text: address, IsLink: true})
			done = match[0] + len(address)
		}
	}
	return append(found, span{Text: text[done:]})
}

// maxJSONBytes bounds what a page shows of an input or an output. The session has it whole.
const maxJSONBytes = 4000

func indentJSON(raw json.RawMessage) string {
	var text bytes.Buffer
	// Indenting deeply nested JSON multiplies its size, so a long value is shown as it came.
	if len(raw) > maxJSONBytes || json.Indent(&text, raw, "", "  ") != nil {
		text.Write(raw)
	}
	if text.Len() > maxJSONBytes {
		text.Truncate(maxJSONBytes)
		text.WriteString("…")
	}
	return plaintext.Clean(text.String())
}
