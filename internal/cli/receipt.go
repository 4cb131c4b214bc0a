package cli

import (
	"context"

	"github.com/spf13/cobra"

	"souk/internal/cli/client"
	"souk/internal/ops/config"
)

func (a *app) receiptCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "receipt SESSION",
		Short:   "Print a query's signed receipt, or check one",
		Example: "  souk receipt SESSION > receipt.json\n  souk receipt verify receipt.json",
		Args:    sessionArg,
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.useMarket(cmd.Context(), config.Inspect, func(ctx context.Context, node *client.Client) error {
				// Kept as it came: a newer server's receipt would not survive our types.
				signed, err := node.Receipt(ctx, args[0])
				if err != nil {
					return err
				}
				a.json = true
				return a.print(signed, nil)
			})
		},
	}
	cmd.AddCommand(a.verifyReceiptCommand())
	return cmd
}
