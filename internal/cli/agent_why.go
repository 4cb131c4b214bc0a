package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"souk/internal/cli/client"
	"souk/internal/model/wire"
	"souk/internal/ops/config"
)

func (a *app) agentWhyCommand() *cobra.Command {
	var limit int
	cmd := &cobra.Command{
		Use:   "why ID",
		Short: "Show the hires that an agent has lately lost, and the price or reputation that would have won",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if limit < 1 || limit > 100 {
				return usageError("--limit is from 1 to 100")
			}
			if err := a.recallMarket(); err != nil {
				return err
			}
			query := url.Values{"agent": {args[0]}, "limit": {strconv.Itoa(limit)}}
			return a.useMarket(cmd.Context(), config.Inspect, func(ctx context.Context, node *client.Client) error {
				report, err := client.Get[wire.LostHires](ctx, node, "/api/registry/lost-hires?"+query.Encode())
				if err != nil {
					return err
				}
				return a.print(report, func(w io.Writer) { writeLostHires(w, report) })
			})
		},
	}
	cmd.Flags().IntVar(&limit, "limit", 10, "how many lost hires to show")
	return cmd
}

// recallMarket finds whose decisions to ask about, since those are a market's own and not on the chain.
func (a *app) recallMarket() error {
	if a.server != "" {
		return nil
	}
	dir, meta, err := a.dataDirWithMetadata()
	if err != nil {
		return err
	}
	if a.server, err = dir.Market(); err != nil {
		return fmt.Errorf("%w; give --server", err)
	}
	if a.server == "" && cmp.Or(a.settings.RPCURL, meta.RPCURL) != "" {
		a.notify("These are the hires of this data folder's own manager. For another market's, give --server.")
	}
	return nil
}

func writeLostHires(w io.Writer, report wire.LostHires) {
	fmt.Fprintln(w, strings.Join(report.Summary(), "\n"))
	if len(report.Lost) == 0 {
		return
	}
	fmt.Fprintln(w)
	table := newTable(w, "TIME (UTC)", "PRICE UNIT", "SCORE", "WINNER", "ITS SCORE", "WHY", "WOULD HAVE WON WITH")
	for _, lost := range report.Lost {
		table.row(lost.At.Format(time.DateTime), lost.PriceUnit, lost.Score, cmp.Or(lost.Winner, "-"), cmp.Or(lost.WinnerScore, "-"),
			lost.Reason, cmp.Or(lost.Remedy(), "-"))
	}
	table.end()
}
