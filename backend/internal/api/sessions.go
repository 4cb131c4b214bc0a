package api

import (
	"context"
	"net/http"
	"slices"

	"github.com/danielgtaylor/huma/v2"

	"souk/backend/internal/access"
	"souk/internal/model/session"
	"souk/internal/model/wire"
	"souk/manager"
)

type sessionInput struct {
	ID string `path:"sessionId"`
}

type sessionsInput struct {
	Words  string `query:"words" maxLength:"200" doc:"Finds the queries that have all of these words, in any case"`
	Before string `query:"before" doc:"The next of the page before"`
	Limit  int    `query:"limit" minimum:"1" maximum:"100" default:"20"`
}

func (s *MarketRoutes) sessionRoutes() {
	route(s.Router, anyone, huma.Operation{
		OperationID: "status", Method: http.MethodGet, Path: "/api/status/{sessionId}", Summary: "Read one of your sessions",
		Security: needsKey,
	}, func(ctx context.Context, in *sessionInput) (session.Session, error) { return s.readSession(ctx, in.ID) })
	route(s.Router, spender, huma.Operation{
		OperationID: "deleteSession", Method: http.MethodDelete, Path: "/api/sessions/{sessionId}",
		Summary: "Delete the query, documents and results of one of your sessions; its payments and its receipt stay",
	}, s.deleteSession)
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
		if err := s.Auth.AdmitCostlyRead(caller); err != nil {
			return wire.Sessions{}, err
		}
	}
	return manager.Search(ctx, s.DB, caller.KeyID, search)
}

// readSession answers "not found" for another caller's session, so as not to reveal that it exists.
func (s *MarketRoutes) readSession(ctx context.Context, id string) (session.Session, error) {
	caller := callerOf(ctx)
	if !caller.MaySpend {
		return session.Session{}, access.ErrNeedsKey
	}
	found, whose, err := s.Manager.Session(ctx, id)
	if err == nil && !caller.MayRead(whose) {
		return session.Session{}, session.ErrNotFound
	} else if err != nil {
		return found, err
	}
	return s.withEscrowsFollowed(ctx, found)
}

// withEscrowsFollowed reads a session again if some of its money is in escrow, so that it shows a refund of a moment ago.
// If the chain cannot be asked, the session stands as it was last seen.
func (s *MarketRoutes) withEscrowsFollowed(ctx context.Context, found session.Session) (session.Session, error) {
	inEscrow := slices.ContainsFunc(found.Steps, func(step session.Step) bool {
		// A table's hires are sums, which show no escrow.
		return step.Rows != nil && found.Status != session.Running ||
			slices.ContainsFunc(step.Hires, func(h session.Hire) bool { return h.Status != session.HirePending && h.Escrow.Open() })
	})
	if !inEscrow || s.Hirer.FollowEscrows(ctx, found.ID) != nil {
		return found, nil
	}
	found, _, err := s.Manager.Session(ctx, found.ID)
	return found, err
}

func (s *MarketRoutes) deleteSession(ctx context.Context, in *sessionInput) (session.Session, error) {
	if _, err := s.readSession(ctx, in.ID); err != nil {
		return session.Session{}, err
	}
	if err := s.Manager.Delete(ctx, in.ID); err != nil {
		return session.Session{}, err
	}
	return s.readSession(ctx, in.ID)
}
