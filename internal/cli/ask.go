package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"souk/internal/cli/client"
	"souk/internal/model/money"
	"souk/internal/model/session"
	"souk/internal/model/wire"
	"souk/internal/ops/config"
	"souk/internal/platform/plaintext"
	"souk/internal/platform/safehttp"
)

// queryFlags are what ask and plan share.
type queryFlags struct {
	budget money.Amount
	file   string
	key    string
	choice session.Choice
}

func (f *queryFlags) add(cmd *cobra.Command) {
	f.budget = session.DefaultBudget
	cmd.Flags().Var(amountValue{amount: &f.budget}, "budget", "the most to spend, in USDC")
	cmd.Flags().StringVar(&f.file, "file", "", "a text `file` for the query to work on; - for standard input")
	cmd.Flags().StringSliceVar(&f.choice.Pin, "pin", nil, "buy this `agent`'s capability from it alone (repeatable)")
	cmd.Flags().StringSliceVar(&f.choice.Exclude, "exclude", nil, "never hire this `agent` (repeatable)")
}

func needsQuery(_ *cobra.Command, args []string) error {
	if len(args) == 0 {
		return errors.New(`the query is missing; for instance: souk ask "what is 17 * 23?"`)
	}
	return nil
}

func (a *app) askCommand() *cobra.Command {
	var flags queryFlags
	cmd := &cobra.Command{
		Use:   "ask QUERY",
		Short: "Ask in plain words, and pay the workers who answer",
		Long: "Ask plans the roles that a query needs, hires the best worker for each within the budget, and answers.\n" +
			"Ctrl-C signs nothing new and follows the payments in flight to their end.",
		Args: needsQuery,
		RunE: func(cmd *cobra.Command, args []string) error {
			query, err := a.readQuery(cmd, flags, args)
			if err != nil {
				return err
			}
			run := a.newAsking(flags.key, query)
			a.cancelledKey = run.cancelledKey
			var shown error
			err = a.useMarket(cmd.Context(), config.Spend, func(ctx context.Context, node *client.Client) error {
				if err := run.ask(ctx, node); err != nil {
					return err
				}
				a.takeInterrupt(nil)
				shown = a.printSession(run.ended, run.network) // Now, and not after the node has wound down.
				return nil
			})
			return cmp.Or(run.explain(err), shown)
		},
	}
	flags.add(cmd)
	cmd.Flags().StringVar(&flags.key, "id", "", "a `key` of your choice; asking again with it resumes or repeats the first run, and never pays again")
	return cmd
}

func (a *app) planCommand() *cobra.Command {
	var flags queryFlags
	cmd := &cobra.Command{
		Use:   "plan QUERY",
		Short: "Show whom a query would hire and what it would cost, spending nothing",
		Args:  needsQuery,
		RunE: func(cmd *cobra.Command, args []string) error {
			query, err := a.readQuery(cmd, flags, args)
			if err != nil {
				return err
			}
			return a.useMarket(cmd.Context(), config.Inspect, func(ctx context.Context, node *client.Client) error {
				network, err := node.Network(ctx)
				if err != nil {
					return err
				}
				quote, err := node.Quote(ctx, query)
				if err != nil {
					return err
				}
				return a.printSession(quote, network)
			})
		},
	}
	flags.add(cmd)
	return cmd
}

// readQuery refuses bad input before any node is started.
func (a *app) readQuery(cmd *cobra.Command, flags queryFlags, args []string) (wire.Query, error) {
	query := wire.Query{Query: strings.Join(args, " "), Choice: flags.choice}
	if cmd.Flags().Changed("budget") { // Otherwise the node's default, which an API key's cap may lower.
		query.Budget = json.RawMessage(strconv.Quote(flags.budget.String()))
	}
	if flags.file != "" {
		var err error
		if query.Text, err = a.readText(flags.file); err != nil {
			return query, usageError("--file %s: %w", flags.file, err)
		}
	}
	if err := (session.Request{Query: query.Query, Text: query.Text, Choice: flags.choice, Key: flags.key}).Check(); err != nil {
		return query, usageError("%w", err)
	}
	return query, nil
}

func (a *app) readText(path string) (string, error) {
	data, err := a.readFile(path, 2*session.MaxTextBytes+2) // The longest text, as UTF-16.
	if errors.Is(err, safehttp.ErrTooLarge) {
		return "", fmt.Errorf("it is too large; the limit is %d bytes of text", session.MaxTextBytes)
	} else if err != nil {
		return "", err
	}
	text, err := plaintext.Decode(data)
	if err == nil && strings.TrimSpace(text) == "" {
		return "", errors.New("it is empty")
	}
	return text, err
}

func (a *app) printSession(s session.Session, network wire.Network) error {
	if err := a.print(s, func(w io.Writer) { writeSession(w, s, network) }); err != nil {
		return err
	}
	switch s.Status {
	case session.Done, session.Planned:
		return nil
	case session.Declined:
		return &exit{status: exitDeclined}
	}
	return &exit{status: exitFailed}
}
