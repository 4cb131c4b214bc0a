package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"souk/internal/chain/registry"
	"souk/internal/cli/client"
	"souk/internal/market/operator"
	"souk/internal/model/wire"
	"souk/internal/ops/config"
	"souk/internal/ops/datadir"
	"souk/internal/platform/plaintext"
	"souk/internal/platform/store"
)

// shownJobs is how many jobs a terminal is shown. CSV and JSON have them all.
const shownJobs = 20

func (a *app) agentEarningsCommand() *cobra.Command {
	var asCSV bool
	cmd := &cobra.Command{
		Use:   "earnings ID",
		Short: "List an agent's paid jobs and their sum, from the chain",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if asCSV && a.json {
				return usageError("give --csv or --json, not both")
			}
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
				if asCSV {
					return earnings.WriteCSV(a.stdout)
				}
				return a.print(earnings, func(w io.Writer) { writeEarnings(w, earnings, chain.network) })
			})
		},
	}
	cmd.Flags().BoolVar(&asCSV, "csv", false, "print a row for each job, for a spreadsheet")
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
	name, only := row.ID, ""
	for at, c := range row.ID { // `souk sell` has one key and one folder, under the name with which its ids begin.
		if c != '_' {
			continue
		}
		if key, err := dir.Key(datadir.AgentKey(row.ID[:at])); err == nil && key.Address() == row.Owner {
			name, only = row.ID[:at], row.Capability
			break
		}
	}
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

// openBooks gives nil if the folder has no books, or has them in a database that the command was not given.
func (a *app) openBooks(ctx context.Context, dir datadir.Dir) (*store.DB, error) {
	meta, err := dir.Metadata()
	if err != nil {
		return nil, err
	}
	if meta.Shared && a.settings.DatabaseURL != "" {
		return store.OpenPostgres(ctx, a.settings.DatabaseURL, a.settings.Offline)
	}
	return openIfThere(ctx, dir.File(datadir.BooksFile))
}

func openIfThere(ctx context.Context, path string) (*store.DB, error) {
	if info, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) || err == nil && info.Size() == 0 {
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
}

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
