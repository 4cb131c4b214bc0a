package cityhost

import (
	"time"

	"souk/internal/games/city"
)

const (
	// foundingSeconds bounds the fast clock of first use. If the house agents are not trading by then, they go on in real time.
	foundingSeconds      = 10 * city.DaySeconds
	foundingStockPercent = 70

	// catchUpStep is coarser than a round, since every command on a data folder pays for the catching up.
	catchUpStep = 3 * roundSeconds
	// maxCatchUp is long enough to park a silent player, or to restock.
	maxCatchUp = max(city.SilenceSeconds, restockSeconds)
)

// open brings the city to the latest rules, and to the present. It is one commit, so a crash leaves a founding whole or not begun.
func (h *Host) open(turn *turn) error {
	for version := turn.State.RulesVersion() + 1; version <= city.Version; version++ {
		if _, err := turn.Record(city.EventUpgrade, city.Upgrade{Version: version}); err != nil {
			return err
		}
	}
	now := time.Now()
	if !h.config.HouseAgents {
		for _, agent := range h.activeHouse(turn.State) {
			if _, err := turn.Act(agent.key, city.Disconnect, nil); err != nil {
				return err
			}
		}
		return h.catchUp(turn, now)
	}
	arrived, err := h.admitHouse(turn)
	switch {
	case err != nil:
		return err
	case arrived && !h.inPlay(turn.State): // The clock never runs fast under another player.
		return h.found(turn, now)
	}
	return h.catchUp(turn, now)
}

// admitHouse registers the house agents that are new, and wakes those that are parked.
func (h *Host) admitHouse(turn *turn) (arrived bool, err error) {
	for _, agent := range h.house {
		who, known := turn.State.AgentByAddress(agent.key.Address())
		if !known && !turn.State.Full() {
			arrived = true
			_, err = turn.Act(agent.key, city.EventRegister, agent.Manifest)
		} else if who.Parked {
			_, err = turn.Act(agent.key, city.Resume, nil)
		}
		if err != nil {
			return false, err
		}
	}
	return arrived, nil
}

// found runs the clock fast until the house agents are trading.
func (h *Host) found(turn *turn, now time.Time) error {
	for end := turn.State.Now + foundingSeconds; turn.State.Now < end && !h.stocked(turn.State, foundingStockPercent); {
		if err := h.advance(turn, h.tick(roundSeconds, now)); err != nil {
			return err
		}
	}
	return nil
}

// catchUp lets the time pass that went by with no process to keep the clock. Like a running clock, it stops early if
// there is nobody to pass it for.
func (h *Host) catchUp(turn *turn, now time.Time) error {
	s := turn.State
	last := time.UnixMilli(s.TickedAt)
	if s.TickedAt == 0 || last.After(now) { // The clock has never run, or the machine's has been set back.
		return h.advance(turn, h.tick(1, now))
	}
	due := int64(now.Sub(last) / h.second())
	reached := last.Add(time.Duration(due) * h.second()) // What is left of a second counts next time.
	for passed := int64(0); passed < min(due, maxCatchUp); passed += catchUpStep {
		if passed >= city.DaySeconds && !h.inPlay(s) && h.stocked(s, lowStockPercent) {
			break
		}
		tick := h.tick(min(catchUpStep, due-passed), reached)
		if due >= h.Silence() { // Everybody has really been silent for that long, though less of it passes in the city.
			tick.Silence = 0
		}
		if err := h.advance(turn, tick); err != nil {
			return err
		}
	}
	return nil
}
