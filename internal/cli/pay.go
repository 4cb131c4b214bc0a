package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"souk/internal/cli/client"
	"souk/internal/market/follow"
	"souk/internal/model/session"
	"souk/internal/model/wire"
	"souk/internal/ops/config"
)

func (a *app) payCommand() *cobra.Command {
	request := wire.PayRequest{Max: session.DefaultBudget}
	var key string
	cmd := &cobra.Command{
		Use:   "pay URL",
		Short: "Make one paid POST to any x402 route, and print the reply's body",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			request.URL = args[0]
			if err := config.CheckURL(request.URL); err != nil {
				return usageError("%.200q is %w", request.URL, err)
			}
			if err := json.Unmarshal([]byte(request.Body), new(json.RawMessage)); err != nil {
				return usageError("--body is not valid JSON: %w", err)
			}
			if err := session.CheckKey(key); err != nil {
				return usageError("--id: %w", err)
			}
			return a.pay(cmd.Context(), request, a.newSpending(key))
		},
	}
	cmd.Flags().StringVar(&key, "id", "", "a `key` of your choice; paying again with it gives the first reply, and never pays again")
	cmd.Flags().StringVar(&request.Body, "body", "{}", "the request's body, as `JSON`")
	cmd.Flags().Var(amountValue{amount: &request.Max}, "max", "the most to pay, in USDC")
	return cmd
}

func (a *app) pay(ctx context.Context, request wire.PayRequest, run *spending) error {
	ctx, stop := context.WithTimeout(ctx, follow.Timeout)
	defer stop()
	run.whenInterrupted(ctx, func() { a.notify("Following the payment to its end; press Ctrl-C again to leave it.") })
	var paid wire.Paid
	err := a.useFolder(ctx, config.Spend, func(ctx context.Context, node *client.Client) (err error) {
		run.aboutToSend()
		paid, err = client.Post[wire.Paid](ctx, node, "/api/owner/pay", run.key, request)
		return err
	})
	if err != nil {
		return run.explain(err)
	}
	return a.printPaid(paid)
}

func (a *app) printPaid(paid wire.Paid) error {
	switch {
	case !paid.Delivered && paid.Spent > 0:
		return fmt.Errorf("%s USDC was lost in transaction %s: %s", paid.Spent, paid.Tx, paid.Reason)
	case !paid.Delivered:
		return fmt.Errorf("nothing was paid: %s", paid.Reason)
	case paid.Spent > 0:
		a.notify("Paid %s USDC to %s in transaction %s.", paid.Spent, paid.Payee, paid.Tx)
	default:
		a.notify("The route asked for no payment.")
	}
	if file, ok := a.stdout.(*os.File); !a.json && ok && !term.IsTerminal(int(file.Fd())) {
		_, err := file.Write(paid.Body) // A file or a pipe gets the exact bytes.
		return err
	}
	var value any = string(paid.Body)
	if json.Valid(paid.Body) {
		value = json.RawMessage(paid.Body)
	}
	return a.print(value, func(w io.Writer) { fmt.Fprintln(w, strings.TrimRight(string(paid.Body), "\n")) })
}
