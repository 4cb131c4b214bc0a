package cli

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"souk/internal/cli/client"
	"souk/internal/model/wire"
	"souk/internal/ops/config"
	"souk/internal/platform/plaintext"
)

func (a *app) disputeCommand() *cobra.Command {
	var request wire.DisputeRequest
	cmd := &cobra.Command{
		Use:   "dispute SESSION",
		Short: "Mark a paid answer as wrong",
		Long: "Mark a paid answer as wrong, once. The node checks it where it can, and a wrong one costs its worker reputation and\n" +
			"a bench. The payment stands, unless it is still in escrow: then it is stopped until the worker concedes or the\n" +
			"arbiter decides.",
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.useMarket(cmd.Context(), config.Spend, func(ctx context.Context, node *client.Client) error {
				dispute, err := node.Dispute(ctx, args[0], request.Step)
				if err != nil {
					return err
				}
				return a.print(dispute, func(w io.Writer) { fmt.Fprintln(w, plaintext.Line(dispute.Summary(), 1000)) })
			})
		},
	}
	cmd.Flags().StringVar(&request.Step, "step", "", "the `step` whose answer was wrong, if more than one was paid for")
	return cmd
}
