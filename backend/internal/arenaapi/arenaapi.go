// Package arenaapi is the arenas' API: joining and accounts over HTTP, play over MCP, and the pages that agents read.
// It holds no rules.
package arenaapi

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"maps"
	"net/http"
	"slices"

	"souk/backend/internal/mcphttp"
	"souk/backend/internal/routing"
	"souk/backend/internal/throttle"
	"souk/internal/games/arena"
	"souk/internal/games/arenahost"
	"souk/internal/games/world"
	"souk/internal/model/wire"
)

// mcpPath is the same for every arena, since the key says whose seat it is.
const mcpPath = "/arena/mcp"

const maxBodyBytes = 8 << 10

// Config is what the routes are made from.
type Config struct {
	Host *arenahost.Host
	// PublicURL has no slash at its end. If it is "", a caller is given the address that it used.
	PublicURL string
	Log       *slog.Logger
}

type api struct {
	Config
	life    context.Context
	mcp     *mcphttp.Handler
	players players

	joins, calls, wrongKeys, passwords, guesses, accounts *throttle.Limiter
}

// Routes gives the handlers of the running arenas. Their streams end with life.
func Routes(life context.Context, cfg Config) routing.Table {
	a := &api{
		Config: cfg, life: life, mcp: mcphttp.New(life, mcphttp.Limits{Sessions: maxPlayers, BodyBytes: maxBodyBytes}),
		players: newPlayers(),
		joins:   throttle.New(joinLimit), calls: throttle.New(callLimit), wrongKeys: throttle.New(wrongKeyLimit),
		passwords: throttle.New(passwordLimit), guesses: throttle.New(guessLimit), accounts: throttle.New(accountLimit),
	}
	cfg.Host.OnToolsChanged(a.toolsChanged)
	return a.routes()
}

// Patterns are those of the routes that Routes gives.
func Patterns() []string {
	return slices.Collect(maps.Keys(new(api).routes()))
}

func (a *api) routes() routing.Table {
	routes := routing.Table{
		"/api/join":           a.route(http.MethodPost, a.join),
		"/api/arena/register": a.route(http.MethodPost, a.register),
		"/api/arena/login":    a.route(http.MethodPost, a.logIn),
		mcpPath:               a.route("", a.play),
	}
	for _, name := range []string{"briefing.md", "play.md", "scope.md"} {
		routes["/"+name] = a.route(http.MethodGet, a.page(name))
	}
	return routes
}

// route turns a handler's error into a refusal. A method of "" is any.
func (a *api) route(method string, handle func(http.ResponseWriter, *http.Request) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if method != "" && r.Method != method && (method != http.MethodGet || r.Method != http.MethodHead) {
			w.Header().Set("Allow", method)
			wire.WriteError(w, http.StatusMethodNotAllowed, "use "+method)
			return
		}
		err := handle(w, r)
		if tooFast, ok := errors.AsType[*throttle.Exceeded](err); ok {
			tooFast.Write(w)
		} else if err != nil {
			a.explain(err).Write(w)
		}
	}
}

// explain maps an error to what its caller may know of it.
func (a *api) explain(err error) *wire.Error {
	if refused, ok := errors.AsType[*wire.Error](err); ok {
		return refused
	}
	status := http.StatusBadRequest
	switch refusal, refused := errors.AsType[*arena.Refusal](err); {
	case errors.Is(err, arenahost.ErrRegistered), refused && refusal.Code == arena.NameReserved:
		status = http.StatusConflict
	case refused:
	case errors.Is(err, arenahost.ErrLogin):
		status = http.StatusUnauthorized
	case errors.Is(err, world.ErrUnknownPlayer):
		return wire.Errorf(http.StatusUnauthorized, "send a seat's key as Authorization: Bearer KEY; POST /api/join gives one")
	case errors.Is(err, arenahost.ErrFull), errors.Is(err, arenahost.ErrSetAside), errors.Is(err, world.ErrBusy):
		status = http.StatusServiceUnavailable
	case errors.Is(err, world.ErrClosed), errors.Is(err, context.Canceled):
		return wire.Errorf(http.StatusServiceUnavailable, "the arenas are stopping; matches resume when they are back")
	default:
		a.Log.Error("an arena request failed", "error", err)
		return wire.ErrFailed
	}
	return &wire.Error{Status: status, Message: err.Error()}
}

func (a *api) urlFor(r *http.Request) string {
	return cmp.Or(a.PublicURL, wire.CalledAt(r))
}
