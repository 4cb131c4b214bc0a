package manager

import (
	"context"
	"encoding/json"
	"fmt"

	"souk/internal/catalog"
	"souk/internal/plaintext"
	"souk/internal/session"
	"souk/manager/internal/plan"
	"souk/manager/internal/planner"
)

// byCaller stands for the planner of a job that its caller spelt out.
const byCaller = "direct"

// planFor gives a request's plan: the one job that it names, or else what a planner makes of its words.
func (m *Manager) planFor(ctx context.Context, request session.Request, snapshot *catalog.Snapshot) plan.Plan {
	name := request.Choice.Capability
	if name == "" {
		return planner.Plan(ctx, m.cfg.Model, plan.Request{Query: request.Query, Text: request.Text, Roles: m.roles(ctx, snapshot)})
	}
	if len(snapshot.Bucket(name)) == 0 {
		return plan.Plan{Planner: byCaller, Declined: fmt.Sprintf("No agent is listed for %s now.", name)}
	}
	role := m.rolesOf(ctx, snapshot, []string{name})[0]
	step := plan.Step{ID: "s1", Role: role.Name, Capability: name, Needs: []string{}, Input: json.RawMessage(request.Text)}
	if err := role.Check(step); err != nil {
		return plan.Plan{Planner: byCaller, Declined: fmt.Sprintf("The input does not suit %s: %s.", name, plaintext.Line(err.Error(), 200))}
	}
	return plan.Plan{Planner: byCaller, Steps: []plan.Step{step}}
}
