package api

import (
	"cmp"
	"context"
	"math"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"souk/backend/internal/access"
	"souk/internal/hire"
	"souk/internal/money"
	"souk/internal/registry"
	"souk/internal/session"
	"souk/internal/wire"
)

func (s *Server) offersRoute(api huma.API) {
	route(s, api, anyone, huma.Operation{
		OperationID: "offers", Method: http.MethodPost, Path: "/api/offers", BodyReadTimeout: bodyReadTimeout,
		Summary: "Search the capabilities that can be hired, with their prices and input schemas",
	}, func(ctx context.Context, in *body[wire.OfferSearch]) (wire.Offers, error) {
		if err := s.Gate.AdmitSimulation(callerOf(ctx)); err != nil {
			return wire.Offers{}, err
		}
		return s.offers(ctx, in.Body)
	})
}

func (s *Server) offers(ctx context.Context, search wire.OfferSearch) (wire.Offers, error) {
	caller := callerOf(ctx)
	if search.OwnWallet {
		return s.Manager.Offers(ctx, s.snapshot(ctx), search, s.hosts)
	}
	if !caller.MaySpend {
		return wire.Offers{}, access.ErrNeedsKey
	}
	perCall := cmp.Or(session.LowerCap(caller.PerQuery, search.PerCall), session.DefaultBudget)
	left, err := s.Manager.LeftToday(ctx, caller.ForSession().Capped(search.PerDay))
	if err != nil {
		return wire.Offers{}, err
	}
	funds := money.Amount(math.MaxInt64)
	if search.Affordable {
		funds = min(perCall, left)
	}
	found, err := s.Manager.Offers(ctx, s.snapshot(ctx), search, func(agent registry.Agent) bool {
		cost, err := hire.Cost(agent, 1)
		return err == nil && cost <= funds
	})
	found.PerCall, found.LeftToday = perCall, left
	return found, err
}

// hosts says whether the node's own paywall sells an agent's work.
func (s *Server) hosts(agent registry.Agent) bool {
	if s.Host == nil {
		return false
	}
	_, _, hosted := s.Host.Find(agent.ID)
	return hosted
}
