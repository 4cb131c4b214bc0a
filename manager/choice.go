package manager

import (
	"context"
	"fmt"
	"slices"

	"souk/internal/chain/registry"
	"souk/internal/market/catalog"
	"souk/internal/model/session"
	"souk/manager/internal/plan"
)

// barredBy applies a user's pins and exclusions to one step. A pin leaves the other capabilities free.
func barredBy(choice session.Choice, step plan.Step, snapshot *catalog.Snapshot) func(registry.Agent) string {
	pinned := slices.ContainsFunc(choice.Pin, func(id string) bool {
		agent, _ := snapshot.Agent(id)
		return agent.Capability == step.Capability
	})
	return func(agent registry.Agent) string {
		switch {
		case slices.Contains(choice.Exclude, agent.ID):
			return session.Excluded
		case pinned && !slices.Contains(choice.Pin, agent.ID), step.Seller != nil && step.Seller.Agent != agent.ID:
			return session.NotPinned
		}
		return ""
	}
}

// checkChoice refuses an id that names no agent, since a mistyped one would quietly let the wrong worker be paid.
func (m *Manager) checkChoice(ctx context.Context, choice session.Choice) error {
	ids := slices.Concat(choice.Pin, choice.Exclude)
	if len(ids) == 0 {
		return nil
	}
	snapshot := m.cfg.Hirer.Snapshot(ctx, 0)
	for _, id := range ids {
		if _, listed := snapshot.Agent(id); !listed {
			return fmt.Errorf("%w: %.60q", session.ErrUnknownAgent, id)
		}
	}
	return nil
}
