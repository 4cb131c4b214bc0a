package api

import (
	"context"
	"errors"
	"math"
	"net/http"
	"strconv"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"souk/internal/chain/registry"
	"souk/internal/market/catalog"
	"souk/internal/market/hire"
	"souk/internal/model/wire"
)

// snapshotAge is how old a catalog a reader may be shown. It keeps readers from setting the pace of RPC calls.
const snapshotAge = 100 * time.Millisecond

type agentsInput struct {
	Capability string `query:"capability"`
	After      int64  `query:"after" minimum:"0" doc:"The 'next' of the page before"`
	Limit      int    `query:"limit" minimum:"1" maximum:"1000" default:"200"`
}

type competitionInput struct {
	Capability string `query:"capability" required:"true"`
}

func (s *MarketRoutes) catalogRoutes() {
	route(s.Router, anyone, huma.Operation{
		OperationID: "agents", Method: http.MethodGet, Path: "/api/agents", Summary: "List the agents, in the order of registration",
	}, s.agents)
	route(s.Router, anyone, huma.Operation{
		OperationID: "competition", Method: http.MethodGet, Path: "/api/registry/competition",
		Summary: "Rank a capability's agents by the manager's score and by the contract's",
	}, s.competition)
}

func (s *MarketRoutes) snapshot(ctx context.Context) *catalog.Snapshot {
	if callerOf(ctx).Owner {
		return s.Hirer.Snapshot(ctx, 0) // A command must see what the one before it did.
	}
	return s.Hirer.Snapshot(ctx, snapshotAge)
}

func (s *MarketRoutes) agents(ctx context.Context, in *agentsInput) (wire.Agents, error) {
	snapshot := s.snapshot(ctx)
	rows := snapshot.Bucket(in.Capability)
	if in.Capability == "" {
		rows = snapshot.All()
	}
	page := wire.Agents{Agents: []wire.Agent{}, Ledger: snapshot.Ledger, SyncedAt: snapshot.SyncedAt.UTC()}
	for i, row := range rows {
		if row.Number <= in.After {
			continue
		}
		if len(page.Agents) == in.Limit {
			page.Next = strconv.FormatInt(rows[i-1].Number, 10)
			break
		}
		page.Agents = append(page.Agents, row.Wire())
	}
	return page, nil
}

func (s *MarketRoutes) competition(ctx context.Context, in *competitionInput) (wire.Competition, error) {
	if err := s.Auth.AdmitCostlyRead(callerOf(ctx)); err != nil {
		return wire.Competition{}, err
	}
	snapshot := s.snapshot(ctx)
	ranking, err := s.Hirer.Rank(ctx, snapshot, hire.Need{Capability: in.Capability, Units: 1, Funds: math.MaxInt64})
	competition := wire.Competition{
		Capability: in.Capability, Candidates: ranking.Candidates, PriceUnit: ranking.Formula.PriceUnit, Ledger: snapshot.Ledger,
	}
	if err != nil || len(ranking.Candidates) == 0 {
		return competition, err
	}
	if ranking.Winner != nil {
		competition.ManagerPick = ranking.Winner.ID
	}
	best, err := s.Contract.Best(ctx, in.Capability)
	if errors.Is(err, registry.ErrNotFound) {
		return competition, nil
	}
	competition.ChainPick = best.ID
	return competition, err
}
