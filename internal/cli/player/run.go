package player

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"souk/internal/games/city"
	"souk/internal/games/cityhost"
	"souk/internal/games/cityhost/strategy"
	"souk/internal/platform/ctxsync"
	"souk/internal/platform/llm"
)

const (
	// DecisionSeconds of world time lie between two steps, unless the player says otherwise.
	DecisionSeconds = 30
	// maxModelFailures in a row end a run, since each costs the player money and changes nothing.
	maxModelFailures = 5
	parkTimeout      = 15 * time.Second
)

// Runner plays a character: look, decide, act, and wait.
type Runner struct {
	Player
	// Model decides if it is set, and else the house strategy does.
	Model *llm.Model
	// Interval is the real time between steps. Zero means DecisionSeconds of world time.
	Interval time.Duration
	// Steps is how many to take. Zero means until the context ends.
	Steps  int
	Report func(Step)
}

// Step is one look at the city. It has no action if the character was on its way, or had nothing worth doing.
type Step struct {
	Number  int               `json:"number"`
	Time    int64             `json:"time"`
	Action  *city.Action      `json:"action,omitempty"`
	Outcome *cityhost.Outcome `json:"outcome,omitempty"`
	// Fault says why the model gave no action.
	Fault string `json:"fault,omitempty"`
}

// Run plays, parks the character however it stops, and gives its last view. A context that ends is not an error.
func (r Runner) Run(ctx context.Context) (cityhost.Sight, error) {
	err := r.play(ctx)
	if ctx.Err() != nil {
		err = nil
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), parkTimeout)
	defer cancel()
	if _, parkErr := r.Act(ctx, city.Action{Type: city.Disconnect}); parkErr != nil {
		err = errors.Join(err, fmt.Errorf("the character stays active until its silence parks it: %w", parkErr))
	}
	if err != nil {
		return cityhost.Sight{}, err
	}
	return r.Look(ctx)
}

func (r Runner) play(ctx context.Context) error {
	var last Step
	for failures := 0; ; {
		sight, err := r.Look(ctx)
		if err != nil {
			return err
		}
		if last, err = r.step(ctx, sight, last); err != nil {
			return err
		}
		r.Report(last)
		if last.Fault == "" {
			failures = 0
		} else if failures++; failures == maxModelFailures || failures == r.Steps {
			return fmt.Errorf("the model gave no usable action in %d tries: %s", failures, last.Fault)
		}
		if last.Number == r.Steps {
			return nil
		}
		if err := ctxsync.Sleep(ctx, cmp.Or(r.Interval, realTime(sight, DecisionSeconds))); err != nil {
			return err
		}
	}
}

func (r Runner) step(ctx context.Context, sight cityhost.Sight, last Step) (Step, error) {
	step := Step{Number: last.Number + 1, Time: sight.Snapshot.Time}
	switch {
	case r.Model == nil:
		if action, wanted := strategy.Decide(sight.View); wanted {
			step.Action = &action
		}
	case sight.Self.Task == nil:
		action, err := consult(ctx, r.Model, sight.View, last)
		if err != nil {
			step.Fault = err.Error()
			return step, ctx.Err()
		}
		step.Action = &action
	case sight.Self.Parked: // The task is frozen with it.
		step.Action = &city.Action{Type: city.Resume}
	}
	if step.Action == nil {
		return step, nil
	}
	outcome, err := r.Act(ctx, *step.Action)
	step.Outcome = &outcome
	return step, err
}
