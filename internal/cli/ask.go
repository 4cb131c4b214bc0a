package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"souk/internal/cli/client"
	"souk/internal/model/money"
	"souk/internal/model/session"
	"souk/internal/model/wire"
	"souk/internal/ops/config"
)

// queryFlags are what ask and plan share.
type queryFlags struct {
	budget   money.Amount
	files    []string
	textFrom string
	after    string
	key      string
	webhook  string
	detach   bool
	choice   session.Choice
}

func (f *queryFlags) add(cmd *cobra.Command) {
	f.budget = session.DefaultBudget
	cmd.Flags().Var(amountValue{amount: &f.budget}, "budget", "the most to spend, in USDC")
	cmd.Flags().StringArrayVar(&f.files, "file", nil, "a document or table `file` for the query to work on; - for standard input (repeatable)")
	cmd.Flags().StringVar(&f.textFrom, "text-from", "", "supply again the text of this `session` of yours")
	cmd.Flags().StringVar(&f.after, "after", "", "follow up this `session` of yours, as \"double that\" does")
	cmd.Flags().StringVar(&f.choice.Capability, "capability", "", "plan the query for the listings of this `name`")
	cmd.Flags().StringSliceVar(&f.choice.Pin, "pin", nil, "buy this `agent`'s capability from it alone (repeatable)")
	cmd.Flags().BoolVar(&f.choice.Share, "share", false, "let documents go to any worker, and not only to the node's own, trusted and pinned ones")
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
			if flags.detach {
				return a.detach(cmd, flags, args)
			}
			return a.runQuery(cmd, flags, args, a.ask)
		},
	}
	flags.add(cmd)
	a.addOutFlag(cmd)
	a.addCSVFlag(cmd)
	cmd.Flags().BoolVar(&flags.detach, "detach", false, "print the session's id and return at once; needs a running serve")
	cmd.Flags().StringVar(&flags.webhook, "webhook", "", "post the session to this `URL`, signed, when it ends; needs a running serve")
	cmd.Flags().StringVar(&flags.key, "id", "", "a `key` of your choice; asking again with it resumes or repeats the first run, and never pays again")
	return cmd
}

func (a *app) planCommand() *cobra.Command {
	var flags queryFlags
	cmd := &cobra.Command{
		Use:   "plan QUERY",
		Short: "Show whom a query would hire and what it would cost, spending nothing",
		Args:  needsQuery,
		RunE:  func(cmd *cobra.Command, args []string) error { return a.runQuery(cmd, flags, args, a.quote) },
	}
	flags.add(cmd)
	return cmd
}

// sendQuery asks or quotes. It shows the session as soon as it has it, and not after the node has wound down.
type sendQuery func(ctx context.Context, key string, query wire.Query, show func(session.Session, wire.Network)) error

// runQuery sends a command's query, and then any suggestion that the user chooses in its place.
func (a *app) runQuery(cmd *cobra.Command, flags queryFlags, args []string, send sendQuery) error {
	query, err := a.readQuery(cmd, flags, args)
	if err != nil {
		return err
	}
	menu, key := a.newMenu(cmd, flags.files), flags.key
	for {
		var ended session.Session
		var shown error
		err := send(cmd.Context(), key, query, func(s session.Session, network wire.Network) {
			ended, shown = s, a.printSession(s, func(w io.Writer) {
				a.writeSession(w, s, network)
				menu.write(w, s.Suggestions)
			})
		})
		if err := cmp.Or(err, shown); err != nil {
			return err
		}
		number := menu.choose(cmd.Context(), len(ended.Suggestions))
		if number == 0 {
			return exitOf(ended)
		}
		query, key = wire.QueryOf(ended.Suggestions[number-1].Request), keyOfChoice(ended.ID, number)
		query.Webhook = flags.webhook
		menu.taken(ended.Suggestions[number-1].Request)
	}
}

func (a *app) ask(ctx context.Context, key string, query wire.Query, show func(session.Session, wire.Network)) error {
	if err := a.prepareOut(); err != nil {
		return err
	}
	run := a.newAskRun(key, query)
	a.cancelledKey = run.cancelledKey
	var shown bool
	var tableErr error
	return run.explain(a.useMarket(ctx, config.Spend, func(ctx context.Context, node *client.Client) error {
		if !shown { // If the node goes away later, only the files are fetched again.
			if err := a.checkCSV(ctx, node, query); err != nil {
				return err
			}
			if err := run.ask(ctx, node); err != nil {
				return err
			}
			a.onInterrupt.Store(nil) // The query has ended, so Ctrl-C ends the command again.
			show(run.ended, run.network)
			shown, tableErr = true, a.printTable(ctx, node, run.ended)
		}
		return errors.Join(tableErr, a.saveFiles(ctx, node, run.ended))
	}))
}

func (a *app) quote(ctx context.Context, _ string, query wire.Query, show func(session.Session, wire.Network)) error {
	return a.useMarket(ctx, config.Inspect, func(ctx context.Context, node *client.Client) error {
		network, err := node.Network(ctx)
		if err != nil {
			return err
		}
		quote, err := node.Quote(ctx, query)
		if err == nil {
			show(quote, network)
		}
		return err
	})
}

// readQuery refuses bad input before any node is started.
func (a *app) readQuery(cmd *cobra.Command, flags queryFlags, args []string) (wire.Query, error) {
	query := wire.Query{Query: strings.Join(args, " "), TextFrom: flags.textFrom, After: flags.after, Choice: flags.choice, Webhook: flags.webhook}
	if cmd.Flags().Changed("budget") { // Otherwise the node's default, which an API key's cap may lower.
		query.Budget = json.RawMessage(strconv.Quote(flags.budget.String()))
	}
	var err error
	if query.Files, err = a.readFiles(flags.files); err != nil {
		return query, err
	}
	if err := cmp.Or(query.Request().Check(), session.CheckKey(flags.key)); err != nil {
		return query, usageError("%w", err)
	}
	return query, nil
}

func exitOf(s session.Session) error {
	switch s.Status {
	case session.Done, session.Planned:
		return nil
	case session.Declined:
		return &exit{status: exitDeclined}
	}
	return &exit{status: exitFailed}
}
