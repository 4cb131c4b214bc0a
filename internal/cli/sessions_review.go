package cli

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"souk/internal/cli/client"
	"souk/internal/ops/config"
	"souk/internal/platform/plaintext"
)

func (a *app) acceptCommand() *cobra.Command {
	var step string
	cmd := &cobra.Command{
		Use:   "accept SESSION",
		Short: "Pay a worker from escrow before the review time ends",
		Long: "Accept releases the price of each answer of the session that is still in escrow. It withdraws a dispute only of\n" +
			"the answer that --step names, or of the session's only one.",
		Args: sessionArg,
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.useMarket(cmd.Context(), config.Spend, func(ctx context.Context, node *client.Client) error {
				accepted, err := node.Accept(ctx, args[0], step)
				if err != nil {
					return err
				}
				return a.print(accepted, func(w io.Writer) {
					for _, hire := range accepted.Hires {
						fmt.Fprintf(w, "Released %s USDC to %s.\n", hire.Price, plaintext.Line(hire.Agent, 80))
					}
					for _, step := range accepted.Disputed {
						fmt.Fprintf(w, "Step %s stays disputed. To pay for it too: %s\n", step, a.commandLine("accept", args[0], "--step", step))
					}
				})
			})
		},
	}
	cmd.Flags().StringVar(&step, "step", "", "accept only this `step`'s answer")
	return cmd
}

func (a *app) disputeCommand() *cobra.Command {
	var step string
	cmd := &cobra.Command{
		Use:   "dispute SESSION",
		Short: "Mark a paid answer as wrong",
		Long: "Mark a paid answer as wrong, once. The node checks it where it can, and a wrong one costs its worker reputation and\n" +
			"a bench. The payment stands, unless it is still in escrow: then it is stopped until the worker concedes or the\n" +
			"arbiter decides.",
		Args: sessionArg,
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.useMarket(cmd.Context(), config.Spend, func(ctx context.Context, node *client.Client) error {
				dispute, err := node.Dispute(ctx, args[0], step)
				if err != nil {
					return err
				}
				return a.print(dispute, func(w io.Writer) { fmt.Fprintln(w, plaintext.Line(dispute.Summary(), 1000)) })
			})
		},
	}
	cmd.Flags().StringVar(&step, "step", "", "the `step` whose answer was wrong, if more than one was paid for")
	return cmd
}
