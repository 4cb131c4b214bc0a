// Package plazaapi runs the plaza: its clock, its rounds and its HTTP routes. The rules are in internal/games/plaza.
package plazaapi

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/stellar/go-stellar-sdk/keypair"

	"souk/backend/internal/throttle"
	"souk/internal/games/plaza"
	"souk/internal/games/world"
)

const (
	defaultTick = 250 * time.Millisecond
	// A caller waits for its action's own ticks and for grace more, but never for longer than maxWait.
	grace   = 3 * time.Second
	maxWait = 20 * time.Second

	statusPending = "pending"
)

// Options set up a game.
type Options struct {
	LogStore *world.LogStore
	Password string
	Tick     time.Duration
	Log      *slog.Logger
}

// Game is the plaza on the node that writes it. It serves the routes under Prefix.
type Game struct {
	Options
	players         world.Players
	newcomers       *throttle.Limiter
	guesses         *throttle.Limiter
	waiters         waiters
	screenshotCache screenshotCache
	// receiptTimeout is how long to wait for an action that takes so many ticks.
	receiptTimeout func(ticks int) time.Duration

	// tick is the last tick that is over, logged or not.
	tick atomic.Int64
	// stopped is closed when no more ticks will come.
	stopped chan struct{}

	round atomic.Pointer[round]
	// handOver is held for writing between two rounds, so that actions wait for the next and are not refused.
	handOver sync.RWMutex
}

// Open resumes the current round, or founds the first. Nothing moves until Run.
func Open(ctx context.Context, options Options) (*Game, error) {
	options.Tick = cmp.Or(options.Tick, defaultTick)
	g := &Game{
		Options: options, players: options.LogStore.Players(plaza.Rules.Name), stopped: make(chan struct{}),
		newcomers: throttle.New(newcomerLimit), guesses: throttle.New(guessLimit),
		receiptTimeout: func(ticks int) time.Duration { return min(time.Duration(ticks)*options.Tick+grace, maxWait) },
	}
	if err := g.resume(ctx); err != nil {
		return nil, err
	}
	g.round.Load().View(func(s *plaza.State) { // Counts the ticks since the last logged one, so that none is seen twice.
		g.tick.Store(s.Clock.Number + max(0, int64(time.Since(time.UnixMilli(s.Clock.At))/g.Tick)))
	})
	return g, nil
}

// Run ticks until ctx ends.
func (g *Game) Run(ctx context.Context) {
	defer close(g.stopped)
	ticker := time.NewTicker(g.Tick)
	defer ticker.Stop()
	for failing := false; ; {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		err := g.advance(ctx, time.Now())
		if err != nil && !failing && ctx.Err() == nil {
			g.Log.Error("the plaza is standing still", "error", err)
		}
		failing = err != nil
	}
}

// Close is for after Run has returned. Actions that are still queued apply when the plaza is next run.
func (g *Game) Close() error {
	return g.round.Load().Close()
}

// advance is one tick.
func (g *Game) advance(ctx context.Context, now time.Time) error {
	if g.round.Load().isOver(now) {
		if err := g.nextRound(ctx); err != nil {
			return err
		}
	}
	current, number, idle := g.round.Load(), g.tick.Load()+1, false
	defer g.tick.Store(number)
	current.View(func(s *plaza.State) { idle = len(s.Queue) == 0 })
	if idle {
		return nil
	}
	logged, err := current.Record(ctx, plaza.KindTick, plaza.Tick{Number: number, At: now.UnixMilli()})
	if err != nil {
		return err
	}
	g.waiters.deliver(logged.Result.([]plaza.Receipt))
	return nil
}

// act queues an action, and waits for the tick that ends it. If that is too long in coming, the receipt is a pending one.
func (g *Game) act(ctx context.Context, player *keypair.Full, kind string, params any, ticks int) (plaza.Receipt, error) {
	var id string
	ended := make(chan plaza.Receipt, 1)
	defer func() { g.waiters.remove(id, ended) }()
	g.handOver.RLock()
	err := g.round.Load().Do(ctx, func(turn *world.Turn[*plaza.State]) error {
		logged, err := turn.Act(player, kind, params)
		switch {
		case err == nil:
			id = logged.Result.(string)
		case kind == plaza.KindSpawn && errors.Is(err, plaza.ErrPending): // Two tabs that reconnect share one receipt.
			id = turn.State.Pending(player.Address(), kind)
		default:
			return err
		}
		g.waiters.add(id, ended) // Within the turn, so that no tick can come first.
		return nil
	})
	g.handOver.RUnlock()
	if err != nil {
		return plaza.Receipt{}, err
	}
	select {
	case receipt := <-ended:
		return receipt, nil
	case <-time.After(g.receiptTimeout(ticks)):
	case <-ctx.Done():
	case <-g.stopped:
	}
	return plaza.Receipt{ID: id, Kind: kind, Status: statusPending, Tick: g.tick.Load()}, nil
}
