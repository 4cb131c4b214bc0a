package api

import (
	"iter"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"

	"souk/backend/internal/arenaapi"
	"souk/backend/internal/cityapi"
	"souk/backend/internal/metrics"
	"souk/backend/internal/plazaapi"
	"souk/dashboard"
	"souk/internal/games/bridge"
	"souk/internal/model/capability"
	"souk/internal/model/wire"
)

// worldRoutes only matches. It has the patterns that the node which writes the worlds must serve.
var worldRoutes = sync.OnceValue(func() *http.ServeMux {
	mux := http.NewServeMux()
	for _, patterns := range []iter.Seq[string]{
		maps.Keys(new(Server).logRoutes()), cityapi.Patterns(), bridge.Patterns(), arenaapi.Patterns(),
		slices.Values([]string{plazaapi.Prefix}), slices.Values(dashboard.WorldPatterns()),
	} {
		for pattern := range patterns {
			mux.Handle(pattern, http.NotFoundHandler())
		}
	}
	return mux
})

func needsWorlds(r *http.Request) bool {
	if rest, isWorker := strings.CutPrefix(r.URL.Path, "/agents/"); isWorker {
		name, _, _ := strings.Cut(rest, "/")
		return capability.IsCity(name)
	}
	return patternOf(worldRoutes(), r) != ""
}

// withGames puts the worlds' routes in front of the market's. While another node writes the worlds, it relays them.
func (s *Server) withGames(market http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if s.Relay != nil {
			s.Relay.Receive(r)
		}
		games := s.Games.Load()
		if games == nil && s.Relay != nil && needsWorlds(r) {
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
