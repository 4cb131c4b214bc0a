package backend

import (
	"context"

	"souk/backend/internal/plazaapi"
	"souk/internal/games/world"
)

func (n *Node) startPlaza(ctx context.Context, w *worlds) error {
	game := plazaapi.NewHost(ctx, plazaapi.Options{
		LogStore: w.logStore, Password: n.Settings.PlazaPassword, Tick: n.Settings.PlazaTick, Log: n.Log,
	})
	w.routes.Handle(plazaapi.Prefix, game)
	w.run(game.Run)
	w.closers = append(w.closers, game.Close)
	return nil
}

// settlePlazaPassword makes a password if the operator gave none.
func (n *Node) settlePlazaPassword(logStore *world.LogStore) {
	if n.Settings.PlazaPassword == "" {
		n.Settings.PlazaPassword = plazaapi.Password(logStore)
	}
}
