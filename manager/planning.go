package manager

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"souk/internal/market/catalog"
	"souk/internal/model/session"
	"souk/internal/platform/plaintext"
	"souk/manager/internal/plan"
	"souk/manager/internal/planner"
)

// planFor gives a request's plan: the one job that it names, or else what a planner makes of its words.
func (m *Manager) planFor(ctx context.Context, row sessionRow, earlier *plan.Earlier, snapshot *catalog.Snapshot) plan.Plan {
	name := row.Choice.Capability
	switch {
	case name != "" && len(snapshot.Bucket(name)) == 0:
		return plan.Plan{Planner: session.PlannedDirectly, Declined: fmt.Sprintf("No agent is listed for %s now.", name)}
	case row.Choice.IsDirect():
		return m.directPlan(ctx, row.Choice, snapshot)
	}
	request := plan.Request{
		Query: row.Query, Text: row.Text, Files: row.files(), Roles: m.rolesOf(ctx, snapshot, snapshot.Capabilities()),
		Now: row.Created.Time(), Earlier: earlier, Capability: name,
	}
	planned := planner.Plan(ctx, m.cfg.Model, request)
	planned.Notes = append(planned.Notes, omissions(request, planned)...)
	isChosen := func(step plan.Step) bool { return step.Capability == name }
	if name != "" && len(planned.Steps) > 0 && !slices.ContainsFunc(planned.Steps, isChosen) {
		return plan.Plan{Planner: planned.Planner, Declined: fmt.Sprintf("souk cannot make a job for %s of this request.", name)}
	}
	return planned
}

func (m *Manager) directPlan(ctx context.Context, choice session.Choice, snapshot *catalog.Snapshot) plan.Plan {
	name := choice.Capability
	role := m.rolesOf(ctx, snapshot, []string{name})[0]
	step := plan.Step{ID: "s1", Role: role.Name, Capability: name, Needs: []string{}, Input: choice.Input}
	if err := cmp.Or(role.Check(step), checkFieldNames(role, step.Input)); err != nil {
		return plan.Plan{Planner: session.PlannedDirectly, Declined: fmt.Sprintf("The input does not suit %s: %s.", name, plaintext.Line(err.Error(), 200))}
	}
	return plan.Plan{Planner: session.PlannedDirectly, Steps: []plan.Step{step}}
}

// checkFieldNames refuses a field that the role does not describe, unless its schema speaks of others. The worker would
// ignore it: "qty" would buy one of a thing, and a misspelt idempotency key would buy it twice.
func checkFieldNames(role plan.Role, input json.RawMessage) error {
	schema := role.Schema()
	if len(schema.Properties) == 0 || schema.AdditionalProperties != nil ||
		len(schema.PatternProperties)+len(schema.AllOf)+len(schema.AnyOf)+len(schema.OneOf) > 0 {
		return nil
	}
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(input, &fields); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if schema.Properties[name] == nil {
			return fmt.Errorf("it has no field %.40q", name)
		}
	}
	return nil
}
