package plan

import (
	"encoding/json"
	"testing"
)

func TestAListingsOutputIsPassedOnAsProse(t *testing.T) {
	for output, want := range map[string]string{
		`{"text": "Sunny in Oslo", "temp": 4}`:                  "Sunny in Oslo",
		`{"translation": "bonjour", "language": "fr"}`:          "bonjour",
		`{"result": "bonjour", "language": "fr"}`:               "bonjour",
		`{"forecast": "Sunny"}`:                                 "Sunny",
		`{"city": "Oslo", "days": [{"high": 4.50}], "x": null}`: "city: Oslo\ndays 1 high: 4.50",
	} {
		if got := asText(json.RawMessage(output)); got != want {
			t.Errorf("%s: got %q", output, got)
		}
	}
}
