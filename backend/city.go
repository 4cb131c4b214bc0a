package backend

import (
	"context"

	"souk/internal/town"
)

func (n *Node) startCity(ctx context.Context, w *worlds) error {
	running, err := town.Open(ctx, w.shelf, town.Config{Speed: n.Settings.CitySpeed, HouseAgents: n.Settings.HouseAgents, Log: n.Log})
	if err != nil {
		return err
	}
	n.parts.Town.Store(running)
	w.closers = append(w.closers, func() error {
		n.parts.Town.CompareAndSwap(running, nil)
		return running.World.Close()
	})
	w.run(running.Run)
	return nil
}
