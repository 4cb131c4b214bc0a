package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"souk/internal/cli/client"
	"souk/internal/model/wire"
	"souk/internal/ops/config"
	"souk/internal/ops/datadir"
)

const channelsPath = "/api/owner/channels"

func (a *app) walletChannelsCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "channels",
		Short: "Show the payment channels, and what is locked in each",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.useChain(cmd.Context(), config.Inspect, func(ctx context.Context, chain chainAccess) error {
				list, err := client.Get[wire.Channels](ctx, chain.node, channelsPath)
				if err != nil {
					return err
				}
				return a.printChannels(chain, list)
			})
		},
	}
}

func (a *app) walletCloseCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "close [AGENT or CHANNEL]",
		Short: "Close payment channels, by default all, and get back what is left in them",
		Long: "Close pays the workers what was signed for them, and starts the contract's delay of a day. After it, a running\n" +
			"souk serve takes back what is left; without one, run this again. While it has a --deposit-budget, it opens\n" +
			"a new channel to a worker that it goes on hiring.",
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.useChain(cmd.Context(), config.Spend, func(ctx context.Context, chain chainAccess) error {
				list, err := client.Post[wire.Channels](ctx, chain.node, channelsPath+"/close", "", wire.CloseChannels{Which: strings.Join(args, "")})
				if err != nil {
					return err
				}
				return a.printChannels(chain, list)
			})
		},
	}
}

func (a *app) printChannels(chain chainAccess, list wire.Channels) error {
	return a.print(list, func(w io.Writer) {
		if len(list.Channels) == 0 {
			fmt.Fprintln(w, "Nothing is locked in payment channels.")
			if _, err := os.Stat(chain.dir.File(datadir.PaywallsFolder)); err == nil {
				fmt.Fprintln(w, "For what is paid to you through buyers' channels:", chain.dir.Command("agent earnings", "ID"))
			}
			return
		}
		table, closing := newTable(w, "AGENT", "STATE", "DEPOSITED", "SIGNED", "CASHED", "LOCKED", "CHANNEL"), false
		for _, c := range list.Channels {
			state := string(c.State)
			if c.State == wire.ChannelClosing {
				state, closing = "closes "+c.ClosesAt.Format("2006-01-02 15:04 MST"), true
			}
			table.row(c.Agent, state, c.Deposited, c.Signed, c.Cashed, c.Locked, c.ID)
		}
		table.end()
		fmt.Fprintf(w, "%s USDC is locked%s\n", list.Locked, moneyKind(chain.network))
		if closing {
			fmt.Fprintln(w, "Once a channel closes, souk serve takes back what is left. So does:", chain.dir.Command("wallet close", "AGENT"))
		}
	})
}
