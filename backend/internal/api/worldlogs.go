package api

import (
	"cmp"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"souk/backend/internal/routing"
	"souk/backend/internal/throttle"
	"souk/internal/games/world"
	"souk/internal/model/wire"
	"souk/internal/platform/plaintext"
)

// logLimit allows more pages a second than a verifier can replay.
var logLimit = throttle.Limit{What: "reads of the worlds' logs", Burst: 200, Every: 50 * time.Millisecond}

// logRoutes serves the worlds' logs and checkpoints, to anyone.
func (s *Router) logRoutes(logStore *world.LogStore) routing.Table {
	reads := throttle.New(logLimit)
	return routing.Table{
		"GET /world/{name}/log":        reads.Guard(s.logRoute(logStore, serveLog)),
		"GET /world/{name}/checkpoint": reads.Guard(s.logRoute(logStore, serveCheckpoint)),
	}
}

func (s *Router) logRoute(logStore *world.LogStore, serve func(*world.LogStore, http.ResponseWriter, *http.Request) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if err := serve(logStore, w, r); err != nil {
			s.explain(r.Context(), err).Write(w)
		}
	}
}

func serveLog(logStore *world.LogStore, w http.ResponseWriter, r *http.Request) error {
	from, err := strconv.ParseInt(cmp.Or(r.FormValue("from"), "0"), 10, 64)
	if err != nil || from < 0 {
		return wire.Errorf(http.StatusBadRequest, "from is a position in the log: a whole number, 0 or more")
	}
	limit, err := strconv.Atoi(cmp.Or(r.FormValue("limit"), strconv.Itoa(world.PageEvents)))
	if err != nil || limit < 1 || limit > world.PageEvents {
		return wire.Errorf(http.StatusBadRequest, "limit is from 1 to %d", world.PageEvents)
	}
	page, err := logStore.Page(r.Context(), r.PathValue("name"), from, limit)
	if err != nil {
		return err
	}
	return writeExactly(w, page)
}

func serveCheckpoint(logStore *world.LogStore, w http.ResponseWriter, r *http.Request) error {
	checkpoint, err := logStore.Checkpoint(r.Context(), r.PathValue("name"))
	if err != nil {
		return err
	}
	if strings.Contains(r.Header.Get("Accept"), "application/json") {
		return writeExactly(w, checkpoint)
	}
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	_, _ = io.WriteString(w, checkpoint.Note) // It fails only if the caller has gone.
	return nil
}

// writeExactly keeps the bytes that were signed and hashed.
func writeExactly(w http.ResponseWriter, value any) error {
	encoded, err := plaintext.JSON(value)
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "application/json")
	_, _ = w.Write(encoded) // It fails only if the caller has gone.
	return nil
}
