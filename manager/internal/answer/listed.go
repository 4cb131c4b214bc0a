package answer

import (
	"encoding/json"
	"strings"

	"souk/internal/model/session"
	"souk/manager/internal/plan"
)

// maxFields bounds how much of an unknown output is shown. The session holds all of it.
const maxFields = 30

// listedResult words the output of an operator's worker, and names its files.
func listedResult(step session.Step) string {
	var lines []string
	if step.Output = session.WithoutFiles(step.Output, step.Files); len(step.Files) == 0 || len(plan.Fields(step.Output, 1)) > 0 {
		lines = append(lines, listedOutput(step))
	}
	for _, file := range step.Files {
		lines = append(lines, "File: "+line(file.String()))
	}
	return strings.Join(lines, "\n")
}

// listedOutput gives an output's text, or else its fields, one to a line.
func listedOutput(step session.Step) string {
	var output struct {
		Text string `json:"text"`
	}
	_ = json.Unmarshal(step.Output, &output) // A text of another type is shown among the fields.
	if text := strings.TrimSpace(output.Text); text != "" {
		return text
	}
	lines := plan.Fields(step.Output, maxFields+1)
	for i := range lines {
		lines[i] = line(lines[i])
	}
	if len(lines) == 0 {
		return "The " + line(step.Capability) + " job is done."
	}
	if len(lines) > maxFields {
		lines = append(lines[:maxFields], "… and more, in the step's output")
	}
	return line(step.Capability) + ":\n  " + strings.Join(lines, "\n  ")
}
