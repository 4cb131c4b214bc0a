package cli

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	"github.com/spf13/cobra"

	"souk/internal/cli/client"
	"souk/internal/model/money"
	"souk/internal/model/session"
	"souk/internal/model/wire"
	"souk/internal/ops/config"
)

const keysPath = "/api/owner/keys"

func (a *app) keysCommand() *cobra.Command {
	list := &cobra.Command{Use: "list", Short: "List the API keys", Args: cobra.NoArgs, RunE: a.listKeys}
	cmd := &cobra.Command{Use: "keys", Short: "Make, list and revoke API keys", Args: cobra.NoArgs, RunE: a.listKeys}
	cmd.AddCommand(a.createKeyCommand(), list, a.revokeKeyCommand(), a.webhookSecretCommand())
	return cmd
}

func (a *app) useKeys(cmd *cobra.Command, do work) error {
	if a.server != "" {
		return usageError("keys are managed on the node's own data folder, not through --server")
	}
	return a.useFolder(cmd.Context(), config.Keys, do)
}

func (a *app) createKeyCommand() *cobra.Command {
	wanted := wire.NewKey{Name: "unnamed", PerQuery: session.DefaultBudget, PerDay: money.Unit}
	cmd := &cobra.Command{
		Use:   "create [NAME]",
		Short: "Make a key, and show it once",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 {
				wanted.Name = args[0]
			}
			return a.useKeys(cmd, func(ctx context.Context, node *client.Client) error {
				key, err := client.Post[wire.Key](ctx, node, keysPath, "", wanted)
				if err != nil {
					return err
				}
				a.notify("Key %s may spend %s USDC a query and %s a day. It is shown only this once:", key.ID, key.PerQuery, key.PerDay)
				return a.print(key, func(w io.Writer) { fmt.Fprintln(w, key.Secret) })
			})
		},
	}
	cmd.Flags().Var(positiveAmount(&wanted.PerQuery), "per-query", "the largest budget of one query, in USDC")
	cmd.Flags().Var(positiveAmount(&wanted.PerDay), "per-day", "the most that its queries spend in a UTC day, in USDC")
	return cmd
}

func (a *app) listKeys(cmd *cobra.Command, _ []string) error {
	return a.useKeys(cmd, func(ctx context.Context, node *client.Client) error {
		keys, err := client.Get[wire.Keys](ctx, node, keysPath)
		if err != nil {
			return err
		}
		return a.print(keys, func(w io.Writer) {
			if len(keys.Keys) == 0 {
				fmt.Fprintln(w, "There are no API keys. To make one:", a.folderCommand("keys create NAME"))
				return
			}
			table := newTable(w, "ID", "NAME", "PER QUERY", "PER DAY", "USED TODAY", "MADE", "REVOKED")
			for _, key := range keys.Keys {
				table.row(key.ID, key.Name, key.PerQuery, key.PerDay, key.UsedToday, key.CreatedAt.Format(time.DateOnly), key.Revoked)
			}
			table.end()
		})
	})
}

func (a *app) revokeKeyCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "revoke ID",
		Short: "End a key's use",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.useKeys(cmd, func(ctx context.Context, node *client.Client) error {
				request := client.Request{Method: http.MethodDelete, Path: keysPath + "/" + url.PathEscape(args[0])}
				if _, err := client.Do[struct{}](ctx, node, request); err != nil {
					return err
				}
				return a.print(struct {
					Revoked string `json:"revoked"`
				}{args[0]}, func(w io.Writer) { fmt.Fprintf(w, "Revoked %s.\n", args[0]) })
			})
		},
	}
}

func (a *app) webhookSecretCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "webhook-secret",
		Short: "Show the secret that signs your webhooks; each API key has its own",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.useMarket(cmd.Context(), config.Inspect, func(ctx context.Context, node *client.Client) error {
				found, err := client.Get[wire.WebhookSecret](ctx, node, "/api/webhook-secret")
				if err != nil {
					return err
				}
				return a.print(found, func(w io.Writer) { fmt.Fprintln(w, found.Secret) })
			})
		},
	}
}
