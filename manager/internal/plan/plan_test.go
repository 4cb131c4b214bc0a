package plan

import (
	"context"
	"encoding/json"
	"strings"
	"testing"

	"souk/internal/platform/plaintext"
)

func TestResolve(t *testing.T) {
	materials := Materials{
		Text: "Mine {{s1}} <b>",
		Outputs: map[string]json.RawMessage{
			"s1": json.RawMessage(`{"items": [{"title": "One\nthing", "url": "u"}, {"title": "Two {{text}}?", "url": "u"}]}`),
			"s2": json.RawMessage(`{"symbol": "XLM", "currency": "EUR", "price": 0.4, "source": "x", "asOf": "y", "value": "999"}`),
			"s3": json.RawMessage(`{"result": "-3"}`),
			"s4": json.RawMessage(`{"result": "9^9^9", "text": "Bonjour"}`),
		},
		Fetch: func(_ context.Context, url string) (string, error) { return "page at " + url, nil },
	}
	for _, c := range []struct{ capability, field, template, want string }{
		{"summarize", "text", "{{text}}", `"Mine {{s1}} <b>"`},
		{"summarize", "text", "{{s1}}", `"One thing.\nTwo {{text}}?"`},
		{"sentiment", "text", "{{s4}}", `"Bonjour"`},
		{"sentiment", "text", "{{https://example.com/}}", `"page at https://example.com/"`},
		{"translate", "query", Literal("{{{s3}}") + " {{s2}}", `"{ { {s3}} 1 XLM costs 0.4 EUR."`},
		{"math", "expression", "250 * {{s2}} + {{s3}}^2", `"250 * 0.4 + (-3)^2"`},
		{"math", "expression", "{{s4}} + 1", "holds no number"},
		{"math", "expression", "{{s9}} + 1", "has no output"},
		{"news", "topic", strings.Repeat("{{s1}}", 20), "the limit is 300"},
	} {
		// A plan must mean the same after it has been stored.
		var step Step
		stored := plaintext.MustJSON(NewStep("s5", Role{Capability: c.capability}, plaintext.MustJSON(map[string]string{c.field: c.template}), []string{c.field}))
		if err := json.Unmarshal(stored, &step); err != nil {
			t.Fatal(err)
		}
		input, err := step.Resolve(t.Context(), materials)
		if err != nil && !strings.Contains(err.Error(), c.want) || err == nil && string(input) != `{"`+c.field+`":`+c.want+`}` {
			t.Errorf("%s: got %s, %v; want %s", c.template, input, err, c.want)
		}
	}
}

func TestOddSchemasHarmOnlyTheirListing(t *testing.T) {
	step := Step{Capability: "odd", Input: json.RawMessage(`{"query": "x"}`)}
	for _, schema := range []string{
		`7`, `null`, `{"properties": {"query": null}}`, `{"properties": {}, "$ref": "#"}`, `{"properties": {"query": {"pattern": "("}}}`,
		`{"properties": {"query": {"$ref": "#/properties/query"}}}`, `{"properties": {}, "allOf": [null]}`,
	} {
		if err := (Role{Capability: "odd", InputSchema: json.RawMessage(schema)}).Check(step); err != nil {
			t.Errorf("%s: %v", schema, err)
		}
	}
}
