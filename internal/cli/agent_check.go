package cli

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"souk/internal/chain/registry"
	"souk/internal/market/operator"
	"souk/internal/model/capability"
	"souk/internal/model/wire"
	"souk/internal/platform/safehttp"
)

// inspection is one run of agent check.
type inspection struct {
	*app
	operator.Inspection
	chain registryAccess
	pay   bool
}

func (a *app) agentCheckCommand() *cobra.Command {
	in := inspection{app: a}
	var input string
	cmd := &cobra.Command{
		Use:   "check ID",
		Short: "Try an agent as a buyer would, and say what to fix",
		Long: "Check tries the listing, the payee, the endpoint and its 402's terms. On the local network, or with --pay, it\n" +
			"then buys one job and checks the output. That job does not count towards the agent's reputation.",
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			var job []byte
			if input != "" {
				if job, err = a.readJSON(input); err != nil {
					return usageError("--input: %w", err)
				}
			}
			return a.readRegistry(cmd.Context(), func(ctx context.Context, chain registryAccess) error {
				row, err := chain.row(ctx, args[0])
				if err != nil {
					return err
				}
				in.chain, in.Inspection = chain, a.inspect(chain, row)
				in.Input, in.Chosen = job, input != ""
				if err := in.checkInput(); err != nil {
					return usageError("--input: %w", err)
				}
				return a.printChecks(in.run(ctx))
			})
		},
	}
	cmd.Flags().StringVar(&input, "input", "", "the job to try, as `JSON` or a file (default: the 402's example)")
	cmd.Flags().BoolVar(&in.pay, "pay", false, "buy a job on testnet or pubnet too, from the wallet named "+testerKey)
	return cmd
}

func (in *inspection) checkInput() error {
	if !in.Chosen {
		return nil
	}
	_, err := in.Price()
	return cmp.Or(capability.CheckInput(in.Agent.Capability, in.Input), err)
}

func (a *app) inspect(chain registryAccess, row registry.Agent) operator.Inspection {
	return operator.Inspection{
		Agent: row, Chain: chain.Chain, Network: chain.network, Command: chain.dir.Command,
		HTTP: safehttp.Guarded(a.buyersGuard(chain.network.Network)),
	}
}

func (in *inspection) run(ctx context.Context) []wire.Check {
	checks, reached := in.Unpaid(ctx)
	switch {
	case !reached:
		return checks
	case !wire.NewFindings(checks).OK:
		return append(checks, wire.Check{Name: "output", State: wire.CheckOff, Detail: "no job is bought until the faults above are fixed"})
	}
	return append(checks, in.checkOutput(ctx))
}
