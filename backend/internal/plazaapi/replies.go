package plazaapi

import (
	"bytes"
	"encoding/json"
	"errors"
	"net/http"
	"reflect"
	"strings"

	"souk/backend/internal/throttle"
	"souk/internal/games/plaza"
	"souk/internal/games/world"
	"souk/internal/model/wire"
)

const (
	maxBodyBytes = 4 << 10
	noSuchRoute  = "no such route; see " + Prefix + "docs"
)

// Problem is the body of every error.
type Problem struct {
	Detail string `json:"detail"`
}

// Refuse writes an error as the plaza's clients expect it.
func Refuse(w http.ResponseWriter, status int, message string) {
	if status == http.StatusTooManyRequests || status == http.StatusServiceUnavailable {
		w.Header().Set("Retry-After", "1")
	}
	wire.WriteJSON(w, status, Problem{Detail: message})
}

func (g *Game) fail(w http.ResponseWriter, r *http.Request, err error) {
	switch tooFast, limited := errors.AsType[*throttle.Exceeded](err); {
	case limited:
		w.Header().Set("Retry-After", tooFast.RetryAfter())
		wire.WriteJSON(w, http.StatusTooManyRequests, Problem{Detail: tooFast.Error()})
	case errors.Is(err, errPassword), errors.Is(err, errNoSecret):
		Refuse(w, http.StatusUnauthorized, err.Error())
	case errors.Is(err, world.ErrUnknownPlayer), errors.Is(err, world.ErrStranger):
		Refuse(w, http.StatusUnauthorized, "no character has this secret; to make a new one, spawn with a name and no secret")
	case errors.Is(err, world.ErrMalformed):
		Refuse(w, http.StatusUnprocessableEntity, strings.TrimPrefix(err.Error(), world.ErrMalformed.Error()+": "))
	case errors.Is(err, plaza.ErrPending):
		Refuse(w, http.StatusTooManyRequests, err.Error())
	case errors.Is(err, plaza.ErrFull), errors.Is(err, plaza.ErrBetweenRounds), errors.Is(err, world.ErrBusy), errors.Is(err, world.ErrClosed):
		Refuse(w, http.StatusServiceUnavailable, err.Error())
	default:
		if r.Context().Err() == nil {
			g.Log.Error("a route of the plaza failed", "path", r.URL.Path, "error", err)
		}
		Refuse(w, http.StatusInternalServerError, wire.ErrFailed.Message)
	}
}

// readBody takes an empty body as {}. It refuses unknown fields, so that a misspelt "steps" is not a walk of one tile.
func readBody(r *http.Request, into any) error {
	body, refused := wire.ReadBody(nil, r, maxBodyBytes)
	if refused != nil {
		return world.Malformed("%v", refused)
	}
	if body = bytes.TrimSpace(bytes.TrimPrefix(body, []byte("\ufeff"))); len(body) == 0 {
		return nil
	}
	if body[0] != '{' || !json.Valid(body) {
		return world.Malformed("the body must be one JSON object")
	}
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(into)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrong.Type.Kind() == reflect.Int {
		return world.Malformed("%s must be a small whole number", wrong.Field)
	} else if ok {
		return world.Malformed("%s must be a string", wrong.Field)
	} else if err != nil {
		return world.Malformed("%.100s", strings.TrimPrefix(err.Error(), "json: "))
	}
	return nil
}

// problemWriter gives the errors of the docs' file server the shape of ours.
type problemWriter struct {
	http.ResponseWriter
	refused bool
}

func (d *problemWriter) WriteHeader(status int) {
	d.refused = status >= http.StatusBadRequest
	if d.refused {
		Refuse(d.ResponseWriter, status, strings.ToLower(http.StatusText(status)))
	} else {
		d.ResponseWriter.WriteHeader(status)
	}
}

func (d *problemWriter) Write(data []byte) (int, error) {
	if d.refused {
		return len(data), nil
	}
	return d.ResponseWriter.Write(data)
}
