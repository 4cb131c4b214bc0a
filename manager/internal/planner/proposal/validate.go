package proposal

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"souk/internal/model/capability"
	"souk/internal/platform/plaintext"
	"souk/manager/internal/plan"
)

// graph holds the steps that have passed so far.
type graph struct {
	request plan.Request
	steps   []plan.Step
	// index finds a step by the id that the model gave it.
	index map[string]int
}

// validate checks every proposed step against the catalog, the request and the steps before it, and renumbers them.
// A step may refer only to earlier ones, so there can be no cycle.
func validate(proposed []step, request plan.Request) ([]plan.Step, error) {
	if len(proposed) > plan.MaxSteps {
		return nil, fmt.Errorf("%d steps are too many; the limit is %d", len(proposed), plan.MaxSteps)
	}
	g := graph{request: request, steps: []plan.Step{}, index: map[string]int{}}
	for i, s := range proposed {
		s.ID = cmp.Or(s.ID, plan.StepID(i))
		if err := g.add(s); err != nil {
			return nil, fmt.Errorf("step %.20s: %w", s.ID, err)
		}
	}
	return g.steps, nil
}

func (g *graph) add(s step) error {
	if _, taken := g.index[s.ID]; taken {
		return errors.New("its id is used twice")
	}
	role, err := g.role(cmp.Or(s.Capability, s.Role))
	if err != nil {
		return err
	}
	for _, need := range s.Needs {
		if _, ok := g.index[need]; !ok {
			return fmt.Errorf("it needs %.20q, which is not an earlier step", need)
		}
	}
	input, templates, err := g.input(role, s.Input)
	if err != nil {
		return err
	}
	step := plan.NewStep(plan.StepID(len(g.steps)), role, input, templates)
	if err := cmp.Or(role.Check(step), checkGrounded(step, g.request)); err != nil {
		return err
	}
	// A step that is proposed twice is bought once.
	at := slices.IndexFunc(g.steps, func(o plan.Step) bool { return o.Capability == step.Capability && bytes.Equal(o.Input, step.Input) })
	if at < 0 {
		at, g.steps = len(g.steps), append(g.steps, step)
	}
	g.index[s.ID] = at
	return nil
}

// role finds a capability, or a standard one by the name of its role. A listing cannot claim a name that way.
func (g *graph) role(name string) (plan.Role, error) {
	wanted := strings.ToLower(name)
	for _, spec := range capability.Standard() {
		if strings.EqualFold(spec.Role, name) {
			wanted = spec.Name
		}
	}
	if role, ok := g.request.Role(wanted); ok {
		return role, nil
	}
	return plan.Role{}, fmt.Errorf("%.40q is not a listed capability", name)
}

// input keeps the fields that the role has, and rewrites their references to the plan's own step ids.
func (g *graph) input(role plan.Role, proposed map[string]json.RawMessage) (json.RawMessage, []string, error) {
	fields := map[string]json.RawMessage{}
	var templates []string
	known := role.Schema().Properties
	for _, name := range slices.Sorted(maps.Keys(proposed)) {
		value := proposed[name]
		if known[name] == nil || string(value) == "null" || string(value) == `""` {
			continue
		}
		fields[name] = value
		var text string
		if json.Unmarshal(value, &text) != nil {
			if role.Capability == capability.Price && name == "amount" {
				fields[name] = plaintext.MustJSON(string(value))
			}
			continue
		}
		if role.Capability == capability.Price && name != "amount" {
			text = strings.ToUpper(text)
		}
		refers := false
		text, err := plan.Expand(text, func(r plan.Reference) (string, error) {
			refers = true
			return g.rewrite(r, role, name)
		})
		if err != nil {
			return nil, nil, err
		}
		if fields[name] = plaintext.MustJSON(text); refers {
			templates = append(templates, name)
		}
	}
	return plaintext.MustJSON(fields), templates, nil
}

func (g *graph) rewrite(r plan.Reference, role plan.Role, field string) (string, error) {
	wantsNumber := plan.WantsNumber(role.Capability, field)
	at, isStep := g.index[string(r)]
	switch {
	case !isStep && wantsNumber:
		return "", fmt.Errorf("%.40q is not an earlier step that gives a number", r)
	case r == plan.Supplied && g.request.Text == "":
		return "", errors.New("no document is supplied")
	case r.IsPage() && !slices.Contains(urlsIn(g.request.Query), string(r)):
		return "", fmt.Errorf("the URL %.80q is not in the request", r)
	case r == plan.Supplied, r.IsPage():
		return r.Template(), nil
	case !isStep:
		return "", fmt.Errorf("%.40q is not an earlier step", r)
	}
	earlier := g.steps[at]
	template := plan.Reference(earlier.ID).Template()
	if !wantsNumber || earlier.Capability == capability.Math {
		return template, nil
	}
	if earlier.Capability != capability.Price {
		return "", fmt.Errorf("step %.20s gives no number", r)
	}
	// A reference gives the price of one unit, and the model was promised the value of the amount.
	var priced capability.PriceInput
	if json.Unmarshal(earlier.Input, &priced) == nil && priced.Amount != "" && priced.Amount != "1" {
		return "(" + string(priced.Amount) + " * " + template + ")", nil
	}
	return template, nil
}
