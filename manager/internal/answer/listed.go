package answer

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"souk/internal/model/session"
)

// maxFields bounds how much of an unknown output is shown. The session holds all of it.
const maxFields = 30

// listedResult words the output of an operator's worker: its text, or else its fields, one to a line.
func listedResult(step session.Step) string {
	var output map[string]any
	decoder := json.NewDecoder(bytes.NewReader(step.Output))
	decoder.UseNumber()
	_ = decoder.Decode(&output) // What is not an object has no fields to show.
	if text, _ := output["text"].(string); strings.TrimSpace(text) != "" {
		return strings.TrimSpace(text)
	}
	lines := fields(nil, "", output)
	if len(lines) == 0 {
		return "The " + line(step.Capability) + " job is done."
	}
	if len(lines) > maxFields {
		lines = append(lines[:maxFields], "… and more, in the step's output")
	}
	return line(step.Capability) + ":\n  " + strings.Join(lines, "\n  ")
}

func fields(lines []string, path string, value any) []string {
	if len(lines) > maxFields {
		return lines
	}
	switch value := value.(type) {
	case nil:
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(value)) {
			lines = fields(lines, line(path+" "+name), value[name])
		}
	case []any:
		for i, item := range value {
			lines = fields(lines, line(fmt.Sprint(path, " ", i+1)), item)
		}
	default:
		lines = append(lines, path+": "+line(fmt.Sprint(value)))
	}
	return lines
}
