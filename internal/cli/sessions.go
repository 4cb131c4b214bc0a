package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"souk/internal/cli/client"
	"souk/internal/model/wire"
	"souk/internal/ops/config"
)

func (a *app) sessionsCommand() *cobra.Command {
	var search wire.SessionSearch
	cmd := &cobra.Command{
		Use:     "sessions [WORDS]",
		Short:   "List and search your past queries, newest first",
		Example: "  souk sessions\n  souk sessions bitcoin euros\n  souk sessions show SESSION",
		Args:    cobra.ArbitraryArgs,
		RunE: func(cmd *cobra.Command, args []string) error {
			if search.Limit < 1 || search.Limit > wire.MaxSessions {
				return usageError("--limit is from 1 to %d", wire.MaxSessions)
			}
			search.Words = strings.Join(args, " ")
			return a.useMarket(cmd.Context(), config.Inspect, func(ctx context.Context, node *client.Client) error {
				page, err := node.Sessions(ctx, search)
				if err != nil {
					return err
				}
				return a.print(page, func(w io.Writer) { writeSessions(w, search, page) })
			})
		},
	}
	cmd.Flags().IntVar(&search.Limit, "limit", wire.DefaultSessions, "how many to list")
	cmd.Flags().StringVar(&search.Before, "before", "", "go on from this `place`, which the page before gives")
	cmd.AddCommand(a.showSessionCommand(), a.deleteSessionCommand())
	return cmd
}

// sessionArg wants one session's id. An empty one, as an unset shell variable gives, would name another route.
func sessionArg(cmd *cobra.Command, args []string) error {
	if len(args) == 1 && args[0] == "" {
		return errors.New("the session's id is empty")
	}
	return cobra.ExactArgs(1)(cmd, args)
}

func writeSessions(w io.Writer, search wire.SessionSearch, page wire.Sessions) {
	switch {
	case len(page.Sessions) > 0:
		table := newTable(w, "SESSION", "ASKED (UTC)", "STATUS", "USDC", "QUERY")
		for _, s := range page.Sessions {
			table.row(s.ID, s.CreatedAt.Format(time.DateTime), s.Status, s.Spent, s.Query)
		}
		table.end()
	case search.Words != "" || search.Before != "":
		fmt.Fprintln(w, "No query of yours matches.")
	default:
		fmt.Fprintln(w, "You have not asked anything yet.")
	}
	if page.Next != "" {
		fmt.Fprintf(w, "\nFor older ones, repeat this with --before %s\n", page.Next)
	}
}

func (a *app) showSessionCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "show SESSION",
		Short: "Show a past query with its answer, hires and payments",
		Args:  sessionArg,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := a.prepareOut(); err != nil {
				return err
			}
			return a.useMarket(cmd.Context(), config.Inspect, func(ctx context.Context, node *client.Client) error {
				found, err := node.Session(ctx, args[0])
				if err != nil {
					return err
				}
				network, err := node.Network(ctx)
				if err != nil {
					return err
				}
				if err := a.saveFiles(ctx, node, found); err != nil {
					return err
				}
				err = a.printSession(found, func(w io.Writer) {
					fmt.Fprintf(w, "Asked %s UTC: %s\n\n", found.CreatedAt.Format(time.DateTime), found.Query)
					a.writeSession(w, found, network)
					if found.Webhook != nil {
						fmt.Fprintln(w, found.Webhook.Describe())
					}
					if !found.ExpiresAt.IsZero() {
						fmt.Fprintf(w, "Its documents and results are kept until %s UTC.\n", found.ExpiresAt.Format(time.DateTime))
					}
				})
				if err != nil {
					return err
				}
				return a.printTable(ctx, node, found)
			})
		},
	}
	a.addOutFlag(cmd)
	a.addCSVFlag(cmd)
	return cmd
}

func (a *app) deleteSessionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "delete SESSION",
		Short: "Delete a past query's words, documents and results; its payments and its receipt stay",
		Args:  sessionArg,
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.useMarket(cmd.Context(), config.Inspect, func(ctx context.Context, node *client.Client) error {
				left, err := node.DeleteSession(ctx, args[0])
				if err != nil {
					return err
				}
				return a.print(left, func(w io.Writer) {
					fmt.Fprintf(w, "The query, documents and results of session %s are deleted, with what later queries made of them.\n", left.ID)
				})
			})
		},
	}
}
