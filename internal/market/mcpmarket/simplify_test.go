package mcpmarket

import (
	"encoding/json"
	"testing"

	"souk/internal/testkit/expect"
)

func TestEveryFieldOfAToolHasOneType(t *testing.T) {
	const defs = `"$defs": {"unit": {"enum": ["cm", "in"]}, "loop": {"$ref": "#/$defs/loop"}, "nest": {"items": {"$ref": "#/$defs/nest"}}}`
	for field, want := range map[string]string{
		`{}`:                         `{"type":"string"}`,
		`{"enum": ["a", "b", null]}`: `{"type":"string","enum":["a","b"]}`,
		`{"enum": [1, 2]}`:           `{"type":"integer","description":"One of: 1, 2."}`,
		`{"type": ["null", "boolean", "string"]}`:                                     `{"type":"boolean"}`,
		`{"anyOf": [{"type": "integer"}, {"type": "number"}]}`:                        `{"type":"number"}`,
		`{"anyOf": [{"type": "integer"}, {"type": "string"}]}`:                        `{"type":"integer"}`,
		`{"oneOf": [{"const": "a"}, {"const": "b"}]}`:                                 `{"type":"string","enum":["a","b"]}`,
		`{"anyOf": [{"const": "a"}, {"type": "string"}]}`:                             `{"type":"string"}`,
		`{"anyOf": [{"$ref": "#/$defs/unit"}, {"type": "null"}]}`:                     `{"type":"string","enum":["cm","in"]}`,
		`{"allOf": [{"$ref": "#/$defs/unit"}]}`:                                       `{"type":"string","enum":["cm","in"]}`,
		`{"$ref": "#/$defs/loop"}`:                                                    `{"type":"string"}`,
		`{"type": "array"}`:                                                           `{"type":"array","items":{"type":"string"}}`,
		`{"type": "array", "prefixItems": [{"type": "integer"}, {"type": "number"}]}`: `{"type":"array","description":"In order: integer, number.","items":{"type":"number"}}`,
		`{"$ref": "#/$defs/nest"}`:                                                    `{"type":"array","items":{"type":"array","items":{"type":"array","items":{"type":"array","items":{"type":"string"}}}}}`,
	} {
		tool := listedSchema(json.RawMessage(`{` + defs + `, "properties": {"f": ` + field + `}}`))
		if got := string(expect.Must(json.Marshal(tool.Properties["f"]))); got != want {
			t.Errorf("%s became %s, want %s", field, got, want)
		}
	}
}
