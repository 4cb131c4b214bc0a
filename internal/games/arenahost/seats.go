package arenahost

import (
	"context"
	"errors"
	"maps"
	"strings"
	"time"

	"github.com/stellar/go-stellar-sdk/keypair"
	"gorm.io/gorm"

	"souk/internal/games/arena"
	"souk/internal/games/world"
	"souk/internal/platform/store"
)

const (
	// KeyLife is how long a seat's key is kept, at the least.
	KeyLife = 24 * time.Hour
	// Each join forgets up to this many old seats, so they go faster than they come.
	forgottenPerJoin = 4
)

// Player is the holder of a seat's key.
type Player struct {
	key *keypair.Full
}

// Actor is the player's address in the log.
func (p Player) Actor() string {
	return p.key.Address()
}

// Ticket is a seat, as its holder is told of it.
type Ticket struct {
	Key   string `json:"key"`
	Arena string `json:"arena"`
}

type seatRow struct {
	Actor   string `gorm:"primaryKey"`
	Arena   int64
	Account string
	Taken   store.Millis
}

func (seatRow) TableName() string { return "arena_seats" }

// Join keeps a seat in a lobby for a guest.
func (h *Host) Join(ctx context.Context) (Ticket, error) {
	return h.join(ctx, "")
}

func (h *Host) join(ctx context.Context, account string) (ticket Ticket, err error) {
	if err := h.forgetOldSeats(ctx); err != nil {
		return ticket, err
	}
	h.seating.Lock()
	defer h.seating.Unlock()
	err = h.inLobby(ctx, seatRow{}, func(m *match) error {
		key, token, err := h.players.Enrol(ctx)
		if err != nil {
			return err
		}
		seat := seatRow{Actor: key.Address(), Arena: m.number, Account: account, Taken: store.Now()}
		if err := h.cfg.DB.Write(ctx, func(tx *store.Tx) error { return tx.Create(&seat).Error }); err != nil {
			return errors.Join(err, h.players.Forget(context.WithoutCancel(ctx), seat.Actor))
		}
		m.holds[seat.Actor] = time.Now().Add(h.Hold())
		ticket = Ticket{Key: token, Arena: nameOf(m.number)}
		return nil
	})
	return ticket, err
}

// inLobby runs sit with the lock of a lobby that has room: the seat's own if it can, else the oldest, else a new one.
// The seating lock must be held.
func (h *Host) inLobby(ctx context.Context, seat seatRow, sit func(*match) error) error {
	if h.life.Err() != nil {
		return world.ErrClosed
	}
	open := h.open()
	for _, m := range append([]*match{h.find(seat.Arena)}, open...) {
		if m == nil || m.started.Load() {
			continue
		}
		if admitted, err := m.admit(seat.Actor, sit); admitted {
			return err
		}
	}
	if len(open) >= MaxArenas {
		return ErrFull
	}
	var row Match
	err := h.cfg.DB.Write(ctx, func(tx *store.Tx) error {
		if err := tx.Lock("matches"); err != nil {
			return err
		}
		if err := tx.Model(&Match{}).Select("COALESCE(MAX(number), 0) + 1").Scan(&row.Number).Error; err != nil {
			return err
		}
		return tx.Create(&row).Error
	})
	if err == nil {
		_, err = h.add(h.newMatch(row.Number)).admit(seat.Actor, sit)
	}
	return err
}

func (m *match) admit(actor string, sit func(*match) error) (bool, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	maps.DeleteFunc(m.holds, func(_ string, until time.Time) bool { return time.Now().After(until) })
	_, held := m.holds[actor]
	if m.state.Phase != arena.Lobby || !held && len(m.state.Fighters)+len(m.holds) >= arena.Seats {
		return false, nil
	}
	return true, sit(m)
}

// chooseName puts a player into a match. One who comes after the arena on its ticket has started gets another.
func (h *Host) chooseName(ctx context.Context, player Player, name string) error {
	if err := arena.CheckName(name); err != nil {
		return err
	}
	h.seating.Lock()
	defer h.seating.Unlock()
	seat, now, err := h.locate(ctx, player)
	if err != nil {
		return err
	}
	if err := now.Offers(seat.Actor, arena.ChooseName); err != nil {
		return err
	}
	entry := arena.Entry{Name: name, Kind: arena.Guest}
	switch account, err := h.account(ctx, name); {
	case err != nil:
		return err
	case account.Name != "" && strings.EqualFold(seat.Account, name):
		entry = arena.Entry{Name: account.Name, Kind: arena.Registered}
	case account.Name != "":
		return arena.Refuse(arena.NameReserved, "the name %s is reserved for a registered account; choose another, or log in for a seat", name)
	}
	return h.inLobby(ctx, seat, func(m *match) error {
		seat.Arena, seat.Taken = m.number, store.Now()
		err := h.cfg.DB.Write(ctx, func(tx *store.Tx) error { return tx.Save(&seat).Error })
		if err == nil && m.world == nil {
			err = m.openWorld(ctx)
		}
		if err != nil {
			return err
		}
		return m.change(ctx, func(t *turn) error {
			_, err := t.Act(player.key, arena.ChooseName, entry)
			if err == nil {
				delete(m.holds, seat.Actor)
			}
			return err
		})
	})
}

// Identify finds the holder of a key. The error for a wrong one is world.ErrUnknownPlayer.
func (h *Host) Identify(ctx context.Context, key string) (Player, error) {
	held, err := h.players.ByToken(ctx, key)
	return Player{held}, err
}

// locate gives a player's seat, and its match as it is now.
func (h *Host) locate(ctx context.Context, player Player) (seat seatRow, now moment, err error) {
	err = h.cfg.DB.Read(ctx).Take(&seat, "actor = ?", player.Actor()).Error
	if errors.Is(err, gorm.ErrRecordNotFound) {
		err = world.ErrUnknownPlayer
	}
	if err != nil {
		return seat, now, err
	}
	if m := h.find(seat.Arena); m != nil {
		return seat, m.now(), nil
	}
	replay, err := h.replay(ctx, seat.Arena)
	if errors.Is(err, ErrNotFound) {
		err = ErrSetAside
	}
	return seat, moment{State: replay.final}, err
}

func (h *Host) forgetOldSeats(ctx context.Context) error {
	var old []seatRow
	if err := h.cfg.DB.Read(ctx).Where("taken < ?", store.Now().Add(-KeyLife)).Order("taken").Limit(forgottenPerJoin).Find(&old).Error; err != nil {
		return err
	}
	for _, seat := range old {
		if m := h.find(seat.Arena); m != nil && m.now().Fighter(seat.Actor) != nil {
			continue // Its turns are very long, or the node was down.
		}
		if err := h.players.Forget(ctx, seat.Actor); err != nil {
			return err
		}
		if err := h.cfg.DB.Write(ctx, func(tx *store.Tx) error { return tx.Delete(&seat).Error }); err != nil {
			return err
		}
	}
	return nil
}
