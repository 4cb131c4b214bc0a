package arenahost

import (
	"context"
	"time"

	"souk/internal/games/arena"
)

// retryPause is how long a match waits after the database has failed it.
const retryPause = time.Second

// due keeps a lobby open for an agent who is still choosing a name, but not for one after another.
func (m *match) due() time.Time {
	if m.state.Phase != arena.Lobby {
		return m.since.Add(m.host.Turn())
	}
	closes, latest := m.since.Add(m.host.Lobby()), m.since.Add(m.host.Hold())
	for _, until := range m.holds {
		if until.After(latest) {
			return latest
		} else if until.After(closes) {
			closes = until
		}
	}
	return closes
}

// keepTime closes the lobby, enforces the deadlines, and sees that the match is settled.
func (m *match) keepTime() {
	life := m.host.life
	for now := m.now(); now.changed != nil; now = m.now() {
		var alarm <-chan time.Time
		if err := m.actOnTime(life); err != nil && life.Err() == nil {
			m.host.cfg.Log.Warn("an arena is held up", "arena", nameOf(m.number), "error", err)
			alarm = time.After(retryPause)
		} else if len(now.Fighters) > 0 {
			alarm = time.After(time.Until(now.due))
		}
		select {
		case <-life.Done():
			return
		case <-now.changed:
		case <-alarm:
		}
	}
}

func (m *match) actOnTime(ctx context.Context) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	switch {
	case m.state.Phase == arena.Over:
		return m.settle(ctx)
	case len(m.state.Fighters) == 0 || time.Now().Before(m.due()):
		return nil
	}
	return m.change(ctx, func(t *turn) error {
		switch {
		case t.State.Turn != m.state.Turn || t.State.Phase != m.state.Phase: // A write that seemed to fail had landed.
			return nil
		case t.State.Phase == arena.Lobby:
			return m.fillSeats(t)
		}
		return m.endTurn(t, arena.Deadline)
	})
}

// settle publishes a match that is over and counts it, unless that is done. The lock must be held. After a crash at
// any point, the match is still open in the database, and Open comes here again.
func (m *match) settle(ctx context.Context) error {
	if m.state.Phase != arena.Over || m.host.find(m.number) == nil {
		return nil
	}
	if err := m.world.Publish(ctx); err != nil {
		return err
	}
	if err := m.host.count(ctx, m.number, m.state); err != nil {
		return err
	}
	m.host.remove(m)
	close(m.changed)
	m.changed = nil
	return nil
}
