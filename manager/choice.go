package manager

import (
	"context"
	"fmt"
	"slices"

	"souk/internal/chain/registry"
	"souk/internal/market/hire"
	"souk/internal/model/session"
	"souk/manager/internal/plan"
)

// termsOf gives what a user's choice means for one step.
func termsOf(choice session.Choice, step plan.Step) hire.Terms {
	return hire.Terms{Private: step.Document && !choice.Share, Pin: choice.Pin, Exclude: choice.Exclude}
}

// barredFor says why a step may not hire an agent: it is too dear to do all rows, or not the city's firm that was named.
func barredFor(step plan.Step) func(registry.Agent) string {
	return func(agent registry.Agent) string {
		if price, _ := hire.Cost(agent, 1); step.Each != nil && step.Each.MaxPrice > 0 && price > step.Each.MaxPrice {
			return fmt.Sprintf("the budget has %s USDC for each row", step.Each.MaxPrice)
		}
		if step.Seller != nil && step.Seller.Agent != agent.ID {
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
