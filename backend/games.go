package backend

import (
	"context"
	"strings"

	"souk/backend/internal/arenaapi"
	"souk/backend/internal/cityapi"
	"souk/backend/internal/plazaapi"
	"souk/backend/internal/routing"
	"souk/dashboard"
	"souk/internal/games/arenahost"
	"souk/internal/games/bridge"
	"souk/internal/games/cityhost"
)

// cityGames is the city followed by the steps that need it, or nothing with --city=false.
func (n *Node) cityGames(then ...game) []game {
	if !n.Settings.City {
		return nil
	}
	return append([]game{startCity}, then...)
}

func startCity(ctx context.Context, w *writer) error {
	city, err := cityhost.Open(ctx, w.logStore, cityhost.Config{Speed: w.Settings.CitySpeed, HouseAgents: w.Settings.HouseAgents, Log: w.Log})
	if err != nil {
		return err
	}
	w.city.Store(city)
	w.onStop(func() error {
		w.city.Store(nil)
		return city.World.Close()
	})
	w.handle(cityapi.Routes(cityapi.Config{City: city, Buyer: w.managerAddress, Log: w.Log}))
	w.loop(city.Run)
	return nil
}

func startPlaza(ctx context.Context, w *writer) error {
	plaza := plazaapi.NewHost(ctx, plazaapi.Options{
		LogStore: w.logStore, Password: w.Settings.PlazaPassword, Tick: w.Settings.PlazaTick, Log: w.Log,
	})
	w.handle(routing.Table{plazaapi.Prefix: plaza})
	w.loop(plaza.Run)
	w.onStop(plaza.Close)
	return nil
}

// ensurePlazaPassword makes a password if the operator gave none.
func (w *worlds) ensurePlazaPassword() {
	if w.Settings.PlazaPassword == "" {
		w.Settings.PlazaPassword = plazaapi.Password(w.logStore)
	}
}

func startArenas(ctx context.Context, w *writer) error {
	arenas, err := arenahost.Open(ctx, arenahost.Config{
		DB: w.db, LogStore: w.logStore, Log: w.Log, Turn: w.Settings.ArenaTurn, Lobby: w.Settings.ArenaLobby,
	})
	if err != nil {
		return err
	}
	w.arenas.Store(arenas)
	w.onStop(func() error {
		w.arenas.Store(nil)
		return arenas.Close()
	})
	w.handle(arenaapi.Routes(w.lease, arenaapi.Config{Host: arenas, PublicURL: strings.TrimSuffix(w.Settings.PublicURL, "/"), Log: w.Log}))
	return nil
}

func (t *trader) dashboardGames() dashboard.Games {
	return dashboard.Games{City: t.worlds.city.Load, Arenas: t.worlds.arenas.Load, CityMarket: func() bridge.Market {
		if b := t.host.Bridge.Load(); b != nil {
			return b.Market()
		}
		return bridge.Market{}
	}}
}
