package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/stellar/go-stellar-sdk/xdr"

	"souk/internal/chain/funding"
	"souk/internal/chain/stellarrpc"
	"souk/internal/model/money"
	"souk/internal/ops/config"
	"souk/internal/ops/datadir"
)

const maxMemoBytes = 28

// sendOrder is what wallet send is asked for, and with Tx its result.
type sendOrder struct {
	From     string       `json:"from"`
	To       string       `json:"to"`
	Amount   money.Amount `json:"amount"`
	Asset    string       `json:"asset"`
	Memo     string       `json:"memo,omitempty"`
	MemoType string       `json:"memoType,omitempty"`
	Tx       string       `json:"tx"`
}

func (s sendOrder) String() string {
	text := fmt.Sprintf("%s %s to %s", s.Amount, s.Asset, s.To)
	if s.Memo != "" {
		text += fmt.Sprintf(" with the %s memo %q", s.MemoType, s.Memo)
	}
	return text
}

func (a *app) walletSendCommand() *cobra.Command {
	var (
		order sendOrder
		from  string
		yes   bool
	)
	cmd := &cobra.Command{
		Use:   "send ADDRESS AMOUNT",
		Short: "Send USDC or XLM to a Stellar account",
		Args:  cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			order.To, order.Asset = args[0], strings.ToUpper(order.Asset)
			if _, err := xdr.AddressToMuxedAccount(order.To); err != nil {
				return usageError("the first argument is not a Stellar account (G… or M…)")
			}
			if err := positiveAmount(&order.Amount).Set(args[1]); err != nil {
				return usageError("the amount: %w", err)
			}
			if order.Asset != "USDC" && order.Asset != "XLM" {
				return usageError("--asset is USDC or XLM")
			}
			memo, err := order.readMemo()
			if err != nil {
				return err
			}
			return a.useChain(cmd.Context(), config.Wallet, func(ctx context.Context, chain chainAccess) error {
				return a.send(ctx, chain, from, order, memo, yes)
			})
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&from, "from", datadir.ManagerKey, "the `wallet` that pays, by its name or its agent's id")
	flags.StringVar(&order.Asset, "asset", "USDC", "USDC or XLM")
	flags.StringVar(&order.Memo, "memo", "", "the `memo` that the recipient asks for, as exchanges do")
	flags.StringVar(&order.MemoType, "memo-type", "", "the memo's `type`: text or id (default: id for a plain number, else text)")
	flags.BoolVar(&yes, "yes", false, "on pubnet, send without asking")
	return cmd
}

// readMemo also settles the memo's type. A number with a leading zero is text, since an id would lose the zero.
func (s *sendOrder) readMemo() (xdr.Memo, error) {
	id, err := strconv.ParseUint(s.Memo, 10, 64)
	isID := err == nil && strconv.FormatUint(id, 10) == s.Memo
	switch s.MemoType = strings.ToLower(s.MemoType); {
	case s.MemoType != "" && s.MemoType != "text" && s.MemoType != "id":
		return xdr.Memo{}, usageError("--memo-type is text or id")
	case s.Memo == "" && s.MemoType != "":
		return xdr.Memo{}, usageError("--memo-type needs --memo")
	case s.Memo == "":
		return xdr.Memo{}, nil
	case s.Memo != strings.TrimSpace(s.Memo):
		return xdr.Memo{}, usageError("--memo begins or ends with a space, so its recipient would not know it")
	case isID && s.MemoType != "text":
		s.MemoType = "id"
		return xdr.MemoID(id), nil
	case s.MemoType == "id":
		return xdr.Memo{}, usageError("an id memo is a whole number below 2^64, with no leading zero")
	case len(s.Memo) > maxMemoBytes:
		return xdr.Memo{}, usageError("--memo has %d bytes, and a text memo holds %d", len(s.Memo), maxMemoBytes)
	}
	s.MemoType = "text"
	return xdr.MemoText(s.Memo), nil
}

func (a *app) send(ctx context.Context, chain chainAccess, from string, order sendOrder, memo xdr.Memo, yes bool) error {
	key, err := chain.key(from)
	if err != nil {
		return err
	}
	order.From = key.Address()
	draft, fee, err := chain.Prepare(ctx, order.From, funding.Payment{To: order.To, Amount: order.Amount, XLM: order.Asset == "XLM", Memo: memo})
	if errors.Is(err, funding.ErrMemoRequired) {
		return fmt.Errorf("%w; nothing was sent: give the one that its owner told you with --memo", err)
	} else if err != nil {
		return err
	}
	if chain.network.Network == config.Pubnet && !yes {
		a.notify("This sends %s,\nfrom %s (%s), for a network fee of about %s XLM. It is real money, and cannot be undone.", order, from, order.From, fee)
		if err := a.confirmSend(ctx); err != nil {
			return err
		}
	}
	result, err := chain.Chain.Submit(ctx, key, draft)
	if errors.Is(err, stellarrpc.ErrUnknown) {
		return fmt.Errorf("the transaction %s was sent and may land within a minute; check the balance before you send again", result.Hash)
	} else if err != nil {
		return err
	}
	order.Tx = result.Hash
	return a.print(order, func(w io.Writer) { fmt.Fprintf(w, "Sent %s in transaction %s.\n", order, order.Tx) })
}

// confirmSend asks only at a terminal: a script's input is no one's consent.
func (a *app) confirmSend(ctx context.Context) error {
	if !isTerminal(a.stdin) {
		return usageError("nothing was sent, since there is no terminal to ask at; to send without asking, give --yes")
	}
	fmt.Fprint(a.stderr, "Send it? [y/N] ")
	answer, err := readLine(ctx, bufio.NewReader(a.stdin))
	if answer = strings.ToLower(answer); err == nil && answer != "y" && answer != "yes" {
		return errors.New("nothing was sent")
	}
	return err
}
