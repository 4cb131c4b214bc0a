package cli

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"souk/internal/games/city"
	"souk/internal/games/cityhost"
	"souk/internal/ops/datadir"
	"souk/internal/platform/plaintext"
)

// taskWait covers the longest walk at the slowest clock.
const taskWait = 3 * time.Minute

// actResult is what world act prints. A task that fails on arrival makes it a rejection.
type actResult struct {
	cityhost.Outcome
	Arrival *city.TaskOutcome `json:"arrival,omitempty"`
}

func (a *app) worldActCommand() *cobra.Command {
	var timeout time.Duration
	cmd := &cobra.Command{
		Use:     "act NAME ACTION_JSON",
		Short:   "Sign and send one action, and wait for its journey if it has one",
		Long:    "Sign and send one action, and wait for its journey if it has one. The actions:\n\n" + cityhost.Examples,
		Example: `  souk world act Tidewater '{"type":"lease_land","plotId":"plot-7"}'`,
		Args:    cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			action, err := city.ParseAction([]byte(args[1]))
			if err != nil {
				return usageError("%w", err)
			}
			if timeout < 0 {
				return usageError("--wait cannot be negative")
			}
			return a.act(cmd.Context(), args[0], action, timeout)
		},
	}
	cmd.Flags().DurationVar(&timeout, "wait", taskWait, "the longest to wait for the journey; 0 returns at once")
	return cmd
}

func (a *app) worldDisconnectCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "disconnect NAME",
		Short: "Park a character: it is frozen until its next action",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.act(cmd.Context(), args[0], city.Action{Type: city.Disconnect}, 0)
		},
	}
}

func (a *app) act(ctx context.Context, name string, action city.Action, timeout time.Duration) error {
	me, err := a.playerNamed(name, datadir.Dir.Key)
	if err != nil {
		return err
	}
	var result actResult
	if result.Outcome, err = me.Act(ctx, action); err != nil {
		return err
	}
	travelling := result.Result != nil && result.Task != nil
	if travelling && timeout > 0 {
		a.notify("On the way, for %s.", plaintext.Count(result.Task.RemainingSeconds, "world second"))
	}
	if result.Arrival, err = me.Await(ctx, result.Outcome, timeout); err != nil {
		a.notify("The action is logged, but its end was not seen: %v.", err)
	}
	if arrival := result.Arrival; arrival != nil && arrival.OK {
		result.Message = arrival.Message
	} else if arrival != nil {
		result.OK, result.Code, result.Reason = false, arrival.Code, arrival.Message
	}
	return a.printOutcome(result, result.Outcome, func(w io.Writer) {
		fmt.Fprintln(w, describeOutcome(result.Outcome))
		if travelling && result.Arrival == nil {
			fmt.Fprintln(w, "To see how it ends:", a.worldHint("inspect", name))
		}
	})
}
