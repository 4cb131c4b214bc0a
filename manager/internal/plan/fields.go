package plan

import (
	"bytes"
	"encoding/json"
	"fmt"
	"iter"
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
func Fields(output json.RawMessage, most int) (lines []string) {
	for path, value := range Leaves(output) {
		if len(lines) == most {
			break
		}
		lines = append(lines, strings.TrimPrefix(fmt.Sprint(path, ": ", value), ": "))
	}
	return lines
}

// Path leads to a value within some JSON.
type Path struct {
	// Field is the innermost name.
	Field string
	whole string
}

// String gives each name and each place in an array, such as "items 2 title".
func (p Path) String() string {
	return p.whole
}

func (p Path) with(part any) string {
	return plaintext.Line(fmt.Sprint(p.whole, " ", part), maxPathRunes)
}

// Leaves visits each string, json.Number and bool in some JSON, at any depth, with fields in the order of their names.
func Leaves(encoded json.RawMessage) iter.Seq2[Path, any] {
	return func(yield func(Path, any) bool) { walk(Path{}, Decode(encoded), yield) }
}

func walk(path Path, value any, yield func(Path, any) bool) bool {
	switch value := value.(type) {
	case nil:
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(value)) {
			if !walk(Path{name, path.with(name)}, value[name], yield) {
				return false
			}
		}
	case []any:
		for i, item := range value {
			if !walk(Path{path.Field, path.with(i + 1)}, item, yield) {
				return false
			}
		}
	default:
		return yield(path, value)
	}
	return true
}

// Decode reads JSON whose shape only a listing's seller knows, and keeps the digits of its numbers. What is not JSON is nil.
func Decode(encoded json.RawMessage) (value any) {
	decoder := json.NewDecoder(bytes.NewReader(encoded))
	decoder.UseNumber()
	_ = decoder.Decode(&value)
	return value
}
