package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"

	"github.com/spf13/cobra"

	"souk/backend"
	"souk/internal/cli/demo"
	"souk/internal/model/money"
	"souk/internal/model/wire"
	"souk/internal/ops/config"
)

// demoCap is more test money than a day of the demo can spend.
const demoCap = 10_000 * money.Unit

func (a *app) demoCommand() *cobra.Command {
	visitors := &demo.Visitors{}
	cmd := a.serverCommand(server{
		use: "demo", short: "Run a lively market to watch, offline and apart from your own",
		role: config.Serve, listen: config.DefaultListen, part: "demo", ownNetwork: true, demo: visitors,
		announce: func(w io.Writer, at listening) {
			fmt.Fprintf(w, "Watch the demo at %s%s\n", at.URL, moneyKind(at.Network))
		},
		runBeside: func(ctx context.Context, node *backend.Node) error {
			asDemo := ownerClient(node.Owner())
			asDemo.Header = http.Header{wire.DemoHeader: {"1"}}
			return demo.Run(ctx, demo.Config{Node: asDemo, Dir: node.Dir, Visitors: visitors, Say: a.notify, Log: a.log})
		},
	})
	cmd.PreRun = func(*cobra.Command, []string) {
		s := &a.settings // Variables that are set for the user's own market must not reach into this one.
		s.Offline, s.ContractID, s.FacilitatorURL, s.PriceUnit = true, "", "", 0
		s.DatabaseURL, s.KeySeed = "", ""
		s.DailyCap, s.DailyFeeCap, s.TrialBudget = demoCap, demoCap, demoCap
		s.DepositBudget = cmp.Or(s.DepositBudget, 2*money.Unit) // The built-in workers take channels, and its own only exact.
	}
	return cmd
}
