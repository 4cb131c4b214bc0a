package backend

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"sync"
	"time"

	"souk/backend/internal/relay"
	"souk/internal/games/world"
	"souk/internal/ops/config"
	"souk/internal/ops/datadir"
	"souk/internal/platform/ctxsync"
	"souk/internal/platform/safehttp"
	"souk/internal/platform/store"
)

const (
	// worldsLock is held by the one node that writes the worlds, until it stops or is evicted.
	worldsLock = "worlds"
	// reopenPause leaves the worlds to the other nodes, after this one could not open them.
	reopenPause = 5 * time.Second
)

// worlds is the games that this node writes, with their routes and their work in the background.
type worlds struct {
	logStore *world.LogStore
	// routes know their players by tokens of their own, so of the node's gate only the Host and Origin checks apply.
	routes *http.ServeMux
	// takenOver says that another node wrote them first, so players and hires are waiting for the routes.
	takenOver bool

	life       context.Context
	end        context.CancelFunc
	background sync.WaitGroup
	// closers run in reverse, once the background work has ended.
	closers []func() error
}

// startWorlds opens the worlds if no other node writes them. Otherwise a server stands by, and relays their routes.
func (n *Node) startWorlds(ctx context.Context) error {
	if !n.Role.HasWorlds() {
		return nil
	}
	keeper, err := n.Dir.EnsureKey(datadir.WorldKey)
	if err != nil {
		return err
	}
	db := n.parts.DB
	n.parts.LogStore = world.NewLogStore(db, keeper, n.Log)
	if n.Role == config.Serve {
		n.settlePlazaPassword(n.parts.LogStore)
	}
	if db.Shared() {
		n.parts.Relay = n.newRelay(keeper.Seed())
	}
	unlock, err := db.TryLock(ctx, worldsLock)
	if errors.Is(err, store.ErrLocked) {
		return nil
	} else if err != nil {
		return err
	}
	return n.openWorlds(ctx, &worlds{}, unlock)
}

func (n *Node) newRelay(secret string) *relay.Relay {
	transport := safehttp.Trusted(n.Settings.Offline).Transport
	if direct, ok := transport.(*http.Transport); ok {
		direct.Proxy = nil // The nodes are neighbours, and no proxy may see the players' tokens.
	}
	return &relay.Relay{
		Secret: secret, Departure: n.parts.DB.Departure, Transport: transport, AskToRetry: askToRetry, Life: n.parts.Life, Log: n.Log,
		Writer: func(ctx context.Context) (string, error) { return n.parts.DB.Holder(ctx, worldsLock) },
	}
}

// standBy waits to become the worlds' writer.
func (n *Node) standBy(life context.Context) {
	for n.worlds == nil && n.parts.Accepting.Err() == nil {
		unlock, err := n.parts.DB.Lock(n.parts.Accepting, worldsLock)
		if err == nil {
			err = n.openWorlds(life, &worlds{takenOver: true}, unlock)
		}
		switch {
		case err == nil:
			n.Log.Info("this node now writes the worlds")
		case n.parts.Accepting.Err() != nil:
			return
		default:
			n.Log.Error("the worlds could not be taken over", "error", err)
			_ = ctxsync.Sleep(n.parts.Accepting, reopenPause)
		}
	}
}

func (n *Node) openWorlds(ctx context.Context, w *worlds, unlock func()) error {
	w.logStore, w.routes = n.parts.LogStore, http.NewServeMux()
	w.life, w.end = context.WithCancel(n.parts.Life)
	w.closers = append(w.closers, func() error { unlock(); return nil })
	n.parts.MountLogs(w.routes)
	var games []func(context.Context, *worlds) error
	if n.Settings.City {
		games = append(games, n.startCity, n.startBridge)
	}
	if n.Role == config.Serve {
		games = append(games, n.startPlaza, n.startArenas)
	}
	for _, start := range games {
		if err := start(ctx, w); err != nil {
			return errors.Join(err, w.close())
		}
	}
	n.worlds = w
	n.parts.Games.Store(w.routes)
	return nil
}

// run runs work for as long as this node writes the worlds.
func (w *worlds) run(work func(context.Context)) {
	w.background.Go(func() { work(w.life) })
}

func (w *worlds) close() error {
	w.end()
	w.background.Wait()
	var failures []error
	for _, closer := range slices.Backward(w.closers) {
		failures = append(failures, closer())
	}
	return errors.Join(failures...)
}
