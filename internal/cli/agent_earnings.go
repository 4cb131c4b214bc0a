package cli

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"souk/internal/chain/registry"
	"souk/internal/market/operator"
	"souk/internal/model/wire"
	"souk/internal/ops/datadir"
	"souk/internal/platform/plaintext"
	"souk/internal/platform/store"
)

// shownJobs is how many jobs a terminal is shown. CSV and JSON have them all.
const shownJobs = 20

func (a *app) agentEarningsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "earnings ID",
		Short: "List an agent's paid jobs and their sum, from the chain",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.readRegistry(cmd.Context(), func(ctx context.Context, chain registryAccess) error {
				row, err := chain.row(ctx, args[0])
				if err != nil {
					return err
				}
				earnings, err := a.readEarnings(ctx, chain, row)
				if err != nil {
					return err
				}
				if int64(earnings.Count) < row.JobsDone {
					a.notify("The registry counts %s done. Not listed are jobs that are still in escrow or were refunded, and, without the "+
						"paywall's own books, single jobs in a channel and any from before %s, where the RPC server's history begins.",
						plaintext.Count(int(row.JobsDone), "job"), earnings.HistoryFrom.Format(time.DateTime+" MST"))
				}
				if earnings.Unassigned > 0 {
					a.notify("Another %s USDC went to a payee that other agents share, with no record of whose job it was.", earnings.Unassigned)
				}
				if earnings.Unassigned > 0 && earnings.Summarized > 0 {
					a.notify("Busy buyers recorded %d of this agent's jobs in summaries, which name no payment. A payee of its own would tell them apart.",
						earnings.Summarized)
				}
				if a.csv {
					return earnings.WriteCSV(a.stdout)
				}
				return a.print(earnings, func(w io.Writer) { writeEarnings(w, earnings, chain.network) })
			})
		},
	}
	cmd.Flags().BoolVar(&a.csv, "csv", false, "print a row for each job, for a spreadsheet")
	return cmd
}

func (a *app) readEarnings(ctx context.Context, r registryAccess, row registry.Agent) (operator.Earnings, error) {
	reader := operator.EarningsReader{Chain: r.Chain, Registry: r.registry}
	if tester, err := r.dir.Key(testerKey); err == nil {
		reader.Tester = tester.Address()
	}
	rivals, err := r.registry.List(ctx)
	if err == nil {
		reader.Own, err = a.paywallSales(ctx, r.dir, row)
	}
	if err != nil {
		return operator.Earnings{}, err
	}
	return reader.Earnings(ctx, row, rivals)
}

// paywallSales needs no lock: SQLite lets it read beside a paywall that is running.
func (a *app) paywallSales(ctx context.Context, dir datadir.Dir, row registry.Agent) ([]operator.Sale, error) {
	name, only := paywallOf(dir, row)
	db, err := openIfThere(ctx, filepath.Join(paywallFolder(dir, name), claimsFile))
	if db == nil && err == nil { // The node's own paywall sells the built-in workers.
		db, err = a.openBooks(ctx, dir)
		only = row.ID
	}
	if db == nil || err != nil {
		return nil, err
	}
	defer db.Close()
	return operator.PaywallSales(db.Read(ctx), only)
}

// paywallOf names the folder of a listing's paywall. `souk sell` has one key and one folder for several listings, under
// the name with which their ids begin, so capability then says which of its sales are this listing's.
func paywallOf(dir datadir.Dir, row registry.Agent) (name, capability string) {
	for at, c := range row.ID {
		if c != '_' {
			continue
		}
		if key, err := dir.Key(datadir.AgentKey(row.ID[:at])); err == nil && key.Address() == row.Owner {
			return row.ID[:at], row.Capability
		}
	}
	return row.ID, ""
}

// openBooks gives nil if the folder has no books, or has them in a database that the command was not given.
func (a *app) openBooks(ctx context.Context, dir datadir.Dir) (*store.DB, error) {
	meta, err := dir.Metadata()
	if err != nil {
		return nil, err
	}
	if meta.Shared && a.settings.DatabaseURL != "" {
		return store.OpenPostgres(ctx, a.settings.DatabaseURL, a.settings.Offline)
	}
	if meta.Shared {
		a.notify("This folder's books are in PostgreSQL. To count a built-in worker's jobs in channels, give --database-url.")
	}
	return openIfThere(ctx, dir.File(datadir.BooksFile))
}

func openIfThere(ctx context.Context, path string) (*store.DB, error) {
	if datadir.IsMissingOrEmpty(path) {
		return nil, nil
	}
	return store.Open(ctx, path)
}

func writeEarnings(w io.Writer, earnings operator.Earnings, network wire.Network) {
	earlier := max(earnings.Count-shownJobs, 0)
	if earnings.Count > 0 {
		table := newTable(w, "TIME (UTC)", "USDC", "PAYER", "TRANSACTION")
		for _, job := range earnings.Jobs[earlier:] {
			tx := job.Tx
			if job.Batch {
				tx += " (a batch of jobs)"
			} else if job.Channel != "" && tx == "" {
				tx = "not cashed yet"
			}
			table.row(job.At.Format(time.DateTime), job.Amount, fmt.Sprintf("%.8s…", job.Payer), tx)
		}
		table.end()
	}
	if earlier > 0 {
		fmt.Fprintf(w, "… and %d earlier, which --csv and --json list.\n", earlier)
	}
	fmt.Fprintf(w, "%s has earned %s USDC from %s%s\n", earnings.Agent, earnings.Total, plaintext.Count(earnings.Count, "job"), moneyKind(network))
	if earnings.Uncashed > 0 {
		fmt.Fprintf(w, "Of that, %s USDC is in payment channels, and reaches the wallet when the paywall next cashes them.\n", earnings.Uncashed)
	}
}
