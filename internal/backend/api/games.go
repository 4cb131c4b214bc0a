package api

import (
	"net/http"
	"slices"
	"strings"

	"souk/internal/backend/metrics"
	"souk/internal/backend/plazaapi"
	"souk/internal/capability"
	"souk/internal/wire"
)

// worldPaths are served by the node that writes the worlds, with all that is beneath them.
var worldPaths = []string{
	"/world", "/api/v1", "/city", "/game", "/api/join", "/api/arena", "/arena", "/arenas", "/briefing.md", "/play.md", "/scope.md",
}

func needsWorlds(path string) bool {
	if rest, isWorker := strings.CutPrefix(path, "/agents/"); isWorker {
		name, _, _ := strings.Cut(rest, "/")
		return capability.IsCity(name)
	}
	return slices.ContainsFunc(worldPaths, func(root string) bool { return path == root || strings.HasPrefix(path, root+"/") })
}

// withGames puts the worlds' routes in front of the market's. While another node writes the worlds, it relays them.
func (s *Server) withGames(market http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if s.Relay != nil {
			s.Relay.Receive(r)
		}
		games := s.Games.Load()
		if games == nil && s.Relay != nil && needsWorlds(r.URL.Path) {
			metrics.NameRoute(r, "relayed")
			s.Relay.ServeHTTP(w, r)
			return
		}
		pattern := patternOf(games, r)
		if pattern == "" {
			market.ServeHTTP(w, r)
			return
		}
		metrics.NameRoute(r, pattern)
		w.Header().Set("Cache-Control", "no-store")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		if err := s.Gate.CheckSite(r); err != nil {
			Refuse(w, r, s.explain(r.Context(), err))
			return
		}
		games.ServeHTTP(w, r)
	})
}

// Refuse writes an error in the shape that its route's clients expect.
func Refuse(w http.ResponseWriter, r *http.Request, refused *wire.Error) {
	if strings.HasPrefix(r.URL.Path, plazaapi.Prefix) || r.URL.Path == "/api/agent" || strings.HasPrefix(r.URL.Path, "/api/agent/") {
		plazaapi.Refuse(w, refused.Status, refused.Message)
		return
	}
	refused.Write(w)
}

// patternOf gives "" if no route matches.
func patternOf(routes *http.ServeMux, r *http.Request) string {
	if routes == nil {
		return ""
	}
	_, pattern := routes.Handler(r)
	if pattern != "" && r.Method == http.MethodConnect { // For which it may give the request's own path.
		return "other"
	}
	return pattern
}
