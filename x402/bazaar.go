package x402

import (
	"encoding/json"
	"errors"
	"fmt"
)

const bazaarExtension = "bazaar"

// DescribeInput makes the bazaar extension for a route that takes JSON by POST, so that buyers and catalogs can learn
// what to send. The example must satisfy the JSON Schema.
func DescribeInput(schema, example json.RawMessage) (Extensions, error) {
	if !json.Valid(schema) {
		return nil, errors.New("x402: the input's schema is not JSON")
	}
	if !json.Valid(example) {
		return nil, errors.New("x402: the input's example is not JSON")
	}
	return Extensions{bazaarExtension: fmt.Appendf(nil,
		`{"info":{"input":{"type":"http","method":"POST","bodyType":"json","body":%s}},`+
			`"schema":{"type":"object","required":["input"],"properties":{"input":{"type":"object",`+
			`"required":["type","method","bodyType","body"],"properties":{"type":{"const":"http"},"method":{"const":"POST"},`+
			`"bodyType":{"const":"json"},"body":%s}}}}}`,
		example, schema)}, nil
}

// InputSchema gives the JSON Schema of the request's body from the bazaar extension, or nil if there is none.
func (e Extensions) InputSchema() json.RawMessage {
	var entry struct {
		Schema struct {
			Properties struct {
				Input struct {
					Properties struct {
						Body json.RawMessage `json:"body"`
					} `json:"properties"`
				} `json:"input"`
			} `json:"properties"`
		} `json:"schema"`
	}
	if json.Unmarshal(e[bazaarExtension], &entry) != nil {
		return nil
	}
	return entry.Schema.Properties.Input.Properties.Body
}
