package api

import (
	"context"
	"errors"
	"net/http"
	"time"

	"souk/backend/internal/access"
	"souk/internal/money"
	"souk/internal/session"
)

// chatMarket is /api/query, /api/events and /api/cancel, for a caller whom the gate has admitted.
type chatMarket struct {
	server *Server
	caller access.Caller
	budget money.Amount
}

func (m chatMarket) Submit(ctx context.Context, query, text, key string) (string, error) {
	request := session.Request{Query: query, Text: text, Budget: m.budget, Key: key, Caller: m.caller.ForSession()}
	if err := request.Check(); err != nil {
		return "", refusal(http.StatusBadRequest, err.Error())
	}
	if m.server.Accepting.Err() != nil {
		return "", errStopping
	}
	id, err := m.server.Manager.Submit(ctx, request)
	if errors.Is(err, session.ErrKeyReused) {
		return "", refusal(http.StatusConflict, "this message was already put to the market with another budget or wording; send it as a new message")
	} else if err != nil {
		return id, m.server.explain(ctx, err)
	}
	return id, nil
}

func (m chatMarket) Follow(ctx context.Context, id string, each func(session.Event)) (session.Session, error) {
	changed, stop := m.server.Journal.Watch(id)
	defer stop()
	for last := int64(0); ; {
		events, err := m.server.Journal.After(ctx, id, last)
		if err != nil {
			return session.Session{}, err
		}
		ended := false
		for _, event := range events {
			each(event)
			last, ended = event.ID, ended || event.Type == session.EventComplete
		}
		if ended {
			return m.server.readSession(ctx, id)
		}
		select {
		case <-changed:
		case <-time.After(keepAlive):
		case <-ctx.Done():
			return session.Session{}, ctx.Err()
		}
	}
}

func (m chatMarket) Cancel(ctx context.Context, id string) error {
	return m.server.Manager.Cancel(ctx, id)
}
