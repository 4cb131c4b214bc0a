package schemas

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"souk/internal/platform/plaintext"
	"souk/x402"
)

// The bounds on example requests, which travel in a header of every 402 and every payment.
const (
	MaxExamples     = 8
	MaxExampleBytes = 200
)

// examplesExtension names the x402 extension in which a seller says how people ask for its work.
const examplesExtension = "example-requests"

type examplesEntry struct {
	Info struct {
		Requests []string `json:"requests"`
	} `json:"info"`
	Schema json.RawMessage `json:"schema"`
}

const examplesSchema = `{"type":"object","required":["requests"],"properties":{"requests":{"type":"array","items":{"type":"string"}}}}`

// CheckExamples says what is wrong with a seller's example requests.
func CheckExamples(requests []string) error {
	if len(requests) > MaxExamples {
		return fmt.Errorf("there are %d, and the limit is %d", len(requests), MaxExamples)
	}
	if i := slices.IndexFunc(requests, isBadExample); i >= 0 {
		return fmt.Errorf("%.40q is not one line of text, of 1 to %d bytes", requests[i], MaxExampleBytes)
	}
	return nil
}

func isBadExample(request string) bool {
	return strings.TrimSpace(request) == "" || len(request) > MaxExampleBytes || !utf8.ValidString(request) || strings.ContainsFunc(request, unicode.IsControl)
}

// WithExamples gives the extensions of a 402, and with them the example requests if there are any.
func WithExamples(extensions x402.Extensions, requests []string) x402.Extensions {
	if len(requests) == 0 {
		return extensions
	}
	entry := examplesEntry{Schema: json.RawMessage(examplesSchema)}
	entry.Info.Requests = requests
	all := x402.Extensions{examplesExtension: plaintext.MustJSON(entry)}
	maps.Copy(all, extensions)
	return all
}

// examplesIn reads as many of the example requests in a stranger's 402 as are within bounds.
func examplesIn(extensions x402.Extensions) []string {
	var entry examplesEntry
	if json.Unmarshal(extensions[examplesExtension], &entry) != nil {
		return nil
	}
	requests := slices.DeleteFunc(entry.Info.Requests, isBadExample)
	return requests[:min(len(requests), MaxExamples)]
}
