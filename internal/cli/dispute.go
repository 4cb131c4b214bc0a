package cli

import (
	"context"
	"fmt"
	"io"
	"net/url"

	"github.com/spf13/cobra"

	"souk/internal/cli/client"
	"souk/internal/model/wire"
	"souk/internal/ops/config"
)

func (a *app) disputeCommand() *cobra.Command {
	var request wire.DisputeRequest
	cmd := &cobra.Command{
		Use:   "dispute SESSION",
		Short: "Mark a paid answer as wrong",
		Long:  "Mark a paid answer as wrong, once. It lowers the worker's reputation as a failure does. The payment stands.",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.useMarket(cmd.Context(), config.Spend, func(ctx context.Context, node *client.Client) error {
				dispute, err := client.Post[wire.Dispute](ctx, node, "/api/dispute/"+url.PathEscape(args[0]), "", request)
				if err != nil {
					return err
				}
				return a.print(dispute, func(w io.Writer) {
					fmt.Fprintf(w, "The answer of %s in step %s is marked as wrong. The payment stands.\n", dispute.Agent, dispute.Step)
				})
			})
		},
	}
	cmd.Flags().StringVar(&request.Step, "step", "", "the `step` whose answer was wrong, if more than one was paid for")
	return cmd
}
