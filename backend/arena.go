package backend

import (
	"context"
	"strings"

	"souk/backend/internal/arenaapi"
	"souk/internal/games/arenahost"
)

func (n *Node) startArenas(ctx context.Context, w *worlds) error {
	hall, err := arenahost.Open(ctx, arenahost.Config{
		DB: n.parts.DB, LogStore: w.logStore, Log: n.Log, Turn: n.Settings.ArenaTurn, Lobby: n.Settings.ArenaLobby,
	})
	if err != nil {
		return err
	}
	n.parts.Arenas.Store(hall)
	w.closers = append(w.closers, func() error {
		n.parts.Arenas.Store(nil)
		return hall.Close()
	})
	arenaapi.Mount(w.life, w.routes, arenaapi.Config{Hall: hall, PublicURL: strings.TrimSuffix(n.Settings.PublicURL, "/"), Log: n.Log})
	return nil
}
