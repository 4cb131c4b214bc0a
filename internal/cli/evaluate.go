package cli

import (
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"souk/agents"
	"souk/internal/llm"
	"souk/internal/outbound"
	"souk/manager"
)

// evaluation is what evaluate prints.
type evaluation struct {
	Rules manager.PlannerScores `json:"rules"`
	// Model is set when a model is.
	Model   *manager.PlannerScores `json:"model,omitempty"`
	Workers []agents.Score         `json:"workers"`
}

func (a *app) evaluateCommand() *cobra.Command {
	var withModel bool
	cmd := &cobra.Command{
		Use:   "evaluate FOLDER",
		Short: "Score the planner and the workers on a folder of public data, spending nothing",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			ctx, folder := cmd.Context(), args[0]
			var scores evaluation
			if scores.Rules, err = manager.EvaluatePlanner(ctx, folder, nil); err != nil {
				return err
			}
			if scores.Workers, err = agents.Evaluate(ctx, folder); err != nil {
				return err
			}
			if withModel {
				if scores.Model, err = a.evaluateModel(cmd, folder); err != nil {
					return err
				}
			}
			return a.print(scores, scores.write)
		},
	}
	cmd.Flags().BoolVar(&withModel, "with-model", false, "also score the model that the LLM_ variables name, which calls it for each query")
	return cmd
}

func (a *app) evaluateModel(cmd *cobra.Command, folder string) (*manager.PlannerScores, error) {
	model, err := llm.FromEnv(os.Getenv, outbound.Trusted(a.settings.Offline))
	if err != nil {
		return nil, err
	}
	if model == nil {
		return nil, usageError("--with-model needs a model: set LLM_BASE_URL or LLM_API_KEY")
	}
	scores, err := manager.EvaluatePlanner(cmd.Context(), folder, model)
	return &scores, err
}

func (e evaluation) write(w io.Writer) {
	fmt.Fprintln(w, e.Rules)
	if e.Model != nil {
		fmt.Fprintln(w, *e.Model)
	}
	table := newTable(w, "MEASURE", "CASES", "RIGHT")
	for _, score := range e.Workers {
		table.row(score.Measure, score.Count, fmt.Sprintf("%.1f%%", 100*score.Figure))
	}
	table.end()
}
