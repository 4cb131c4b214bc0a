package api

import (
	"slices"
	"strings"

	"github.com/gin-gonic/gin"

	"souk/backend/internal/arenaapi"
	"souk/backend/internal/cityapi"
	"souk/backend/internal/metrics"
	"souk/backend/internal/plazaapi"
	"souk/backend/internal/relay"
	"souk/backend/internal/routing"
	"souk/internal/games/bridge"
	"souk/internal/games/world"
)

// Worlds are the games. One node of a cluster writes them, and the others relay their requests to it.
type Worlds struct {
	LogStore *world.LogStore
	Relay    *relay.Relay
	// Handlers gives those of the games that are running, if this node is the writer. It can become so at any time.
	Handlers func() (handlers routing.Table, isWriter bool)
}

// MountWorlds adds the routes of the worlds' logs and of every game. A game that is not running answers 404.
func (s *Router) MountWorlds(worlds Worlds) {
	for pattern, handler := range s.logRoutes(worlds.LogStore) {
		s.mountWorldRoute(worlds, pattern, gin.WrapH(handler))
	}
	patterns := slices.Concat(cityapi.Patterns(), slices.Collect(bridge.Patterns()), arenaapi.Patterns(), []string{plazaapi.Prefix})
	for _, pattern := range patterns {
		s.mountWorldRoute(worlds, pattern, func(c *gin.Context) {
			if handlers, _ := worlds.Handlers(); handlers[pattern] != nil {
				handlers[pattern].ServeHTTP(c.Writer, c.Request)
			} else {
				s.abort(c, errNoRoute)
			}
		})
	}
}

// mountWorldRoute checks only a request's Host and Origin, since the games know their players by tokens of their own.
func (s *Router) mountWorldRoute(worlds Worlds, pattern string, serve gin.HandlerFunc) {
	label := strings.Replace(pattern, "...}", "}", 1)
	routing.Mount(s.engine, pattern, worlds.relayToWriter, func(c *gin.Context) {
		metrics.NameRoute(c.Request, label)
		c.Request.Pattern = label
		setSafeHeaders(c)
		if err := s.Auth.CheckSite(c.Request); err != nil {
			Refuse(c.Writer, c.Request, s.explain(c.Request.Context(), err))
			return
		}
		serve(c)
	})
}

// relayToWriter is middleware that forwards a request, unless this node writes the worlds.
func (w Worlds) relayToWriter(c *gin.Context) {
	w.Relay.Receive(c.Request)
	if _, isWriter := w.Handlers(); !isWriter {
		metrics.NameRoute(c.Request, "relayed")
		w.Relay.ServeHTTP(c.Writer, c.Request)
		c.Abort()
	}
}
