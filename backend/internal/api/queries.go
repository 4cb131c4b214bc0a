package api

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"souk/backend/internal/access"
	"souk/internal/model/money"
	"souk/internal/model/session"
	"souk/internal/model/wire"
	"souk/internal/platform/quota"
)

type queryInput struct {
	Key  string `header:"Idempotency-Key" doc:"A repeat with the same key gives the first session and pays nothing more"`
	Body wire.Query
}

func (s *MarketRoutes) queryRoutes() {
	route(s.Router, spender, huma.Operation{
		OperationID: "query", Method: http.MethodPost, Path: "/api/query", Summary: "Ask, and pay for the answer",
		DefaultStatus: http.StatusAccepted, MaxBodyBytes: quota.MaxBodyBytes,
	}, s.query)
	route(s.Router, spender, huma.Operation{
		OperationID: "plan", Method: http.MethodPost, Path: "/api/plan", Summary: "Get a quote, spending nothing",
		MaxBodyBytes: quota.MaxBodyBytes,
	}, s.plan)
	route(s.Router, spender, huma.Operation{
		OperationID: "cancel", Method: http.MethodPost, Path: "/api/cancel/{sessionId}", DefaultStatus: http.StatusAccepted,
		Summary: "Sign nothing more for a session; payments in flight are followed to their end",
	}, s.cancel)
	route(s.Router, spender, huma.Operation{
		OperationID: "webhookSecret", Method: http.MethodGet, Path: "/api/webhook-secret", Summary: "Get the secret that signs your webhooks",
	}, func(ctx context.Context, _ *struct{}) (wire.WebhookSecret, error) {
		return wire.WebhookSecret{Secret: s.Manager.WebhookSecret(callerOf(ctx).KeyID)}, nil
	})
}

func (s *MarketRoutes) query(ctx context.Context, in *queryInput) (wire.Accepted, error) {
	request, err := readRequest(callerOf(ctx), in)
	if err != nil {
		return wire.Accepted{}, err
	}
	return s.submit(ctx, request)
}

func (s *MarketRoutes) submit(ctx context.Context, request session.Request) (wire.Accepted, error) {
	if s.Accepting.Err() != nil {
		s.Metrics.QueryRefused(true)
		return wire.Accepted{}, errStopping
	}
	id, err := s.Manager.Submit(ctx, request)
	if errors.Is(err, session.ErrBusy) {
		s.Metrics.QueryRefused(false)
	}
	return wire.Accepted{SessionID: id}, err
}

func (s *MarketRoutes) plan(ctx context.Context, in *body[wire.Query]) (session.Session, error) {
	request, err := readRequest(callerOf(ctx), &queryInput{Body: in.Body})
	if err != nil {
		return session.Session{}, err
	}
	return s.Manager.Quote(ctx, request)
}

func (s *MarketRoutes) cancel(ctx context.Context, in *sessionInput) (wire.Accepted, error) {
	if _, err := s.readSession(ctx, in.ID); err != nil {
		return wire.Accepted{}, err
	}
	return wire.Accepted{SessionID: in.ID}, s.Manager.Cancel(ctx, in.ID)
}

func readRequest(caller access.Caller, in *queryInput) (session.Request, error) {
	request := in.Body.Request()
	request.Key, request.Caller = in.Key, caller.ForSession().Capped(in.Body.DailyCap)
	if err := request.Check(); err != nil {
		return request, wire.Errorf(http.StatusBadRequest, "%v", err)
	}
	var err error
	request.Budget, err = readBudget(caller, in.Body.Budget)
	return request, err
}

func readBudget(caller access.Caller, raw json.RawMessage) (money.Amount, error) {
	if len(raw) == 0 || string(raw) == "null" {
		if caller.PerQuery != 0 {
			return min(session.DefaultBudget, caller.PerQuery), nil
		}
		return session.DefaultBudget, nil
	}
	var text string
	if json.Unmarshal(raw, &text) != nil {
		text = string(raw)
	}
	budget, err := money.Parse(text)
	if err != nil {
		return 0, wire.Errorf(http.StatusBadRequest, "the budget: %v", err)
	}
	if caller.PerQuery != 0 && budget > caller.PerQuery {
		return 0, wire.Errorf(http.StatusForbidden,
			"the budget of %s USDC is above this API key's cap of %s for one query", budget, caller.PerQuery)
	}
	return budget, nil
}
