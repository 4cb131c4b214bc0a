package answer

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"souk/internal/model/capability"
	"souk/internal/model/session"
	"souk/internal/platform/plaintext"
	"souk/manager/internal/plan"
)

// notesOf is the section that ends an answer.
func notesOf(s session.Session, more ...string) string {
	notes := slices.Concat(uncheckedNotes(s.Steps), s.Notes, more)
	for i, note := range notes {
		notes[i] = "Note: " + line(note)
	}
	return strings.Join(notes, "\n")
}

// uncheckedNotes names each unproven worker whose output is in the answer, as a step's or as a part of a report.
func uncheckedNotes(steps []session.Step) (notes []string) {
	for _, step := range steps {
		var report capability.ResearchOutput
		if step.Capability == capability.Research {
			_ = json.Unmarshal(step.Output, &report) // A step that was not done has no report.
		}
		for _, hire := range slices.Concat(step.Hires, report.Hires) {
			note := fmt.Sprintf("The worker %s is unchecked: it is not trusted here and has passed no trials, and no proven worker could do its job.",
				plaintext.Line(hire.Agent, 48))
			if hire.Unchecked && hire.Status == session.HirePaid {
				notes = plan.AddNotes(notes, note)
			}
		}
	}
	return notes
}
