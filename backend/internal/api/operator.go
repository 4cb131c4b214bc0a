package api

import (
	"context"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"souk/internal/market/operator"
	"souk/internal/model/wire"
	"souk/internal/platform/safehttp"
)

type lostHiresInput struct {
	Agent string `query:"agent" required:"true" maxLength:"48"`
	Limit int    `query:"limit" minimum:"1" maximum:"100" default:"10"`
}

func (s *MarketRoutes) operatorRoutes() {
	route(s.Router, anyone, huma.Operation{
		OperationID: "lost-hires", Method: http.MethodGet, Path: "/api/registry/lost-hires",
		Summary: "Explain the hires that an agent has lately lost, and what would have won them",
	}, s.lostHires)
	// It costs no money, but makes the node call a stranger's address.
	route(s.Router, spender, huma.Operation{
		OperationID: "check-agent", Method: http.MethodPost, Path: "/api/registry/check",
		Summary: "Try an agent's listing, payee, endpoint and terms as this node's buyer would, with no payment",
	}, s.checkAgent)
}

var errNoAgent = wire.Errorf(http.StatusNotFound, "no such agent in the registry")

func (s *MarketRoutes) checkAgent(ctx context.Context, in *body[wire.CheckRequest]) (wire.Findings, error) {
	agent, listed := s.snapshot(ctx).Agent(in.Body.Agent)
	if !listed {
		return wire.Findings{}, errNoAgent
	}
	inspection := operator.Inspection{
		Agent: agent, Chain: s.Chain, Network: s.Network, HTTP: safehttp.Guarded(s.Settings.Guard()),
		Command: func(words ...string) string { return "souk " + strings.Join(words, " ") },
	}
	defer inspection.HTTP.CloseIdleConnections()
	checks, _ := inspection.Unpaid(ctx)
	return wire.NewFindings(checks), nil
}

func (s *MarketRoutes) lostHires(ctx context.Context, in *lostHiresInput) (wire.LostHires, error) {
	snapshot := s.snapshot(ctx)
	agent, listed := snapshot.Agent(in.Agent)
	if !listed {
		return wire.LostHires{}, errNoAgent
	}
	return operator.Market{DB: s.DB, Hirer: s.Hirer, Snapshot: snapshot}.Why(ctx, agent, in.Limit)
}
