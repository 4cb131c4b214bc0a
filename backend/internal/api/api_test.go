package api

import (
	"context"
	"log/slog"
	"testing"

	"souk/backend/internal/access"
	"souk/backend/internal/metrics"
	"souk/internal/platform/store"
)

func testRouter(t *testing.T, db *store.DB) *Router {
	return NewRouter(Config{
		Auth: access.New(access.Config{OwnerToken: "token", PerSecond: 100}), DB: db, Life: t.Context(), Accepting: t.Context(),
		Background: func(func(context.Context)) {}, Metrics: metrics.New(), Log: slog.New(slog.DiscardHandler),
	})
}
