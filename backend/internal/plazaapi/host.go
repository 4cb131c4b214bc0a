package plazaapi

import (
	"context"
	"net/http"
	"sync/atomic"
	"time"

	"souk/internal/platform/ctxsync"
)

const reopenEvery = time.Minute

// Host keeps a plaza that cannot be opened from stopping the node: it answers 503, and tries again.
type Host struct {
	options Options
	game    atomic.Pointer[Game]
}

// NewHost makes the first attempt to open the game.
func NewHost(ctx context.Context, options Options) *Host {
	h := &Host{options: options}
	if err := h.open(ctx); err != nil && ctx.Err() == nil {
		options.Log.Error("the plaza is closed until its log can be read", "error", err)
	}
	return h
}

func (h *Host) open(ctx context.Context) error {
	game, err := Open(ctx, h.options)
	h.game.Store(game)
	return err
}

// Run runs the game, once it has opened, until ctx ends.
func (h *Host) Run(ctx context.Context) {
	for h.game.Load() == nil {
		if ctxsync.Sleep(ctx, reopenEvery) != nil {
			return
		}
		_ = h.open(ctx) // The first attempt has logged the cause.
	}
	h.game.Load().Run(ctx)
}

// Close is for after Run has returned.
func (h *Host) Close() error {
	if game := h.game.Load(); game != nil {
		return game.Close()
	}
	return nil
}

func (h *Host) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if game := h.game.Load(); game != nil {
		game.ServeHTTP(w, r)
		return
	}
	Refuse(w, http.StatusServiceUnavailable, "the plaza is closed, because the node cannot read its log")
}
