package cli

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"souk/agents"
	"souk/internal/platform/llm"
	"souk/manager/evaluation"
)

// scoreSheet is what evaluate prints.
type scoreSheet struct {
	Answers  evaluation.AnswerScores  `json:"answers"`
	Planners evaluation.PlannerScores `json:"planners"`
	Listings evaluation.ListingScores `json:"listings"`
	Workers  []agents.Score           `json:"workers"`
}

func (a *app) evaluateCommand() *cobra.Command {
	var withModel bool
	cmd := &cobra.Command{
		Use:   "evaluate [FOLDER]",
		Short: "Score the planner and the workers on labelled data, spending nothing",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			ctx, folder := cmd.Context(), strings.Join(args, "")
			var model *llm.Model
			if withModel {
				if model, err = a.model(); err != nil {
					return err
				} else if model == nil {
					return usageError("--with-model needs a model: set LLM_BASE_URL or LLM_API_KEY")
				}
			}
			var scores scoreSheet
			workers, err := agents.Builtin(agents.Config{})
			if err != nil {
				return err
			}
			if scores.Answers, err = evaluation.Answers(ctx, folder, workers); err != nil {
				return err
			} else if folder == "" || hasOnlyRequests(folder) {
				return a.print(scores, func(w io.Writer) { fmt.Fprint(w, scores.Answers) })
			}
			if scores.Planners, err = evaluation.Routing(ctx, folder, model); err != nil {
				return err
			}
			if scores.Listings, err = evaluation.Listings(ctx, folder); err != nil {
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

// hasOnlyRequests says whether a folder holds a user's own sets of requests, without the data for the other measures.
func hasOnlyRequests(folder string) bool {
	sets, _ := fs.Glob(os.DirFS(folder), "requests-*.jsonl") // The pattern is well formed.
	_, err := os.Stat(filepath.Join(folder, "routing.jsonl"))
	return len(sets) > 0 && errors.Is(err, fs.ErrNotExist)
}

func (e scoreSheet) write(w io.Writer) {
	fmt.Fprintln(w, e.Answers)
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
