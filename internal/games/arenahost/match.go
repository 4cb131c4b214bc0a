package arenahost

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/stellar/go-stellar-sdk/keypair"

	"souk/internal/games/arena"
	"souk/internal/games/world"
)

type turn = world.Turn[*arena.State]

// match is an arena that has not ended. Until a fighter is named it has no world, and nothing runs for it.
type match struct {
	host   *Host
	number int64
	// started lets the search for a lobby pass by without waiting for a turn to be written.
	started atomic.Bool

	// mu is held for the whole of each change.
	mu    sync.Mutex
	world *world.World[*arena.State]
	// state is a copy that is replaced and never changed, so it can be read after the lock is gone.
	state *arena.State
	// holds has the time until which a seat is kept for each agent who has joined and has no name yet.
	holds map[string]time.Time
	// since is when the lobby got its first fighter, or the turn began.
	since   time.Time
	changed chan struct{}
}

// moment is a match as it was at one time.
type moment struct {
	*arena.State
	// due is when the lobby closes or the turn's time runs out.
	due time.Time
	// changed is closed when there is a later moment. It is nil for a match that has ended.
	changed <-chan struct{}
}

func (m *match) now() moment {
	m.mu.Lock()
	defer m.mu.Unlock()
	return moment{m.state, m.due(), m.changed}
}

func (m *match) openWorld(ctx context.Context) (err error) {
	founding := world.Founding{Name: nameOf(m.number), Rules: arena.Rules, Sealed: true}
	if m.world, err = world.Open[*arena.State](ctx, m.host.cfg.LogStore, founding); err != nil {
		return err
	}
	m.host.clocks.Go(m.keepTime)
	return m.refresh()
}

// change logs what play does, and with it whatever of the keeper's that completes. The lock must be held.
func (m *match) change(ctx context.Context, play func(*turn) error) error {
	size := m.world.Size()
	err := m.world.Do(ctx, func(t *turn) error {
		if err := play(t); err != nil {
			return err
		}
		return m.advance(t)
	})
	if m.world.Size() == size {
		return err
	}
	if err := m.refresh(); err != nil {
		return err
	}
	_ = m.settle(ctx) // So that whoever learns of the end finds the log public. If it fails, keepTime tries again and says why.
	return err
}

// advance starts a match whose seats are full, and ends each turn for which no agent is awaited. So once the last
// agent has fallen, the house bots play on to the end at once.
func (m *match) advance(t *turn) (err error) {
	if t.State.Phase == arena.Lobby && len(t.State.Fighters) == arena.Seats {
		_, err = t.Record(arena.Start, nil)
	}
	for err == nil && t.State.Phase == arena.Playing && t.State.Awaited() == 0 {
		err = m.endTurn(t, arena.Resolve)
	}
	return err
}

func (m *match) endTurn(t *turn, how string) error {
	board := t.State.Board()
	for _, f := range t.State.Fighters {
		if f.Kind == arena.House && f.Undecided() {
			order := arena.Decide(board, f.Name)
			if _, err := t.Act(m.botKey(f.Name), order.Verb, order.Arguments); err != nil {
				return err
			}
		}
	}
	_, err := t.Record(how, nil)
	return err
}

func (m *match) fillSeats(t *turn) error {
	// Which bots sit out goes round with the arena's number.
	for i := m.number; len(t.State.Fighters) < arena.Seats; i++ {
		name := arena.HouseNames[i%int64(len(arena.HouseNames))]
		if _, err := t.Act(m.botKey(name), arena.ChooseName, arena.Entry{Name: name, Kind: arena.House}); err != nil {
			return err
		}
	}
	return nil
}

func (m *match) botKey(name string) *keypair.Full {
	return m.host.players.Derive("house/" + name)
}

// refresh copies the world's state, starts the clock of a new turn, and wakes whoever waits.
func (m *match) refresh() (err error) {
	var encoded []byte
	m.world.View(func(s *arena.State) { encoded, err = json.Marshal(s) })
	before, after := m.state, &arena.State{}
	if err := errors.Join(err, json.Unmarshal(encoded, after)); err != nil {
		return err
	}
	if after.Turn != before.Turn || len(before.Fighters) == 0 {
		m.since = time.Now()
	}
	m.state = after
	m.started.Store(after.Phase != arena.Lobby)
	close(m.changed)
	m.changed = make(chan struct{})
	for _, f := range after.Fighters {
		if f.Kind != arena.House && !slices.Equal(before.Tools(f.Actor), after.Tools(f.Actor)) {
			m.host.toolsChanged(f.Actor)
		}
	}
	return nil
}
