package cli

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"souk/internal/cli/client"
	"souk/internal/market/trust"
	"souk/internal/model/wire"
	"souk/internal/ops/config"
)

func (a *app) trustCommand() *cobra.Command {
	cmd := a.listCommand(trust.Trust, "Nobody is trusted but this node's own workers.")
	cmd.Short = "Trust an agent, or all of an owner's, with jobs and documents"
	cmd.Long = "A trusted agent is hired like one of this node's own: it needs no trials, and it may be given documents.\n" +
		"Trusting an owner's address covers every agent that it lists, now or later. It lifts a ban of the same id or\n" +
		"address. With no argument, the list is printed."
	return cmd
}

func (a *app) banCommand() *cobra.Command {
	cmd := a.listCommand(trust.Ban, "Nobody is banned.")
	cmd.Short = "Never hire an agent, or any of an owner's"
	cmd.Long = "This node gives a banned agent no job and no trial, even if it is pinned or its owner is trusted.\n" +
		"Banning an owner's address covers every agent that it lists, now or later. With no argument, the list is printed."
	return cmd
}

// listCommand prints or changes one of the node's lists. empty is what it prints of a list with no entries.
func (a *app) listCommand(list trust.List, empty string) *cobra.Command {
	var remove bool
	cmd := &cobra.Command{
		Use:     string(list) + " [ID|OWNER]",
		Example: fmt.Sprintf("  souk %[1]s wordcount\n  souk %[1]s wordcount --remove", list),
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			request := client.Request{Method: http.MethodGet, Path: "/api/owner/" + string(list)}
			switch {
			case a.server != "":
				return usageError("the %s list is kept on the node's own data folder, not through --server", list)
			case len(args) == 0 && remove, len(args) == 1 && strings.Trim(args[0], "./") == "":
				return usageError("name an agent's id or an owner's address")
			case remove:
				request.Method, request.Path = http.MethodDelete, request.Path+"/"+url.PathEscape(args[0])
			case len(args) == 1:
				request.Method, request.Path = http.MethodPut, request.Path+"/"+url.PathEscape(args[0])
			}
			return a.useFolder(cmd.Context(), config.Inspect, func(ctx context.Context, node *client.Client) error {
				shown, err := client.Do[wire.TrustList](ctx, node, request)
				if err != nil {
					return err
				}
				return a.print(shown, func(w io.Writer) { writeTrustList(w, shown, empty) })
			})
		},
	}
	cmd.Flags().BoolVar(&remove, "remove", false, "take it off the list")
	return cmd
}

func writeTrustList(w io.Writer, list wire.TrustList, empty string) {
	if len(list.Entries) == 0 {
		fmt.Fprintln(w, empty)
		return
	}
	table := newTable(w, strings.ToUpper(list.List), "SINCE", "ACTIVE AGENTS")
	for _, entry := range list.Entries {
		table.row(entry.Subject, entry.CreatedAt.Format(time.DateOnly), strings.Join(entry.Agents, ", "))
	}
	table.end()
}
