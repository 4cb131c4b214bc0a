package api

import (
	"cmp"
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"souk/internal/model/wire"
)

type disputeInput struct {
	ID   string `path:"sessionId"`
	Body *wire.DisputeRequest
}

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

func (s *MarketRoutes) disputeRoutes() {
	route(s.Router, spender, huma.Operation{
		OperationID: "dispute", Method: http.MethodPost, Path: "/api/dispute/{sessionId}",
		Summary: "Dispute a paid answer in one of your sessions, once; that stops money in escrow, and else the node checks it where it can",
	}, s.dispute)
	route(s.Router, spender, huma.Operation{
		OperationID: "accept", Method: http.MethodPost, Path: "/api/accept/{sessionId}",
		Summary: "Pay the workers of one of your sessions from escrow, before the review time ends",
	}, s.accept)

	const path = "/api/owner/disputes"
	route(s.Router, arbiter, huma.Operation{OperationID: "disputes", Method: http.MethodGet, Path: path},
		func(ctx context.Context, _ *struct{}) (wire.EscrowDisputes, error) { return s.Disputes.List(ctx) })
	route(s.Router, arbiter, huma.Operation{OperationID: "show-dispute", Method: http.MethodGet, Path: path + "/{id}"},
		func(ctx context.Context, in *escrowDisputeInput) (wire.EscrowDispute, error) {
			return s.Disputes.Show(ctx, in.ID)
		})
	route(s.Router, arbiter, huma.Operation{OperationID: "concede-dispute", Method: http.MethodPost, Path: path + "/{id}/refund"},
		func(ctx context.Context, in *escrowDisputeInput) (wire.EscrowDispute, error) {
			return s.Disputes.Concede(ctx, in.ID)
		})
	route(s.Router, arbiter, huma.Operation{OperationID: "decide-dispute", Method: http.MethodPost, Path: path + "/{id}/decide"},
		func(ctx context.Context, in *rulingInput) (wire.EscrowDispute, error) {
			return s.Disputes.Decide(ctx, in.ID, in.Body.Refund)
		})
}

func (s *MarketRoutes) dispute(ctx context.Context, in *disputeInput) (wire.Dispute, error) {
	step := cmp.Or(in.Body, &wire.DisputeRequest{}).Step
	found, err := s.readSession(ctx, in.ID)
	if err == nil {
		found, err = s.Manager.WithRow(ctx, found, step)
	}
	if err != nil {
		return wire.Dispute{}, err
	}
	return s.Trials.Dispute(ctx, callerOf(ctx).KeyID, found, step)
}

func (s *MarketRoutes) accept(ctx context.Context, in *acceptInput) (wire.Released, error) {
	if _, err := s.readSession(ctx, in.ID); err != nil {
		return wire.Released{}, err
	}
	return s.Hirer.Accept(ctx, in.ID, cmp.Or(in.Body, &wire.AcceptRequest{}).Step)
}
