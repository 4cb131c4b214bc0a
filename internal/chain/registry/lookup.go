package registry

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/stellar/go-stellar-sdk/xdr"

	"souk/internal/chain/stellarrpc"
)

// PageSize is the most rows that the contract gives in one call.
const PageSize = 15

// maxListPages bounds what a server can make us read: 150,000 rows.
const maxListPages = 10_000

// page is part of a list. A next of 0 ends the list.
type page struct {
	agents []Agent
	next   uint32
}

// Agent reads one row, active or retired, or gives ErrNotFound.
func (c *Contract) Agent(ctx context.Context, id string) (Agent, error) {
	if err := checkName(ErrInvalidID, id); err != nil {
		return Agent{}, fmt.Errorf("%w: %w", ErrNotFound, err)
	}
	agent, _, err := read(ctx, c, (*decoder).agent, "get_agent", stringValue(id))
	if err != nil {
		return Agent{}, fmt.Errorf("%s: %w", id, err)
	}
	return agent, nil
}

// Best is the contract's own pick: the capability's active agent with the highest ChainScore.
// With no active agent it gives ErrNotFound.
func (c *Contract) Best(ctx context.Context, capability string) (Agent, error) {
	if err := checkName(ErrInvalidCapability, capability); err != nil {
		return Agent{}, err
	}
	agent, _, err := read(ctx, c, (*decoder).agent, "get_best_agent", stringValue(capability))
	if err != nil {
		return Agent{}, fmt.Errorf("best agent for %s: %w", capability, err)
	}
	return agent, nil
}

// List reads every row, retired ones too, in the order of registration.
func (c *Contract) List(ctx context.Context) ([]Agent, error) {
	agents, _, err := c.allPages(ctx, "list_agents")
	return agents, err
}

// ByCapability reads a capability's active agents, in the order of registration.
func (c *Contract) ByCapability(ctx context.Context, capability string) ([]Agent, error) {
	if err := checkName(ErrInvalidCapability, capability); err != nil {
		return nil, err
	}
	agents, _, err := c.allPages(ctx, "get_agents_by_capability", stringValue(capability))
	slices.SortFunc(agents, func(a, b Agent) int { return cmp.Compare(a.Number, b.Number) })
	return agents, err
}

// allPages follows a list to its end. It also gives the oldest ledger that any page was read at.
func (c *Contract) allPages(ctx context.Context, function string, args ...xdr.ScVal) ([]Agent, uint32, error) {
	var agents []Agent
	var start uint32
	oldest := uint32(math.MaxUint32)
	for number := 1; number <= maxListPages; number++ {
		got, ledger, err := read(ctx, c, (*decoder).page, function, append(slices.Clip(args), stellarrpc.U32Value(start))...)
		if err != nil {
			return nil, 0, fmt.Errorf("%s, page %d: %w", function, number, err)
		}
		agents, oldest = append(agents, got.agents...), min(oldest, ledger)
		if got.next == 0 {
			return agents, oldest, nil
		}
		start = got.next
	}
	return nil, 0, fmt.Errorf("%s has more than %d pages", function, maxListPages)
}
