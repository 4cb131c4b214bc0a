package cityhost

import (
	"context"
	"time"

	"souk/internal/games/city"
	"souk/internal/platform/ctxsync"
)

const (
	// attention is how long the clock runs after the last look or order.
	attention = 3 * time.Minute
	// shortestSilence is the least real time without an action that parks a player, however fast the clock.
	shortestSilence = 3 * time.Minute
	// shortestTick bounds the events of a fast clock.
	shortestTick = 100 * time.Millisecond
	retryPause   = time.Second

	// roundSeconds of world time lie between the house agents' looks at the city.
	roundSeconds = 15
	// restockSeconds is how long the clock runs on, with nobody about, for house agents whose shelves are low. A firm
	// that has sold out gets no order, so nothing else would wake it.
	restockSeconds  = 6 * city.DaySeconds
	lowShelfPercent = 40
)

// Run keeps the clock until ctx ends.
func (t *Town) Run(ctx context.Context) {
	var lastAbout int64 // In world time.
	t.World.View(func(s *city.State) { lastAbout = s.Now })
	second := t.second()
	for counted := time.Now(); ctx.Err() == nil; {
		changed, running := t.World.Changed(), false
		t.World.View(func(s *city.State) {
			if t.watched() || t.inPlay(s) {
				lastAbout, running = s.Now, true
			} else {
				running = s.Now < lastAbout+restockSeconds && !t.stocked(s, lowShelfPercent)
			}
		})
		if !running {
			select {
			case <-ctx.Done():
			case <-t.woken:
			case <-changed:
			}
			counted = time.Now()
			continue
		}
		if ctxsync.Sleep(ctx, max(time.Until(counted.Add(second)), shortestTick)) != nil {
			return
		}
		seconds := int64(time.Since(counted) / second)
		counted = counted.Add(time.Duration(seconds) * second)
		// Time that the machine slept through is not made up beyond a day.
		err := t.World.Do(ctx, func(turn *turn) error { return t.advance(turn, t.tick(min(seconds, city.DaySeconds), counted)) })
		if err != nil && ctx.Err() == nil {
			t.config.Log.Warn("the city's clock missed a tick", "error", err)
			_ = ctxsync.Sleep(ctx, retryPause)
		}
	}
}

// second is the real length of a world second.
func (t *Town) second() time.Duration {
	return time.Second / time.Duration(t.config.Speed)
}

func (t *Town) watched() bool {
	at := t.wokenAt.Load()
	return at != nil && time.Since(*at) < attention
}

// inPlay says whether anyone but the house agents is active, or waits for a job.
func (t *Town) inPlay(s *city.State) bool {
	activity := s.Activity()
	return activity.Jobs > 0 || activity.Active > len(t.activeHouse(s))
}

// Silence is how many world seconds without an action park a player.
func (t *Town) Silence() int64 {
	return max(city.SilenceSeconds, int64(shortestSilence/t.second()))
}

// tick is one that ends at the given real time.
func (t *Town) tick(seconds int64, at time.Time) city.Tick {
	tick := city.Tick{Seconds: seconds, At: at.UnixMilli()}
	if t.Silence() > city.SilenceSeconds {
		tick.Silence = t.Silence()
	}
	return tick
}

// advance logs a tick, and lets the house agents play if a round has begun.
func (t *Town) advance(turn *turn, tick city.Tick) error {
	round := turn.State.Now / roundSeconds
	if _, err := turn.Record(city.EventTick, tick); err != nil {
		return err
	}
	if !t.config.HouseAgents || turn.State.Now/roundSeconds == round {
		return nil
	}
	return t.playHouse(turn)
}
