package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"souk/internal/cli/client"
	"souk/internal/model/session"
	"souk/internal/model/wire"
)

func (a *app) addCSVFlag(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&a.csv, "csv", false, "print the table with its new columns as CSV, and the answer on standard error")
}

// checkCSV refuses, before anything is spent, a query that would give no table to print.
func (a *app) checkCSV(ctx context.Context, node *client.Client, query wire.Query) error {
	if !a.csv {
		return nil
	}
	// If there is no quote, the query itself will say why.
	if quote, err := node.Quote(ctx, query); err == nil && quote.Status == session.Planned && quote.Table == nil {
		return usageError(`--csv needs a query about the rows of a table or a list, such as "the sentiment of each review"; nothing was spent`)
	}
	return nil
}

// printSession is print, which under --csv leaves standard output to the table.
func (a *app) printSession(s session.Session, show func(io.Writer)) error {
	if !a.csv {
		return a.print(s, show)
	}
	var text strings.Builder
	show(&text)
	a.notify("%s", strings.TrimRight(text.String(), "\n"))
	return nil
}

// printTable prints a session's table, if --csv asks for it.
func (a *app) printTable(ctx context.Context, node *client.Client, s session.Session) error {
	if !a.csv || s.Status == session.Declined {
		return nil
	}
	body, err := node.TableCSV(context.WithoutCancel(ctx), s.ID) // After Ctrl-C too, the rows that were paid for are printed.
	if err == nil {
		_, err = io.Copy(a.stdout, body)
		err = errors.Join(err, body.Close())
	}
	if err != nil { // Not wrapped: ErrGone would have the command try again, and print some rows twice.
		return fmt.Errorf("print the table: %s; get it with: %s", err.Error(), a.commandLine("sessions show", s.ID, "--csv"))
	}
	return nil
}
