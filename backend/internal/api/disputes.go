package api

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"

	"github.com/danielgtaylor/huma/v2"

	"souk/internal/market/disputes"
	"souk/internal/market/hire"
	"souk/internal/model/session"
	"souk/internal/model/wire"
)

type acceptInput struct {
	ID   string `path:"sessionId"`
	Body *wire.AcceptRequest
}

type escrowDisputeInput struct {
	ID string `path:"id"`
}

type rulingInput struct {
	ID   string `path:"id"`
	Body wire.Ruling
}

func (s *MarketRoutes) escrowRoutes() {
	route(s.Router, spender, huma.Operation{
		OperationID: "accept", Method: http.MethodPost, Path: "/api/accept/{sessionId}",
		Summary: "Pay the workers of one of your sessions from escrow, before the review time ends",
	}, s.accept)

	const path = "/api/owner/disputes"
	route(s.Router, arbiter, huma.Operation{OperationID: "disputes", Method: http.MethodGet, Path: path},
		func(ctx context.Context, _ *struct{}) (wire.EscrowDisputes, error) { return s.Disputes.List(ctx) })
	route(s.Router, arbiter, huma.Operation{OperationID: "show-dispute", Method: http.MethodGet, Path: path + "/{id}"},
		func(ctx context.Context, in *escrowDisputeInput) (wire.EscrowDispute, error) {
			return explainDispute(s.Disputes.Show(ctx, in.ID))
		})
	route(s.Router, arbiter, huma.Operation{OperationID: "concede-dispute", Method: http.MethodPost, Path: path + "/{id}/refund"},
		func(ctx context.Context, in *escrowDisputeInput) (wire.EscrowDispute, error) {
			return explainDispute(s.Disputes.Concede(ctx, in.ID))
		})
	route(s.Router, arbiter, huma.Operation{OperationID: "decide-dispute", Method: http.MethodPost, Path: path + "/{id}/decide"},
		func(ctx context.Context, in *rulingInput) (wire.EscrowDispute, error) {
			return explainDispute(s.Disputes.Decide(ctx, in.ID, in.Body.Refund))
		})
}

// mayEndDisputes lets the demo's visitors play the arbiter while it has no keys, and so no one's secrets.
func (s *Router) mayEndDisputes(ctx context.Context) bool {
	caller := callerOf(ctx)
	return caller.Owner || caller.EndsDisputes || s.isDemo && caller.MaySpend && caller.KeyID == ""
}

func explainDispute(dispute wire.EscrowDispute, err error) (wire.EscrowDispute, error) {
	switch {
	case errors.Is(err, disputes.ErrNotFound):
		err = wire.Errorf(http.StatusNotFound, "%v", err)
	case errors.Is(err, disputes.ErrRefused):
		err = wire.Errorf(http.StatusConflict, "%v", err)
	}
	return dispute, err
}

func (s *MarketRoutes) accept(ctx context.Context, in *acceptInput) (wire.Released, error) {
	if _, err := s.readSession(ctx, in.ID); err != nil {
		return wire.Released{}, err
	}
	accepted, err := s.Hirer.Accept(ctx, in.ID, cmp.Or(in.Body, &wire.AcceptRequest{}).Step)
	if errors.Is(err, hire.ErrNoEscrow) {
		err = wire.Errorf(http.StatusConflict, "%v", err)
	}
	return accepted, err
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

// MountYield lets a server ask a command for the data folder.
func (s *Router) MountYield(yield func(context.Context) error) {
	route(s, owner, huma.Operation{OperationID: "yield", Method: http.MethodPost, Path: "/api/owner/yield"},
		func(ctx context.Context, _ *struct{}) (struct{}, error) { return struct{}{}, yield(ctx) })
}
