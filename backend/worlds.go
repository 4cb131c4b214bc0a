package backend

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v5"

	"souk/backend/internal/api"
	"souk/backend/internal/relay"
	"souk/backend/internal/routing"
	"souk/internal/games/arenahost"
	"souk/internal/games/cityhost"
	"souk/internal/games/world"
	"souk/internal/ops/datadir"
	"souk/internal/platform/ctxsync"
	"souk/internal/platform/safehttp"
	"souk/internal/platform/store"
)

const (
	// worldsLock is the lease of the one node that writes the worlds. It lasts until that node stops or is evicted.
	worldsLock = "worlds"
	// reopenPause lets another node take the lease, after this one could not open the worlds.
	reopenPause = 5 * time.Second
)

// worlds is the games' signed logs. One node of a cluster holds the lease and runs the games; the others relay to it.
type worlds struct {
	*Node
	logStore *world.LogStore
	relay    *relay.Relay

	// These are set once this node holds the lease.
	writer atomic.Pointer[writer]
	city   atomic.Pointer[cityhost.Host]
	arenas atomic.Pointer[arenahost.Host]
}

// writer is the games that run while this node holds the lease.
type writer struct {
	*worlds
	handlers routing.Table
	// failover says that another node held the lease first, so players and hires are waiting for the routes.
	failover bool

	lease     context.Context
	endLease  context.CancelFunc
	gameLoops sync.WaitGroup
	// gameClosers run in reverse, once the loops have ended.
	gameClosers []func() error
}

// game starts one game, and adds its handlers, loops and closers to the writer.
type game func(context.Context, *writer) error

func newWorlds(n *Node) (*worlds, error) {
	signer, err := n.Dir.EnsureKey(datadir.WorldKey)
	if err != nil {
		return nil, err
	}
	return &worlds{Node: n, logStore: world.NewLogStore(n.db, signer, n.Log), relay: n.newRelay(signer.Seed())}, nil
}

func (n *Node) newRelay(secret string) *relay.Relay {
	transport := safehttp.Trusted(n.Settings.Offline).Transport
	if direct, ok := transport.(*http.Transport); ok {
		direct.Proxy = nil // No proxy may see the players' tokens.
	}
	return &relay.Relay{
		Secret: secret, Departure: n.db.Departure, Transport: transport, AskToRetry: askToRetry, Life: n.life, Log: n.Log,
		Writer: func(ctx context.Context) (string, error) { return n.db.Holder(ctx, worldsLock) },
	}
}

// open starts the games, unless another node holds the lease.
func (w *worlds) open(ctx context.Context, games []game) error {
	w.closers = append(w.closers, w.close)
	release, err := w.db.TryLock(ctx, worldsLock)
	if errors.Is(err, store.ErrLocked) {
		return nil
	} else if err != nil {
		return err
	}
	return (&writer{worlds: w}).start(ctx, games, release)
}

// standBy waits for the lease, and then starts the games. It gives up only when the node begins to stop.
func (w *worlds) standBy(life context.Context, games []game) {
	if w.isWriter() || w.accepting.Err() != nil {
		return
	}
	err := ctxsync.Retry(w.accepting, backoff.NewConstantBackOff(reopenPause), func() (again bool, err error) {
		release, err := w.db.Lock(w.accepting, worldsLock)
		if err == nil {
			err = (&writer{worlds: w, failover: true}).start(life, games, release)
		}
		if err != nil && w.accepting.Err() == nil {
			w.Log.Error("the worlds could not be taken over", "error", err)
		}
		return err != nil, err
	})
	if err == nil {
		w.Log.Info("this node now writes the worlds")
	}
}

func (w *worlds) isWriter() bool {
	return w.writer.Load() != nil
}

func (w *worlds) close() error {
	if !w.isWriter() {
		return nil
	}
	// An evicted node cannot store the worlds' snapshots, which are only a cache.
	if err := w.writer.Load().stop(); !w.evicted() {
		return err
	}
	return nil
}

func (w *worlds) forRoutes() api.Worlds {
	return api.Worlds{LogStore: w.logStore, Relay: w.relay, Handlers: func() (routing.Table, bool) {
		if writer := w.writer.Load(); writer != nil {
			return writer.handlers, true
		}
		return nil, false
	}}
}

// start releases the lease if a game cannot be started.
func (w *writer) start(ctx context.Context, games []game, release func()) error {
	w.handlers = routing.Table{}
	w.lease, w.endLease = context.WithCancel(w.life)
	w.onStop(func() error { release(); return nil })
	for _, start := range games {
		if err := start(ctx, w); err != nil {
			return errors.Join(err, w.stop())
		}
	}
	w.writer.Store(w)
	return nil
}

func (w *writer) handle(routes routing.Table) {
	maps.Copy(w.handlers, routes)
}

// loop runs work for as long as this node holds the lease.
func (w *writer) loop(work func(context.Context)) {
	w.gameLoops.Go(func() { work(w.lease) })
}

func (w *writer) onStop(closer func() error) {
	w.gameClosers = append(w.gameClosers, closer)
}

func (w *writer) stop() error {
	w.endLease()
	w.gameLoops.Wait()
	var failures []error
	for _, closer := range slices.Backward(w.gameClosers) {
		failures = append(failures, closer())
	}
	return errors.Join(failures...)
}
