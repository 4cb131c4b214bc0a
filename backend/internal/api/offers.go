package api

import (
	"cmp"
	"context"
	"math"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"souk/backend/internal/access"
	"souk/internal/chain/registry"
	"souk/internal/market/hire"
	"souk/internal/model/money"
	"souk/internal/model/session"
	"souk/internal/model/wire"
)

type offersInput struct {
	Words      string `query:"words" maxLength:"200" doc:"Finds the listings with the most of these words in their capability, role and description"`
	Skip       int    `query:"skip" minimum:"0"`
	Limit      int    `query:"limit" minimum:"1" maximum:"100" default:"20"`
	PerQuery   string `query:"perQuery" default:"0" doc:"A cap of your own on one query, in USDC; 0 for none"`
	PerDay     string `query:"perDay" default:"0" doc:"A cap of your own on a UTC day, as a query's perDay; 0 for none"`
	Affordable bool   `query:"affordable" doc:"Leave out what the caps have no room for"`
	OwnWallet  bool   `query:"ownWallet" doc:"Only what this node's own paywall sells; needs no key"`
}

func (s *MarketRoutes) offersRoute() {
	route(s.Router, anyone, huma.Operation{
		OperationID: "offers", Method: http.MethodGet, Path: "/api/offers", Security: mayNeedKey,
		Summary: "Search the capabilities that can be hired, with their prices and input schemas",
	}, func(ctx context.Context, in *offersInput) (wire.Offers, error) {
		if err := s.Auth.AdmitCostlyRead(callerOf(ctx)); err != nil {
			return wire.Offers{}, err
		}
		perQuery, badPerQuery := money.Parse(in.PerQuery)
		perDay, badPerDay := money.Parse(in.PerDay)
		if err := cmp.Or(badPerQuery, badPerDay); err != nil {
			return wire.Offers{}, wire.Errorf(http.StatusBadRequest, "perQuery or perDay: %v", err)
		}
		return s.offers(ctx, wire.OfferSearch{
			Words: in.Words, Skip: in.Skip, Limit: in.Limit, PerQuery: perQuery, PerDay: perDay, Affordable: in.Affordable, OwnWallet: in.OwnWallet,
		})
	})
}

func (s *MarketRoutes) offers(ctx context.Context, search wire.OfferSearch) (wire.Offers, error) {
	caller := callerOf(ctx)
	if search.OwnWallet {
		return s.Manager.Offers(ctx, s.snapshot(ctx), search, func(agent registry.Agent) bool { return s.Hosts(agent.ID) })
	}
	if !caller.MaySpend {
		return wire.Offers{}, access.ErrNeedsKey
	}
	perQuery := cmp.Or(session.LowerCap(caller.PerQuery, search.PerQuery), session.DefaultBudget)
	left, err := s.Manager.LeftToday(ctx, caller.ForSession().Capped(search.PerDay))
	if err != nil {
		return wire.Offers{}, err
	}
	funds := money.Amount(math.MaxInt64)
	if search.Affordable {
		funds = min(perQuery, left)
	}
	found, err := s.Manager.Offers(ctx, s.snapshot(ctx), search, func(agent registry.Agent) bool {
		cost, err := hire.Cost(agent, 1)
		return err == nil && cost <= funds
	})
	found.PerQuery, found.LeftToday = perQuery, left
	return found, err
}
