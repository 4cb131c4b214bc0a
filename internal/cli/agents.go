package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"souk/internal/cli/client"
	"souk/internal/model/money"
	"souk/internal/model/wire"
	"souk/internal/ops/config"
)

func (a *app) agentsCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "agents [CAPABILITY]",
		Short: "List the agents in the registry",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			capability := strings.Join(args, "")
			return a.useMarket(cmd.Context(), config.Inspect, func(ctx context.Context, node *client.Client) error {
				catalog, err := node.Agents(ctx, capability)
				if err != nil {
					return err
				}
				return a.print(catalog, func(w io.Writer) { writeAgents(w, catalog.Agents, capability) })
			})
		},
	}
}

func writeAgents(w io.Writer, agents []wire.Agent, capability string) {
	if len(agents) == 0 {
		fmt.Fprintf(w, "No agent is listed for %s.\n", cmp.Or(capability, "any capability"))
		return
	}
	slices.SortStableFunc(agents, func(a, b wire.Agent) int { return cmp.Compare(a.Capability, b.Capability) })
	table := newTable(w, "CAPABILITY", "AGENT", "USDC", "REPUTATION", "DONE", "FAILED", "DESCRIPTION")
	for _, agent := range agents {
		table.row(agent.Capability, agent.ID, money.Amount(agent.PriceMicro)*money.Micro, agent.Reputation,
			agent.JobsDone, agent.JobsFailed, agent.Description)
	}
	table.end()
}
