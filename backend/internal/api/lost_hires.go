package api

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"souk/internal/market/operator"
	"souk/internal/model/wire"
)

type lostHiresInput struct {
	Agent string `query:"agent" required:"true" maxLength:"48"`
	Limit int    `query:"limit" minimum:"1" maximum:"100" default:"10"`
}

func (s *MarketRoutes) lostHiresRoute() {
	route(s.Router, anyone, huma.Operation{
		OperationID: "lost-hires", Method: http.MethodGet, Path: "/api/registry/lost-hires",
		Summary: "Explain the hires that an agent has lately lost, and what would have won them",
	}, s.lostHires)
}

func (s *MarketRoutes) lostHires(ctx context.Context, in *lostHiresInput) (wire.LostHires, error) {
	snapshot := s.snapshot(ctx)
	agent, listed := snapshot.Agent(in.Agent)
	if !listed {
		return wire.LostHires{}, wire.Errorf(http.StatusNotFound, "no such agent in the registry")
	}
	return operator.Market{DB: s.DB, Hirer: s.Hirer, Snapshot: snapshot}.Why(ctx, agent, in.Limit)
}
