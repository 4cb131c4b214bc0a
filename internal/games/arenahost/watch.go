package arenahost

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"souk/internal/games/arena"
	"souk/internal/games/world"
)

// Live is a match that has not ended. It has nothing that the players are not told.
type Live struct {
	Name             string
	Board            arena.Board
	SecondsRemaining float64
}

func (m *match) live() Live {
	now := m.now()
	return Live{Name: nameOf(m.number), Board: now.Board(), SecondsRemaining: now.secondsRemaining()}
}

// Live gives the matches in play and the lobbies that have a fighter, oldest first.
func (h *Host) Live() (all []Live) {
	for _, m := range h.open() {
		if live := m.live(); len(live.Board.Fighters) > 0 {
			all = append(all, live)
		}
	}
	return all
}

// Watch gives one lobby or match in play, if there is one by that name.
func (h *Host) Watch(name string) (Live, bool) {
	if m := h.find(numberOf(name)); m != nil {
		return m.live(), true
	}
	return Live{}, false
}

// Replay verifies the log of a match that has ended. It gives the board at the start and after each turn, to be read only.
func (h *Host) Replay(ctx context.Context, name string) ([]arena.Board, error) {
	replay, err := h.replay(ctx, numberOf(name))
	return replay.boards, err
}

type replay struct {
	boards []arena.Board
	final  *arena.State
}

// keptReplay is one that was lately read, kept for those who step through it and for its players who are leaving.
type keptReplay struct {
	sync.Mutex
	number int64
	replay
}

func (h *Host) replay(ctx context.Context, number int64) (replay, error) {
	if number <= 0 {
		return replay{}, ErrNotFound
	}
	kept := &h.replays[number%int64(len(h.replays))]
	kept.Lock()
	defer kept.Unlock()
	if kept.number == number {
		return kept.replay, nil
	}
	var boards []arena.Board
	verified, err := world.Verify(ctx, h.cfg.LogStore.Source(nameOf(number)), world.Verification{
		Rules: []world.Rules{arena.Rules},
		Each: func(receipt world.Receipt, state world.State) {
			if receipt.ByKeeper {
				boards = append(boards, state.(*arena.State).Board())
			}
		},
	})
	if errors.Is(err, world.ErrNotFound) || errors.Is(err, world.ErrSealed) {
		return replay{}, ErrNotFound
	} else if err != nil {
		return replay{}, fmt.Errorf("replay %s: %w", nameOf(number), err)
	}
	kept.number, kept.replay = number, replay{boards, verified.State.(*arena.State)}
	return kept.replay, nil
}
