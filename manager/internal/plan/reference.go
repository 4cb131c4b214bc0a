package plan

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// A template is a string with references in double braces: {{s1}} for the output of a step, {{text}} for the supplied
// document, and {{https://example.com/}} for a page.
const (
	opening = "{{"
	closing = "}}"
)

// Reference is something that is not known until a step is about to run.
type Reference string

// Supplied refers to the supplied document.
const Supplied Reference = "text"

// StepID names the step at an index of a plan.
func StepID(index int) string {
	return fmt.Sprintf("s%d", index+1)
}

// IsPage says whether the reference is the URL of a page.
func (r Reference) IsPage() bool {
	lower := strings.ToLower(string(r))
	return strings.HasPrefix(lower, "http://") || strings.HasPrefix(lower, "https://")
}

// Template writes the reference as it stands in a template.
func (r Reference) Template() string {
	return opening + string(r) + closing
}

// Text is the user's own words, or a template that will be filled in.
type Text struct {
	Value      string
	IsTemplate bool
}

// Text is the template that stands for just this reference.
func (r Reference) Text() Text {
	return Text{Value: r.Template(), IsTemplate: true}
}

// Templates gives a step's Templates, if this text is the value of a field.
func (t Text) Templates(field string) []string {
	if t.IsTemplate {
		return []string{field}
	}
	return nil
}

// Literal makes text safe to put in a template.
func Literal(text string) string {
	for strings.Contains(text, opening) {
		text = strings.ReplaceAll(text, opening, "{ {")
	}
	return text
}

// Expand replaces each reference in a template. It makes one pass, so that braces in a filled-in value stay as they are.
func Expand(template string, value func(Reference) (string, error)) (string, error) {
	var out strings.Builder
	for {
		before, rest, opened := strings.Cut(template, opening)
		name, after, closed := strings.Cut(rest, closing)
		if !opened || !closed {
			return out.String() + template, nil
		}
		filled, err := value(Reference(strings.TrimSpace(name)))
		if err != nil {
			return "", err
		}
		out.WriteString(before)
		out.WriteString(filled)
		template = after
	}
}

// Mask puts one text in the place of every reference in a template.
func Mask(template, with string) string {
	masked, _ := Expand(template, func(Reference) (string, error) { return with, nil }) // The callback never fails.
	return masked
}

// NewStep makes a step for a role, and works out from its templates which steps it needs.
func NewStep(id string, role Role, input json.RawMessage, templates []string) Step {
	step := Step{ID: id, Role: role.Name, Capability: role.Capability, Needs: []string{}, Input: input, Templates: templates}
	step.FileFields = role.fileFields(templates)
	for _, r := range step.References() {
		if r != Supplied && r != EarlierFile && !r.IsPage() && !slices.Contains(step.Needs, string(r)) {
			step.Needs = append(step.Needs, string(r))
		}
	}
	return step
}

// References lists what the step's templates refer to.
func (s Step) References() []Reference {
	var found []Reference
	// A malformed input refers to nothing; Role.Check reports it.
	_, _ = s.fill(func(_ string, r Reference) (string, error) {
		found = append(found, r)
		return "", nil
	})
	return found
}
