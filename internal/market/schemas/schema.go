// Package schemas reads the JSON Schemas by which operators describe their workers' input, and fetches them from
// the workers' 402s.
package schemas

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// MaxBytes bounds a schema, which travels in a header of every 402 and every payment.
const MaxBytes = 16 << 10

// maxFields bounds a planner's work on one input.
const maxFields = 64

var errTooLarge = fmt.Errorf("it has over %d bytes", MaxBytes)

// Input is a checked schema of a JSON object. It refers to nothing, so it means the same inside another document.
type Input struct {
	JSON     json.RawMessage
	root     *jsonschema.Schema
	resolved *jsonschema.Resolved
}

// Parse reads a schema. It writes out the references within the document, and refuses any other.
func Parse(source []byte) (*Input, error) {
	flat, dropped, err := flatten(source)
	if err != nil {
		return nil, err
	}
	if len(dropped) > 0 {
		return nil, fmt.Errorf("the reference %.80q leads outside the schema or back to itself, and is never followed", dropped[0])
	}
	return compile(flat)
}

func compile(flat json.RawMessage) (*Input, error) {
	input := &Input{JSON: flat, root: &jsonschema.Schema{}}
	err := json.Unmarshal(flat, input.root)
	if err == nil {
		input.resolved, err = input.root.Resolve(nil)
	}
	if err != nil {
		return nil, fmt.Errorf("it is not a JSON Schema: %w", err)
	}
	if input.root.Type != "object" && (input.root.Type != "" || input.root.Properties == nil) {
		return nil, errors.New(`it must describe an object: {"type":"object","properties":{…}}`)
	}
	if max(len(input.root.Properties), len(input.root.Required)) > maxFields {
		return nil, fmt.Errorf("it has over %d fields", maxFields)
	}
	return input, nil
}

// Either makes one schema of several that disagree: it has the fields of any, and needs those that all of them need.
// A nil schema stands for the default input, which is a "query".
func Either(sources ...json.RawMessage) json.RawMessage {
	merged := jsonschema.Schema{Type: "object", Properties: map[string]*jsonschema.Schema{}}
	for i, source := range sources {
		var one jsonschema.Schema
		if json.Unmarshal(source, &one) != nil {
			one = jsonschema.Schema{Properties: map[string]*jsonschema.Schema{"query": {Type: "string"}}, Required: []string{"query"}}
		}
		if i == 0 {
			merged.Required = one.Required
		}
		merged.Required = slices.DeleteFunc(merged.Required, func(name string) bool { return !slices.Contains(one.Required, name) })
		for name, field := range one.Properties {
			if earlier, ok := merged.Properties[name]; ok && (earlier == nil || field == nil || earlier.Type != field.Type) {
				field = &jsonschema.Schema{}
			} else if ok && !reflect.DeepEqual(earlier, field) {
				field = &jsonschema.Schema{Type: field.Type}
			}
			merged.Properties[name] = field
		}
	}
	encoded, err := json.Marshal(merged)
	if err != nil || len(encoded) > MaxBytes {
		return slices.MinFunc(sources, func(a, b json.RawMessage) int { return len(a) - len(b) })
	}
	return encoded
}

// OfStrings is the schema of an object that needs these fields, each a string.
func OfStrings(names ...string) (*Input, error) {
	schema := jsonschema.Schema{Type: "object", Properties: map[string]*jsonschema.Schema{}, Required: names}
	for _, name := range names {
		schema.Properties[name] = &jsonschema.Schema{Type: "string"}
	}
	encoded, err := json.Marshal(schema)
	if err != nil {
		return nil, err
	}
	return Parse(encoded)
}

// Has says whether the schema names a field.
func (in *Input) Has(field string) bool {
	_, ok := in.root.Properties[field]
	return ok
}

// Check says what is wrong with an input.
func (in *Input) Check(input []byte) error {
	var value any
	if err := json.Unmarshal(input, &value); err != nil {
		return fmt.Errorf("bad JSON: %w", err)
	}
	if err := in.resolved.Validate(value); err != nil {
		return errors.New(strings.NewReplacer("validating root: ", "", "validating /properties/", "").Replace(err.Error()))
	}
	return nil
}

// Example makes up an input from the schema's own examples, defaults and types. It may not meet every rule.
func (in *Input) Example() json.RawMessage {
	encoded, _ := json.Marshal(example(in.root)) // It holds only what was decoded from JSON.
	return encoded
}

func example(schema *jsonschema.Schema) any {
	switch {
	case schema == nil:
		return "example"
	case len(schema.Examples) > 0:
		return schema.Examples[0]
	case schema.Default != nil:
		return schema.Default
	case schema.Const != nil:
		return *schema.Const
	case len(schema.Enum) > 0:
		return schema.Enum[0]
	case schema.Type == "object" || schema.Properties != nil:
		fields := map[string]any{}
		for _, name := range schema.Required {
			fields[name] = example(schema.Properties[name])
		}
		return fields
	case schema.Type == "array":
		return []any{example(schema.Items)}
	case schema.Type == "boolean":
		return true
	case schema.Minimum != nil:
		return *schema.Minimum
	case schema.Type == "integer" || schema.Type == "number":
		return 1
	}
	return "example"
}
