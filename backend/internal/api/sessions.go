package api

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"souk/backend/internal/access"
	"souk/internal/model/wire"
	"souk/manager"
)

type sessionsInput struct {
	Words  string `query:"words" maxLength:"200" doc:"Finds the queries that have all of these words, in any case"`
	Before string `query:"before" doc:"The next of the page before"`
	Limit  int    `query:"limit" minimum:"1" maximum:"100" default:"20"`
}

func (s *MarketRoutes) sessionsRoute() {
	route(s.Router, anyone, huma.Operation{
		OperationID: "sessions", Method: http.MethodGet, Path: "/api/sessions", Security: needsKey,
		Summary: "List and search your sessions, newest first",
	}, func(ctx context.Context, in *sessionsInput) (wire.Sessions, error) {
		return s.listSessions(ctx, wire.SessionSearch(*in))
	})
}

// listSessions gives even the owner only its own, although it may read any session whose id it has.
func (s *MarketRoutes) listSessions(ctx context.Context, search wire.SessionSearch) (wire.Sessions, error) {
	caller := callerOf(ctx)
	if !caller.MaySpend {
		return wire.Sessions{}, access.ErrNeedsKey
	}
	if search.Words != "" { // A search may read all of the caller's queries.
		if err := s.Auth.AdmitSimulation(caller); err != nil {
			return wire.Sessions{}, err
		}
	}
	return manager.Search(ctx, s.DB, caller.KeyID, search)
}
