package plan

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"souk/internal/model/capability"
	"souk/internal/platform/plaintext"
)

// maxPathRunes bounds the name of a line, which would repeat a stranger's long key for each value under it.
const maxPathRunes = 120

// proseFields are the names under which operators' workers give a text.
var proseFields = strings.Fields("text translation translatedText translated_text answer result output content")

// listedProse is the prose in the output of an operator's worker: its text, its only field, or else all its fields, one
// to a line.
func listedProse(output json.RawMessage) string {
	var object map[string]json.RawMessage
	_ = json.Unmarshal(output, &object) // What is not an object has no names.
	names := proseFields
	if len(object) == 1 {
		names = slices.Collect(maps.Keys(object))
	}
	for _, name := range names {
		var text string
		if json.Unmarshal(object[name], &text) == nil && text != "" {
			return text
		}
	}
	return strings.Join(Fields(output, capability.MaxInputBytes/2), "\n")
}

// Fields words an output as lines of "name: value". It stops after most lines.
func Fields(output json.RawMessage, most int) []string {
	var root any
	decoder := json.NewDecoder(bytes.NewReader(output))
	decoder.UseNumber()
	_ = decoder.Decode(&root) // What is not JSON has no fields.
	var lines []string
	var walk func(path string, value any)
	walk = func(path string, value any) {
		if len(lines) == most {
			return
		}
		path = plaintext.Line(path, maxPathRunes)
		switch value := value.(type) {
		case nil:
		case map[string]any:
			for _, name := range slices.Sorted(maps.Keys(value)) {
				walk(path+" "+name, value[name])
			}
		case []any:
			for i, item := range value {
				walk(fmt.Sprint(path, " ", i+1), item)
			}
		default:
			lines = append(lines, strings.TrimPrefix(fmt.Sprint(path, ": ", value), ": "))
		}
	}
	walk("", root)
	return lines
}
