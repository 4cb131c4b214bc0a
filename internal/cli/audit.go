package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"souk/internal/audit"
	"souk/internal/cli/client"
	"souk/internal/ops/config"
	"souk/internal/ops/datadir"
	"souk/internal/platform/ctxsync"
	"souk/internal/platform/plaintext"
)

const auditProgressEvery = 2 * time.Second

func (a *app) auditCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "audit",
		Short: "Check this data folder's books, balances and recorded reputation against the chain",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			dir, meta, err := a.dataDirWithMetadata()
			if err != nil {
				return err
			}
			if meta.Network == "" { // Starting a node would make empty books, which agree with any chain.
				return usageError("%s has no books to audit; give the node's own folder with --data (the demo's is demo/ inside it)", dir.Path)
			}
			if _, err := os.Stat(dir.File(datadir.PaywallsFolder)); err == nil {
				a.notify("Sales through souk paywall are not audited, and show as deposits; souk agent earnings lists them from the chain.")
			}
			return a.useFolder(cmd.Context(), config.Inspect, func(ctx context.Context, node *client.Client) error {
				report, err := a.runAudit(ctx, node)
				if err != nil {
					return err
				}
				return a.printVerdict(report.OK, report, func(w io.Writer) { writeAudit(w, report) })
			})
		},
	}
}

// runAudit tells its progress while the node reads a long history.
func (a *app) runAudit(ctx context.Context, node *client.Client) (audit.Report, error) {
	ctx, stop := context.WithCancel(ctx)
	var watcher sync.WaitGroup
	defer watcher.Wait()
	defer stop()
	watcher.Go(func() {
		var told audit.Progress
		for ctxsync.Sleep(ctx, auditProgressEvery) == nil {
			if now, err := client.Get[audit.Progress](ctx, node, "/api/owner/audit/progress"); err == nil && now.Of != "" && now != told {
				told = now
				a.notify("Reading %s: %d of %d ledgers.", now.Of, now.Read, now.Ledgers)
			}
		}
	})
	return client.Get[audit.Report](ctx, node, "/api/owner/audit")
}

func writeAudit(w io.Writer, report audit.Report) {
	unchecked := writeAuditTallies(w, report)
	fmt.Fprintln(w)
	table := newTable(w, "WALLET", "ADDRESS", "RECEIVED", "SENT", "USDC")
	for _, wallet := range report.Wallets {
		if wallet.Received != 0 || wallet.Sent != 0 || wallet.Balance != 0 {
			table.row(wallet.Name, wallet.Address, wallet.Received, wallet.Sent, wallet.Balance)
		}
	}
	table.end()
	writeOtherTransfers(w, report)
	fmt.Fprintln(w)
	if report.Uncashed > 0 {
		fmt.Fprintf(w, "Signed in payment channels and not cashed yet: %s USDC.\n", report.Uncashed)
	}
	if !report.WholeHistory {
		fmt.Fprintf(w, "The RPC server's history was read from ledger %d. Transfers and records before it could not be looked for.\n", report.FromLedger)
	}
	for _, difference := range report.Differences {
		fmt.Fprintf(w, "Difference (%s): %s\n", difference.Kind, plaintext.Line(difference.Detail, 1000))
	}
	switch {
	case !report.OK:
		fmt.Fprintf(w, "The audit FAILED. Differences: %d, of which %d are shown.\n", report.DifferenceCount, len(report.Differences))
	case unchecked > 0:
		fmt.Fprintf(w, "No difference in what could be checked. Not checked, since the history is gone: %d.\n", unchecked)
	default:
		fmt.Fprintln(w, "No difference: the books agree with the chain.")
	}
}

func writeAuditTallies(w io.Writer, report audit.Report) (unchecked int) {
	table := newTable(w, "WHAT", "CHECKED", "UNDER WAY", "HISTORY GONE")
	row := func(name string, tally audit.Tally) {
		table.row(name, tally.Checked, tally.Open, tally.Unchecked)
		unchecked += tally.Unchecked
	}
	row("purchases", report.Purchases)
	row("escrows", report.Escrows)
	row("channels", report.Channels)
	row("cashings", report.Cashings)
	row("sales", report.Sales)
	row("balances", report.Balances)
	row("sessions", report.Sessions)
	row("allowances", report.Allowances)
	row("city orders", report.Orders)
	row("records", report.Records)
	row("reputations", report.Reputations)
	table.end()
	return unchecked
}

func writeOtherTransfers(w io.Writer, report audit.Report) {
	if report.OtherTransferCount == 0 {
		return
	}
	name := func(address string) string {
		for _, wallet := range report.Wallets {
			if wallet.Address == address && wallet.Name != "" {
				return wallet.Name
			}
		}
		return address
	}
	fmt.Fprintf(w, "\nTransfers that are neither purchases nor sales (%d of %d):\n", len(report.OtherTransfers), report.OtherTransferCount)
	table := newTable(w, "KIND", "USDC", "FROM", "TO", "TRANSACTION")
	for _, other := range report.OtherTransfers {
		table.row(other.Kind, other.Amount, name(other.From), name(other.To), other.Tx)
	}
	table.end()
}
