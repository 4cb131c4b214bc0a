package cli

import (
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"souk/agents"
	"souk/internal/platform/llm"
	"souk/internal/platform/safehttp"
	"souk/manager"
)

// evaluation is what evaluate prints.
type evaluation struct {
	Planners manager.PlannerScores `json:"planners"`
	Listings manager.ListingScores `json:"listings"`
	Workers  []agents.Score        `json:"workers"`
}

func (a *app) evaluateCommand() *cobra.Command {
	var withModel bool
	cmd := &cobra.Command{
		Use:   "evaluate FOLDER",
		Short: "Score the planner and the workers on a folder of public data, spending nothing",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			ctx, folder := cmd.Context(), args[0]
			var model *llm.Model
			if withModel {
				if model, err = llm.FromEnv(os.Getenv, safehttp.Trusted(a.settings.Offline)); err != nil {
					return err
				} else if model == nil {
					return usageError("--with-model needs a model: set LLM_BASE_URL or LLM_API_KEY")
				}
			}
			var scores evaluation
			if scores.Planners, err = manager.EvaluatePlanner(ctx, folder, model); err != nil {
				return err
			}
			if scores.Listings, err = manager.EvaluateListings(ctx, folder); err != nil {
				return err
			}
			if scores.Workers, err = agents.Evaluate(ctx, folder); err != nil {
				return err
			}
			return a.print(scores, scores.write)
		},
	}
	cmd.Flags().BoolVar(&withModel, "with-model", false, "also score the model that the LLM_ variables name, on a sample of the queries")
	return cmd
}

func (e evaluation) write(w io.Writer) {
	fmt.Fprintln(w, e.Planners)
	if len(e.Listings) > 0 {
		fmt.Fprintln(w, e.Listings)
	}
	table := newTable(w, "MEASURE", "CASES", "RIGHT")
	for _, score := range e.Workers {
		table.row(score.Measure, score.Count, fmt.Sprintf("%.1f%%", 100*score.Figure))
	}
	table.end()
}
