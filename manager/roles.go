package manager

import (
	"context"
	"slices"

	"souk/internal/capability"
	"souk/internal/catalog"
	"souk/internal/registry"
	"souk/manager/internal/plan"
)

// roles describes each bucket: a standard one in our words, any other in those of its most reputable agent.
func (m *Manager) roles(_ context.Context, snapshot *catalog.Snapshot) []plan.Role {
	var all []plan.Role
	for _, name := range snapshot.Capabilities() {
		if spec, ok := capability.Lookup(name); ok {
			all = append(all, plan.Role{Capability: name, Name: spec.Role, Description: spec.Description, InputSchema: spec.InputSchema})
			continue
		}
		leader := slices.MaxFunc(snapshot.Bucket(name), func(a, b registry.Agent) int { return int(a.Reputation - b.Reputation) })
		all = append(all, plan.Role{Capability: name, Name: leader.Role, Description: leader.Description})
	}
	return all
}
