package plan

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"souk/internal/model/capability"
	"souk/internal/platform/plaintext"
)

// Materials is what a step's references may draw on.
type Materials struct {
	// Text is the supplied document.
	Text string
	// Outputs holds, by step id, the output of every step that this one needs.
	Outputs map[string]json.RawMessage
	// Fetch returns the readable text of a page.
	Fetch func(ctx context.Context, url string) (string, error)
	// File returns the file that a step gave, in base64.
	File func(Reference) (string, error)
}

// Resolve returns the step's real input, with its references filled in and checked against the capability.
func (s Step) Resolve(ctx context.Context, m Materials) (json.RawMessage, error) {
	input, err := s.fill(func(field string, r Reference) (string, error) { return s.lookUp(ctx, m, field, r) })
	if err != nil {
		return nil, err
	}
	if len(input) > capability.MaxInputBytes {
		return nil, fmt.Errorf("the input for %s has %d bytes; the limit is %d", s.Capability, len(input), capability.MaxInputBytes)
	}
	if err := capability.CheckInput(s.Capability, input); err != nil {
		return nil, fmt.Errorf("the input for %s: %w", s.Capability, err)
	}
	return input, nil
}

func (s Step) fill(value func(field string, r Reference) (string, error)) (json.RawMessage, error) {
	if len(s.Templates) == 0 {
		return s.Input, nil
	}
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(s.Input, &fields); err != nil {
		return nil, fmt.Errorf("the input of step %s: %w", s.ID, err)
	}
	for _, field := range s.Templates {
		var template string
		if err := json.Unmarshal(fields[field], &template); err != nil {
			return nil, fmt.Errorf("the field %q of step %s: %w", field, s.ID, err)
		}
		filled, err := Expand(template, func(r Reference) (string, error) { return value(field, r) })
		if err != nil {
			return nil, err
		}
		fields[field] = plaintext.MustJSON(filled)
	}
	return plaintext.MustJSON(fields), nil
}

func (s Step) lookUp(ctx context.Context, m Materials, field string, r Reference) (string, error) {
	switch {
	case slices.Contains(s.FileFields, field) && (m.File == nil || r == Supplied || r.IsPage()):
		return "", fmt.Errorf("%.40q takes a file that a worker returned", field)
	case slices.Contains(s.FileFields, field):
		return m.File(r)
	case r == Supplied:
		return m.Text, nil
	case r.IsPage() && m.Fetch == nil:
		return "", errors.New("pages cannot be fetched here")
	case r.IsPage():
		return m.Fetch(ctx, string(r))
	}
	output, ok := m.Outputs[string(r)]
	if !ok {
		return "", fmt.Errorf("step %s has no output", r)
	}
	if !WantsNumber(s.Capability, field) {
		if text := asText(output); text != "" {
			return text, nil
		}
		return "", fmt.Errorf("step %s gave nothing that can be read as text", r)
	}
	number, err := asNumber(output)
	if err != nil {
		return "", fmt.Errorf("step %s: %w", r, err)
	}
	if strings.HasPrefix(number, "-") && s.Capability == capability.Math {
		return "(" + number + ")", nil
	}
	return number, nil
}

// WantsNumber says whether a reference in a capability's field stands for a number: a result, or the price of one unit.
// Anywhere else it stands for text.
func WantsNumber(name, field string) bool {
	return name == capability.Math || name == capability.Price && field == "amount"
}
