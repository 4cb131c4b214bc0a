// Package arenahost runs matches: seats, deadlines, house bots and records.
package arenahost

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"souk/internal/games/arena"
	"souk/internal/games/world"
	"souk/internal/platform/ctxsync"
	"souk/internal/platform/store"
)

const (
	// MaxArenas bounds the lobbies and the matches in play, together.
	MaxArenas = 64
	// defaultTurn is how long an agent has for a turn, unless the operator says otherwise.
	defaultTurn  = 30 * time.Second
	defaultLobby = 5 * time.Second
	longestHold  = 30 * time.Second
	resumeEvery  = time.Minute
	realm        = "arena"
	namePrefix   = "arena-"
)

var (
	// ErrFull reports that every arena is in use.
	ErrFull = fmt.Errorf("all %d arenas are in use; try again shortly", MaxArenas)
	// ErrSetAside reports a seat in a match that could not be resumed.
	ErrSetAside = errors.New("your match is set aside, because the node cannot read its log; POST /api/join gives a seat in another")
	// ErrNotFound reports a name that no match has.
	ErrNotFound = errors.New("no such match")
)

// Config is what a host is made from.
type Config struct {
	DB       *store.DB
	LogStore *world.LogStore
	Log      *slog.Logger
	// Turn is the deadline of each turn. Lobby is how long the first fighter waits for others; by default, at most a Turn.
	Turn, Lobby time.Duration
}

// Host holds a node's arenas. It is safe for concurrent use.
type Host struct {
	cfg     Config
	players world.Players
	life    context.Context
	end     context.CancelFunc
	clocks  sync.WaitGroup
	replays [2 * MaxArenas]keptReplay
	// hashing has a place for each password that is being hashed, so that guesses cannot take every processor.
	hashing chan struct{}

	// seating is held while a seat is given or named. It comes before a match's lock, which comes before mu.
	seating sync.Mutex

	mu       sync.Mutex
	matches  map[int64]*match
	listener func(actor string)
}

// Open resumes the matches that have not ended, each with a whole turn on its clock. One whose log is damaged stops no other.
func Open(ctx context.Context, cfg Config) (*Host, error) {
	cfg.Turn = cmp.Or(cfg.Turn, defaultTurn)
	cfg.Lobby = cmp.Or(cfg.Lobby, min(defaultLobby, cfg.Turn))
	h := &Host{
		cfg: cfg, players: cfg.LogStore.Players(realm), hashing: make(chan struct{}, 1),
		matches: map[int64]*match{}, listener: func(string) {},
	}
	h.life, h.end = context.WithCancel(context.WithoutCancel(ctx))
	var numbers []int64
	if err := cfg.DB.Read(ctx).Model(&Match{}).Where("ended = 0").Pluck("number", &numbers).Error; err != nil {
		return nil, fmt.Errorf("find the open arenas: %w", err)
	}
	for _, number := range numbers {
		if err := h.resume(ctx, number); ctx.Err() != nil {
			return nil, errors.Join(ctx.Err(), h.Close())
		} else if err != nil {
			cfg.Log.Error("an arena is set aside until its log can be read", "arena", nameOf(number), "error", err)
			h.clocks.Go(func() { h.keepResuming(number) })
		}
	}
	return h, nil
}

func (h *Host) resume(ctx context.Context, number int64) error {
	m := h.newMatch(number)
	m.mu.Lock() // Its clock must not run before the host has it.
	defer m.mu.Unlock()
	if _, err := h.cfg.LogStore.Checkpoint(ctx, nameOf(number)); !errors.Is(err, world.ErrNotFound) {
		if err := m.openWorld(ctx); err != nil {
			return err
		}
	}
	h.add(m)
	return nil
}

// keepResuming is for a log that is restored, or a database that had only stumbled.
func (h *Host) keepResuming(number int64) {
	for ctxsync.Sleep(h.life, resumeEvery) == nil {
		if h.resume(h.life, number) == nil {
			return
		}
	}
}

// Close stops the clocks, and leaves the matches to be resumed.
func (h *Host) Close() error {
	h.seating.Lock()
	h.end()
	h.seating.Unlock()
	h.clocks.Wait()
	var failures []error
	for _, m := range h.open() {
		if m.world != nil {
			failures = append(failures, m.world.Close())
		}
	}
	return errors.Join(failures...)
}

// Turn is the deadline of each turn.
func (h *Host) Turn() time.Duration {
	return h.cfg.Turn
}

// Lobby is how long the first fighter waits for others.
func (h *Host) Lobby() time.Duration {
	return h.cfg.Lobby
}

// Hold is how long a seat is kept for an agent with no name yet, and the longest that a lobby stays open.
func (h *Host) Hold() time.Duration {
	return max(min(h.cfg.Turn, longestHold), h.cfg.Lobby)
}

// OnToolsChanged sets who is told when a turn has changed a fighter's tools. The listener must not wait.
func (h *Host) OnToolsChanged(listener func(actor string)) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.listener = listener
}

func (h *Host) toolsChanged(actor string) {
	h.mu.Lock()
	listener := h.listener
	h.mu.Unlock()
	listener(actor)
}

func (h *Host) newMatch(number int64) *match {
	return &match{host: h, number: number, holds: map[string]time.Time{}, state: &arena.State{Phase: arena.Lobby}, changed: make(chan struct{})}
}

func (h *Host) add(m *match) *match {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.matches[m.number] = m
	return m
}

func (h *Host) remove(m *match) {
	h.mu.Lock()
	defer h.mu.Unlock()
	delete(h.matches, m.number)
}

// find gives nil for a match that has ended, or is set aside.
func (h *Host) find(number int64) *match {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.matches[number]
}

// open gives the lobbies and the matches in play, oldest first.
func (h *Host) open() []*match {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.SortedFunc(maps.Values(h.matches), func(a, b *match) int { return cmp.Compare(a.number, b.number) })
}

// nameOf is the name of an arena, and of its world.
func nameOf(number int64) string {
	return namePrefix + strconv.FormatInt(number, 10)
}

// numberOf gives 0, which no arena has, for what is not an arena's name.
func numberOf(name string) int64 {
	number, _ := strconv.ParseInt(strings.TrimPrefix(name, namePrefix), 10, 64)
	if nameOf(number) != name {
		return 0
	}
	return number
}
