package backend

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"sync"

	"souk/internal/config"
	"souk/internal/datadir"
	"souk/internal/world"
)

// worlds is the games that this node writes, with their routes and their work in the background.
type worlds struct {
	shelf *world.Shelf
	// routes know their players by tokens of their own, so of the node's gate only the Host and Origin checks apply.
	routes *http.ServeMux

	life       context.Context
	end        context.CancelFunc
	background sync.WaitGroup
	// closers run in reverse, once the background work has ended.
	closers []func() error
}

func (n *Node) startWorlds(ctx context.Context) error {
	if !n.Role.HasWorlds() {
		return nil
	}
	keeper, err := n.Dir.EnsureKey(datadir.WorldKey)
	if err != nil {
		return err
	}
	w := &worlds{shelf: world.NewShelf(n.parts.DB, keeper, n.Log), routes: http.NewServeMux()}
	w.life, w.end = context.WithCancel(n.parts.Life)
	n.parts.Shelf, n.parts.Games = w.shelf, w.routes
	n.worlds = w
	n.parts.LogRoutes(w.routes)
	var games []func(context.Context, *worlds) error
	if n.Settings.City {
		games = append(games, n.startCity, n.startBridge)
	}
	if n.Role == config.Serve {
		games = append(games, n.startPlaza, n.startArenas)
	}
	for _, start := range games {
		if err := start(ctx, w); err != nil {
			return err
		}
	}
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
