// Package cityhost runs the city: its clock and its house agents.
package cityhost

import (
	"context"
	"errors"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/stellar/go-stellar-sdk/keypair"

	"souk/internal/games/city"
	"souk/internal/games/world"
)

// Name is the city's name on the log store, and the realm of its players' tokens.
const Name = "city"

// Config is the operator's choices.
type Config struct {
	// Speed is how many world seconds pass in one second.
	Speed       int
	HouseAgents bool
	// Seed is for a city that is not founded yet. It is random if it is zero.
	Seed world.Dice
	Log  *slog.Logger
}

// Host runs the city: its clock and its house agents. It is safe for concurrent use.
type Host struct {
	World   *world.World[*city.State]
	Players world.Players

	config Config
	house  []houseAgent

	wokenAt atomic.Pointer[time.Time]
	woken   chan struct{}
}

type turn = world.Turn[*city.State]

// Open founds the city or resumes it. Its clock stands until Run.
func Open(ctx context.Context, logStore *world.LogStore, config Config) (*Host, error) {
	w, err := world.Open[*city.State](ctx, logStore, world.Founding{Name: Name, Rules: city.Rules, Seed: config.Seed})
	if err != nil {
		return nil, err
	}
	config.Speed = max(config.Speed, 1)
	h := &Host{World: w, Players: logStore.Players(Name), config: config, woken: make(chan struct{}, 1)}
	h.house = houseAgents(h.Players)
	if err := w.Do(ctx, h.open); err != nil {
		return nil, errors.Join(err, w.Close())
	}
	return h, nil
}

// Speed is how many world seconds pass in one second.
func (h *Host) Speed() int {
	return h.config.Speed
}

// Wake says that someone is watching or ordering, so the clock and the house agents must run for a while. It is cheap.
func (h *Host) Wake() {
	h.wokenAt.Store(new(time.Now()))
	select {
	case h.woken <- struct{}{}:
	default:
	}
}

// HeldKey gives the key of a house agent or a token's holder. For any other actor it gives world.ErrUnknownPlayer.
func (h *Host) HeldKey(ctx context.Context, actor string) (*keypair.Full, error) {
	for _, agent := range h.house {
		if agent.key.Address() == actor {
			return agent.key, nil
		}
	}
	return h.Players.ByActor(ctx, actor)
}

// KeyName is the name in a data folder of the key of a character that was made there.
func KeyName(character string) string {
	return KeyPrefix + city.Slug(character)
}

// KeyPrefix starts every KeyName.
const KeyPrefix = "player-"
