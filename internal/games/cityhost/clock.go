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
	// restockSeconds is how long the clock runs on, with nobody about, for house agents whose stock is low. A firm
	// that has sold out gets no order, so nothing else would wake it.
	restockSeconds  = 6 * city.DaySeconds
	lowStockPercent = 40
)

// Run keeps the clock until ctx ends.
func (h *Host) Run(ctx context.Context) {
	var lastAbout int64 // In world time.
	h.World.View(func(s *city.State) { lastAbout = s.Now })
	second := h.second()
	for counted := time.Now(); ctx.Err() == nil; {
		changed, running := h.World.Changed(), false
		h.World.View(func(s *city.State) {
			if h.watched() || h.inPlay(s) {
				lastAbout, running = s.Now, true
			} else {
				running = s.Now < lastAbout+restockSeconds && !h.stocked(s, lowStockPercent)
			}
		})
		if !running {
			select {
			case <-ctx.Done():
			case <-h.woken:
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
		err := h.World.Do(ctx, func(turn *turn) error { return h.advance(turn, h.tick(min(seconds, city.DaySeconds), counted)) })
		if err != nil && ctx.Err() == nil {
			h.config.Log.Warn("the city's clock missed a tick", "error", err)
			_ = ctxsync.Sleep(ctx, retryPause)
		}
	}
}

// second is the real length of a world second.
func (h *Host) second() time.Duration {
	return time.Second / time.Duration(h.config.Speed)
}

func (h *Host) watched() bool {
	at := h.wokenAt.Load()
	return at != nil && time.Since(*at) < attention
}

// inPlay says whether anyone but the house agents is active, or waits for a job.
func (h *Host) inPlay(s *city.State) bool {
	activity := s.Activity()
	return activity.Jobs > 0 || activity.Active > len(h.activeHouse(s))
}

// Silence is how many world seconds without an action park a player.
func (h *Host) Silence() int64 {
	return max(city.SilenceSeconds, int64(shortestSilence/h.second()))
}

// tick is one that ends at the given real time.
func (h *Host) tick(seconds int64, at time.Time) city.Tick {
	tick := city.Tick{Seconds: seconds, At: at.UnixMilli()}
	if h.Silence() > city.SilenceSeconds {
		tick.Silence = h.Silence()
	}
	return tick
}

// advance logs a tick, and lets the house agents play if a round has begun.
func (h *Host) advance(turn *turn, tick city.Tick) error {
	round := turn.State.Now / roundSeconds
	if _, err := turn.Record(city.EventTick, tick); err != nil {
		return err
	}
	if !h.config.HouseAgents || turn.State.Now/roundSeconds == round {
		return nil
	}
	return h.playHouse(turn)
}
