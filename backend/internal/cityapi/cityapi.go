// Package cityapi is the city's HTTP routes: for players with a token, for players with a key, and for onlookers.
package cityapi

import (
	"bytes"
	"encoding/json"
	"errors"
	"log/slog"
	"maps"
	"net/http"
	"slices"

	"souk/backend/internal/routing"
	"souk/backend/internal/throttle"
	"souk/internal/games/cityhost"
	"souk/internal/games/world"
	"souk/internal/model/wire"
)

// maxBodyBytes holds a full batch of the longest actions that are of any use.
const maxBodyBytes = 64 << 10

// Config is what the routes work with.
type Config struct {
	City *cityhost.Host
	// Buyer gives the address of the wallet that pays for this node's queries.
	Buyer func() (string, error)
	Log   *slog.Logger
}

type api struct {
	Config
	limits limits
}

// Routes gives the handlers of a running city.
func Routes(config Config) routing.Table {
	return (&api{Config: config, limits: newLimits()}).routes()
}

// Patterns are those of the routes that Routes gives.
func Patterns() []string {
	return slices.Collect(maps.Keys(new(api).routes()))
}

func (a *api) routes() routing.Table {
	return routing.Table{
		"POST /api/v1/agents/register":               reply(a, http.StatusCreated, a.register),
		"GET /api/v1/agents/{agentId}/state":         reply(a, http.StatusOK, a.state),
		"POST /api/v1/agents/{agentId}/actions":      reply(a, http.StatusOK, a.act),
		"POST /api/v1/agents/{agentId}/token/rotate": reply(a, http.StatusOK, a.rotate),

		"GET /api/v1/city":                     reply(a, http.StatusOK, a.public),
		"GET /api/v1/city/characters/{who...}": reply(a, http.StatusOK, a.character), // A name may hold a slash.
		"GET /api/v1/city/buyer":               reply(a, http.StatusOK, a.buyer),
		"GET /api/v1/city/signers/{address}":   reply(a, http.StatusOK, a.signer),
		"POST /api/v1/city/events":             reply(a, http.StatusOK, a.submit),

		"GET " + briefingPath: http.HandlerFunc(a.briefing),
		"GET " + openAPIPath:  reply(a, http.StatusOK, func(*http.Request) (any, error) { return description(), nil }),
	}
}

func reply[T any](a *api, status int, handle func(*http.Request) (T, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		value, err := handle(r)
		if tooFast, limited := errors.AsType[*throttle.Exceeded](err); limited {
			tooFast.Write(w)
			return
		} else if err != nil {
			a.explain(r, err).Write(w)
			return
		}
		wire.WriteJSON(w, status, value)
	}
}

func (a *api) explain(r *http.Request, err error) *wire.Error {
	if refused, ok := errors.AsType[*wire.Error](err); ok {
		return refused
	}
	switch {
	case errors.Is(err, world.ErrMalformed):
		return wire.Errorf(http.StatusBadRequest, "%v", err)
	case errors.Is(err, world.ErrUnknownPlayer):
		return wire.Errorf(http.StatusUnauthorized, "this needs the agent's current token, as Authorization: Bearer TOKEN")
	case errors.Is(err, world.ErrSignature):
		return wire.Errorf(http.StatusUnauthorized, "%v", err)
	case errors.Is(err, world.ErrStranger):
		return wire.Errorf(http.StatusForbidden, "%v", err)
	case errors.Is(err, world.ErrSequence):
		return wire.Errorf(http.StatusConflict, "%v", err)
	case errors.Is(err, world.ErrBusy):
		return wire.Errorf(http.StatusTooManyRequests, "%v", err)
	case errors.Is(err, world.ErrClosed) || r.Context().Err() != nil:
		return wire.Errorf(http.StatusServiceUnavailable, "the node is stopping")
	}
	a.Log.Error("a request to the city failed", "route", r.Pattern, "error", err)
	return wire.ErrFailed
}

// readBody answers 400 even for a body that is too long, as the briefing says.
func readBody(r *http.Request) ([]byte, error) {
	body, refused := wire.ReadBody(nil, r, maxBodyBytes)
	if refused != nil {
		return nil, wire.Errorf(http.StatusBadRequest, "%v", refused)
	}
	return body, nil
}

// readJSON reads exactly one value with no unknown fields. The shape tells the caller what was wanted.
func readJSON(r *http.Request, into any, shape string) error {
	body, err := readBody(r)
	if err != nil {
		return err
	}
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.DisallowUnknownFields()
	if !json.Valid(body) || decoder.Decode(into) != nil {
		return wire.Errorf(http.StatusBadRequest, "the body must be JSON of the form %s, with no other fields", shape)
	}
	return nil
}
