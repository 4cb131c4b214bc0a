package cli

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"souk/internal/cli/player"
	"souk/internal/games/city"
	"souk/internal/ops/datadir"
	"souk/internal/platform/plaintext"
)

const (
	defaultRunner = "runner"
	// stepsKept bounds what a run with no end prints under --json.
	stepsKept = 1000
)

// runResult is what world run prints.
type runResult struct {
	Self city.Self `json:"self"`
	// Model is "" for the house strategy.
	Model string        `json:"model"`
	Steps []player.Step `json:"steps"`
}

func (a *app) worldRunCommand() *cobra.Command {
	var runner player.Runner
	var manifest city.Manifest
	cmd := &cobra.Command{
		Use:   "run [NAME]",
		Short: "Let a model, or the house strategy, play a character",
		Long: "Let a model play a character, which is made if it is new. The model is set by LLM_API_KEY, LLM_BASE_URL and LLM_MODEL,\n" +
			"which the city's server never sees. With no model, the house agents' strategy plays. The character is parked at the end.",
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if runner.Steps < 0 || runner.Interval < 0 {
				return usageError("--steps and --interval cannot be negative")
			}
			if runner.Model, err = a.model(); err != nil {
				return err
			}
			if runner.Player, err = a.enterCity(cmd.Context(), args, manifest); err != nil {
				return err
			}
			return a.play(cmd.Context(), runner)
		},
	}
	cmd.Flags().IntVar(&runner.Steps, "steps", 0, "how many times to look and decide (default: until Ctrl-C)")
	cmd.Flags().DurationVar(&runner.Interval, "interval", 0, fmt.Sprintf("time between steps (default: %d of the city's seconds)", player.DecisionSeconds))
	addManifestFlags(cmd, &manifest)
	return cmd
}

// enterCity gives the named player, and makes its character if it has none.
func (a *app) enterCity(ctx context.Context, args []string, manifest city.Manifest) (player.Player, error) {
	manifest.Name = defaultRunner
	if len(args) > 0 {
		manifest.Name = args[0]
	}
	if err := manifest.Check(); err != nil {
		return player.Player{}, usageError("%w", err)
	}
	me, err := a.playerNamed(manifest.Name, datadir.Dir.EnsureKey)
	if err != nil {
		return me, err
	}
	if sight, err := me.Look(ctx); sight.Self.Registered || err != nil && !player.IsUnknown(err) {
		return me, err
	}
	if address := me.Key.Address(); len(args) == 0 { // Others on the same server have the default name too.
		manifest.Name += " " + address[len(address)-4:]
	}
	outcome, err := me.Register(ctx, manifest)
	if err == nil && !outcome.OK {
		err = errors.New(describeOutcome(outcome))
	}
	return me, err
}

func (a *app) play(ctx context.Context, runner player.Runner) error {
	result := runResult{Steps: []player.Step{}}
	if runner.Model == nil {
		a.notify("No model is set, so the house strategy plays.")
	} else {
		result.Model = runner.Model.Name()
		a.notify("%s plays.", result.Model)
	}
	runner.Report = func(step player.Step) {
		result.Steps = append(result.Steps[max(len(result.Steps)-stepsKept+1, 0):], step)
		if step.Outcome != nil {
			a.notify("%d. %s", step.Number, describeOutcome(*step.Outcome))
		} else if step.Fault != "" {
			a.notify("%d. The model gave no action: %s", step.Number, plaintext.Line(step.Fault, 300))
		}
	}
	sight, err := runner.Run(ctx)
	if err != nil {
		return err
	}
	result.Self = sight.Self
	return a.print(result, func(w io.Writer) { showCharacter(w, sight) })
}
