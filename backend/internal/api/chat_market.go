package api

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"

	"souk/internal/model/session"
	"souk/internal/model/wire"
)

// chatMarket is /api/query, /api/events and /api/cancel, without HTTP, for a caller whom the chat route has authorized.
type chatMarket struct {
	routes *MarketRoutes
	budget json.RawMessage
}

func (m chatMarket) Submit(ctx context.Context, key string, query wire.Query) (string, error) {
	if m.budget != nil {
		query.Budget = m.budget
	}
	accepted, err := m.routes.query(ctx, &queryInput{Key: key, Body: query})
	id := accepted.SessionID
	if errors.Is(err, session.ErrKeyReused) {
		return "", wire.Errorf(http.StatusConflict, "this message was already put to the market with another budget or wording; send it as a new message")
	} else if err != nil {
		return id, m.routes.explain(ctx, err)
	}
	return id, nil
}

func (m chatMarket) Follow(ctx context.Context, id string, after int64, each func(session.Event)) (session.Session, error) {
	return m.routes.follow(ctx, id, after, each)
}

func (m chatMarket) Cancel(ctx context.Context, id string) error {
	return m.routes.Manager.Cancel(ctx, id)
}
