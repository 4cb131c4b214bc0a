package plan

import (
	"context"
	"encoding/json"
)

// Prose is what a step of the earlier query gave, as text. It is empty if the step was not done.
func (e Earlier) Prose(step Step) string {
	output, done := e.Outputs[step.ID]
	if !done {
		return ""
	}
	return asText(output)
}

// TextOf is the text that a step of the earlier query worked on. A page is not kept, so it is given as a template.
func (e Earlier) TextOf(step Step) Text {
	if refs := step.References(); len(refs) == 1 && refs[0].IsPage() {
		return refs[0].Text()
	}
	var in struct{ Text string }
	input, err := step.Resolve(context.Background(), Materials{Text: e.Text, Outputs: e.Outputs})
	if err != nil || json.Unmarshal(input, &in) != nil {
		return Text{}
	}
	return Text{Value: in.Text}
}
