package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"
	"golang.org/x/net/http/httpguts"

	"souk/internal/cli/client"
	"souk/internal/market/follow"
	"souk/internal/model/session"
	"souk/internal/model/wire"
	"souk/internal/ops/config"
	"souk/x402"
)

func (a *app) payCommand() *cobra.Command {
	request := wire.PayRequest{Max: session.DefaultBudget}
	var key string
	var headers []string
	cmd := &cobra.Command{
		Use:   "pay URL",
		Short: "Make one paid request to any x402 route, and print the reply's body",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			request.URL = args[0]
			if err := config.CheckURL(request.URL); err != nil {
				return usageError("%.200q is %w", request.URL, err)
			}
			var err error
			if request.Header, err = readPayHeaders(headers); err != nil {
				return usageError("--header: %w", err)
			}
			request.Method = strings.ToUpper(request.Method)
			if request.Body, err = payBody(request, cmd.Flags().Changed("body")); err != nil {
				return err
			}
			if err := session.CheckKey(key); err != nil {
				return usageError("--id: %w", err)
			}
			return a.pay(cmd.Context(), request, a.newSpending(key))
		},
	}
	cmd.Flags().StringVar(&key, "id", "", "a `key` of your choice; paying again with it gives the first reply, and never pays again")
	cmd.Flags().StringVar(&request.Body, "body", "{}", "the request's body, as `JSON` unless a Content-Type header is given")
	cmd.Flags().StringVar(&request.Method, "method", http.MethodPost, "the request's `method`: GET, POST, PUT, PATCH or DELETE (variable: SOUK_PAY_METHOD)")
	cmd.Flags().StringArrayVar(&headers, "header", nil, "a `'Name: value'` to send (repeatable; variable: SOUK_PAY_HEADER)")
	// SOUK_HEADER and SOUK_METHOD are the paywall's, and may hold its service's key, which no seller must get.
	cmd.Flag("method").Annotations = map[string][]string{ownVariable: {"SOUK_PAY_METHOD"}}
	cmd.Flag("header").Annotations = map[string][]string{ownVariable: {"SOUK_PAY_HEADER"}}
	cmd.Flags().Var(amountValue{amount: &request.Max}, "max", "the most to pay, in USDC")
	return cmd
}

func readPayHeaders(lines []string) (http.Header, error) {
	header := http.Header{}
	for i, line := range lines {
		name, value, ok := strings.Cut(line, ":")
		if value = strings.TrimSpace(value); !ok || !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			return nil, fmt.Errorf("number %d does not have the form 'Name: value', on one line", i+1)
		}
		header.Add(name, value)
	}
	for _, name := range []string{x402.HeaderPayment, "X-Payment", "Host", "Content-Length", "Transfer-Encoding", "Accept-Encoding"} {
		if header.Values(name) != nil {
			return nil, fmt.Errorf("%s is souk's to set", name)
		}
	}
	return header, nil
}

// payBody checks the method and the body together, and gives the body to send.
func payBody(request wire.PayRequest, given bool) (string, error) {
	switch method := request.Method; {
	case !slices.Contains([]string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete}, method):
		return "", usageError("--method is GET, POST, PUT, PATCH or DELETE, not %.20q", method)
	case method == http.MethodGet && given:
		return "", usageError("a GET has no --body; put its parameters in the URL")
	case !given && (method == http.MethodGet || method == http.MethodDelete):
		return "", nil
	case !utf8.ValidString(request.Body):
		return "", usageError("--body is not UTF-8 text")
	}
	if kind := request.Header.Get("Content-Type"); kind == "" || strings.HasPrefix(kind, "application/json") {
		if err := json.Unmarshal([]byte(request.Body), new(json.RawMessage)); err != nil {
			return "", usageError("--body is not valid JSON: %w", err)
		}
	}
	return request.Body, nil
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
	return a.printPaid(paid, run.key)
}

func (a *app) printPaid(paid wire.Paid, key string) error {
	switch {
	case !paid.Delivered && paid.Escrow.Open():
		return fmt.Errorf("%s; %s USDC is %s", paid.Reason, paid.Spent, paid.Escrow.Describe())
	case !paid.Delivered && paid.Spent > 0:
		return fmt.Errorf("%s USDC was lost in transaction %s: %s", paid.Spent, paid.Tx, paid.Reason)
	case !paid.Delivered:
		return fmt.Errorf("nothing was paid: %s", paid.Reason)
	case paid.Escrow.Open():
		a.notify("Paid %s USDC into escrow in transaction %s. %s gets it when the review time ends.", paid.Spent, paid.Tx, paid.Payee)
	case paid.Spent > 0:
		a.notify("Paid %s USDC to %s in transaction %s.", paid.Spent, paid.Payee, paid.Tx)
	default:
		a.notify("The route asked for no payment.")
	}
	if file, ok := a.stdout.(*os.File); !a.json && ok && !isTerminal(file) {
		_, err := file.Write(paid.Body) // A file or a pipe gets the exact bytes.
		return err
	}
	if !utf8.Valid(paid.Body) { // In JSON it is base64.
		return a.print(paid.Body, func(w io.Writer) {
			fmt.Fprintf(w, "The reply is a file of %d bytes. To save it at no cost, repeat this with --id %s > FILE\n", len(paid.Body), key)
		})
	}
	var value any = string(paid.Body)
	if json.Valid(paid.Body) {
		value = json.RawMessage(paid.Body)
	}
	return a.print(value, func(w io.Writer) { fmt.Fprintln(w, strings.TrimRight(string(paid.Body), "\n")) })
}
