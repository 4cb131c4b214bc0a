package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"souk/internal/cli/client"
	"souk/internal/model/wire"
	"souk/internal/ops/config"
	"souk/internal/platform/plaintext"
)

const (
	disputesPath = "/api/owner/disputes"
	// evidenceShown is how much of an input or an output a list prints.
	evidenceShown = 400
)

func (a *app) disputesCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "disputes",
		Short: "List, concede and decide disputes over money in escrow",
		Long: "Disputes lists the open ones in which this data folder is the buyer, the seller or the arbiter. Each comes with the\n" +
			"input and the output that the seller shows, which are checked against the hashes on the chain.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return callDisputes(cmd.Context(), a, client.Request{Method: http.MethodGet, Path: disputesPath}, func(list wire.EscrowDisputes) error {
				return a.print(list, func(w io.Writer) {
					if len(list.Disputes) == 0 {
						fmt.Fprintln(w, "This folder has a part in no open dispute.")
					}
					for _, dispute := range list.Disputes {
						a.writeDispute(w, dispute, evidenceShown)
					}
				})
			})
		},
	}
	cmd.AddCommand(a.showDisputeCommand(), a.concedeCommand(), a.decideCommand(), a.disputesPageCommand())
	return cmd
}

func (a *app) showDisputeCommand() *cobra.Command {
	var file string
	cmd := &cobra.Command{
		Use: "show ID", Short: "Show one dispute's input and output at length", Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			request := client.Request{Method: http.MethodGet, Path: disputesPath + "/" + url.PathEscape(args[0])}
			return callDisputes(cmd.Context(), a, request, func(dispute wire.EscrowDispute) error {
				if file != "" && dispute.Reply != nil {
					if err := os.WriteFile(file, dispute.Reply, 0o600); err != nil {
						return err
					}
				}
				return a.print(dispute, func(w io.Writer) { a.writeDispute(w, dispute, len(dispute.Input)+len(dispute.Output)) })
			})
		},
	}
	cmd.Flags().StringVar(&file, "save", "", "write the whole output to this `file`")
	return cmd
}

func (a *app) concedeCommand() *cobra.Command {
	return &cobra.Command{
		Use: "refund ID", Short: "As the seller, give the whole price back", Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.endDispute(cmd.Context(), args[0], "/refund", nil)
		},
	}
}

func (a *app) decideCommand() *cobra.Command {
	var ruling wire.Ruling
	cmd := &cobra.Command{
		Use: "decide ID", Short: "As the arbiter, say how much goes back to the buyer", Args: cobra.ExactArgs(1),
		Example: "  souk disputes decide 3fa9c2d1 --refund 0.25\n  souk disputes decide 3fa9c2d1 --refund 0",
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.endDispute(cmd.Context(), args[0], "/decide", ruling)
		},
	}
	cmd.Flags().Var(amountValue{amount: &ruling.Refund}, "refund", "the `amount` of USDC for the buyer; the seller gets the rest")
	_ = cmd.MarkFlagRequired("refund") // It was just defined.
	return cmd
}

func (a *app) disputesPageCommand() *cobra.Command {
	return &cobra.Command{
		Use: "page", Short: "Print a link to the running server's page of disputes", Args: cobra.NoArgs,
		Long: "Whoever has the link can read, concede and decide this folder's disputes, and do nothing else, until the server stops.",
		RunE: func(*cobra.Command, []string) error {
			owner, err := a.servingOwner()
			if err != nil {
				return err
			} else if owner.URL == "" {
				return fmt.Errorf("no server is running on this data folder; start one with: %s", a.folderCommand("serve"))
			}
			link := wire.DisputesPage{URL: owner.URL + "/disputes#pass=" + wire.DisputesPass(owner.Token)}
			return a.print(link, func(w io.Writer) { fmt.Fprintln(w, link.URL) })
		},
	}
}

func (a *app) endDispute(ctx context.Context, id, action string, body any) error {
	request := client.Request{Method: http.MethodPost, Path: disputesPath + "/" + url.PathEscape(id) + action, Body: body}
	return callDisputes(ctx, a, request, func(d wire.EscrowDispute) error {
		return a.print(d, func(w io.Writer) {
			fmt.Fprintf(w, "The dispute has ended: %s USDC goes back to the buyer, and %s to the seller.\n", d.Refunded, d.Amount-d.Refunded)
			if d.Tx != "" {
				fmt.Fprintln(w, "  tx", d.Tx)
			}
		})
	})
}

// callDisputes asks the data folder's own node, even with --server, since the folder has the keys.
func callDisputes[T any](ctx context.Context, a *app, request client.Request, show func(T) error) error {
	if err := a.dropOwnServer(ctx); err != nil {
		return err
	}
	return a.useFolder(ctx, config.Inspect, func(ctx context.Context, node *client.Client) error {
		answer, err := client.Do[T](ctx, node, request)
		if err != nil {
			return err
		}
		return show(answer)
	})
}

func (a *app) writeDispute(w io.Writer, d wire.EscrowDispute, length int) {
	fmt.Fprintf(w, "%s\n  %s USDC for %s, %s; this folder is the %s\n", d.ID, d.Amount, cmp.Or(d.Agent, d.Seller), d.State, strings.Join(d.Roles, " and the "))
	if d.Input != "" {
		fmt.Fprintln(w, "  input: ", plaintext.Line(d.Input, length))
	}
	if d.Output != "" {
		fmt.Fprintln(w, "  output:", plaintext.Line(d.Output, length))
	}
	if d.Problem != "" {
		fmt.Fprintln(w, "  no valid output:", plaintext.Line(d.Problem, evidenceShown))
	}
	fmt.Fprintln(w, "  hash:  ", d.Hash)
	if d.State != "disputed" {
		return
	}
	fmt.Fprintln(w, "  It is split in half unless it ends by", d.Deadline.UTC().Format("2006-01-02 15:04 MST"))
	id := fmt.Sprintf("%.8s", d.ID)
	if slices.Contains(d.Roles, wire.AsSeller) {
		fmt.Fprintln(w, "  To concede:", a.folderCommand("disputes refund", id))
	}
	if slices.Contains(d.Roles, wire.AsArbiter) {
		fmt.Fprintln(w, "  To decide: ", a.folderCommand("disputes decide", id, "--refund AMOUNT"))
	}
}
