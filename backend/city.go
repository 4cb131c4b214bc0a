package backend

import (
	"context"

	"souk/backend/internal/cityapi"
	"souk/internal/games/cityhost"
	"souk/internal/ops/datadir"
)

func (n *Node) startCity(ctx context.Context, w *worlds) error {
	running, err := cityhost.Open(ctx, w.logStore, cityhost.Config{Speed: n.Settings.CitySpeed, HouseAgents: n.Settings.HouseAgents, Log: n.Log})
	if err != nil {
		return err
	}
	n.parts.Town.Store(running)
	w.closers = append(w.closers, func() error {
		n.parts.Town.CompareAndSwap(running, nil)
		return running.World.Close()
	})
	cityapi.Mount(w.routes, cityapi.Config{Town: running, Buyer: n.managerAddress, Log: n.Log})
	w.run(running.Run)
	return nil
}

// managerAddress reads the key, since a node with no chain has no wallet.
func (n *Node) managerAddress() (string, error) {
	key, err := n.Dir.Key(datadir.ManagerKey)
	if err != nil {
		return "", err
	}
	return key.Address(), nil
}
