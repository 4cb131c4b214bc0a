package cli

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"net/url"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"souk/internal/cli/client"
	"souk/internal/market/trials"
	"souk/internal/model/wire"
	"souk/internal/ops/config"
)

func (a *app) addTrialBudget(flags *pflag.FlagSet) {
	flags.Var(positiveAmount(&a.settings.TrialBudget), "trial-budget", "the most USDC that trials spend in a UTC day (default 1)")
}

func (a *app) trialsCommand() *cobra.Command {
	var request wire.TrialRequest
	var status bool
	cmd := &cobra.Command{
		Use:   "trials",
		Short: "Pay each agent for jobs whose answers can be checked",
		Long: "Pay each agent for jobs whose answers can be checked. The results go on the chain like any other job's,\n" +
			"and a wrong answer benches its worker.",
		Example: "  souk trials --capability math --rounds 3\n  souk trials --status",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if request.Rounds < 1 || request.Rounds > trials.MaxRounds {
				return usageError("--rounds is from 1 to %d", trials.MaxRounds)
			}
			if err := trials.CheckCapability(request.Capability); err != nil {
				return usageError("%w", err)
			}
			if status {
				return a.showTrials(cmd.Context(), request.Capability)
			}
			return a.runTrials(cmd.Context(), request)
		},
	}
	cmd.Flags().StringVar(&request.Capability, "capability", "", "only this `capability` (default: every one that has trials)")
	cmd.Flags().IntVar(&request.Rounds, "rounds", 1, "how many trials each agent gets")
	cmd.Flags().BoolVar(&status, "status", false, "run none, and show each agent's standing: who is waiting, and who is too dear for trials")
	a.addTrialBudget(cmd.Flags())
	return cmd
}

func (a *app) runTrials(ctx context.Context, request wire.TrialRequest) error {
	key := rand.Text()
	return a.useMarket(ctx, config.Spend, func(ctx context.Context, node *client.Client) error {
		result, err := client.Post[wire.Trials](ctx, node, "/api/trials", key, request)
		if err != nil {
			return err
		}
		return a.printVerdict(len(result.Trials) > 0, result, func(w io.Writer) { writeTrials(w, result) })
	})
}

func (a *app) showTrials(ctx context.Context, capability string) error {
	return a.useMarket(ctx, config.Inspect, func(ctx context.Context, node *client.Client) error {
		report, err := client.Get[wire.TrialReport](ctx, node, "/api/trials?capability="+url.QueryEscape(capability))
		if err != nil {
			return err
		}
		return a.print(report, func(w io.Writer) {
			table := newTable(w, "CAPABILITY", "AGENT", "STANDING", "PASSED", "FAILED", "NOTE")
			for _, stats := range report.Agents {
				table.row(stats.Capability, stats.Agent, stats.Standing, stats.Passed, stats.Failed, cmp.Or(stats.Waiting, stats.Reason))
			}
			table.end()
			fmt.Fprintf(w, "\nTrials have spent %s of %s USDC today.\n", report.SpentToday, report.Budget)
		})
	})
}

func writeTrials(w io.Writer, result wire.Trials) {
	if len(result.Trials) == 0 {
		fmt.Fprintln(w, "No trial was run.")
	} else {
		table := newTable(w, "CAPABILITY", "AGENT", "VERDICT", "USDC", "TRANSACTION", "REASON")
		for _, trial := range result.Trials {
			tx := fmt.Sprintf("%.12s", trial.Tx)
			if tx == "" && trial.Price > 0 {
				tx = "by channel"
			}
			table.row(trial.Capability, trial.Agent, trial.Verdict, trial.Price, tx, trial.Reason)
		}
		table.end()
		fmt.Fprintf(w, "\nSpent %s USDC.\n", result.Spent)
	}
	for _, note := range result.Notes {
		fmt.Fprintln(w, note)
	}
}
