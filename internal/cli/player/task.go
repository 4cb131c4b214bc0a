package player

import (
	"context"
	"errors"
	"time"

	"souk/internal/games/city"
	"souk/internal/games/cityhost"
	"souk/internal/platform/ctxsync"
)

const shortestPause, longestPause = 50 * time.Millisecond, 10 * time.Second

// Await waits for the task that an action began. It gives nil if there was none, or if the timeout ends first.
// It lets go of the link between looks, so a data folder is free for other commands meanwhile.
func (p Player) Await(ctx context.Context, begun cityhost.Outcome, timeout time.Duration) (*city.TaskOutcome, error) {
	if begun.Result == nil || begun.Task == nil {
		return nil, nil
	}
	for deadline := time.Now().Add(timeout); time.Now().Before(deadline); {
		sight, err := p.Look(ctx)
		if err != nil {
			return nil, err
		}
		task, ended := sight.Self.Task, sight.Self.LastTask
		if ended != nil && ended.LogPosition == begun.LogPosition {
			return ended, nil
		}
		if task == nil || task.LogPosition != begun.LogPosition || sight.Self.Parked {
			return nil, errors.New("the character has since been parked, or has made another journey")
		}
		pause := min(realTime(sight, task.RemainingSeconds), longestPause, time.Until(deadline))
		if err := ctxsync.Sleep(ctx, max(pause, shortestPause)); err != nil {
			return nil, err
		}
	}
	return nil, nil
}

func realTime(sight cityhost.Sight, worldSeconds int64) time.Duration {
	return time.Duration(worldSeconds) * time.Second / time.Duration(max(sight.CitySpeed, 1))
}
