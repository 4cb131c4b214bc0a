package api

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"souk/internal/market/trust"
	"souk/internal/model/wire"
)

type subjectInput struct {
	Subject string `path:"subject"`
}

// trustRoutes serves one of the owner's lists. Each route answers with the list as it then is.
func (s *MarketRoutes) trustRoutes(list trust.List) {
	path := "/api/owner/" + string(list)
	show := func(ctx context.Context, err error) (wire.TrustList, error) {
		if err != nil {
			return wire.TrustList{}, err
		}
		return trust.Show(ctx, s.DB, s.snapshot(ctx), list)
	}
	route(s.Router, owner, huma.Operation{OperationID: "list-" + string(list), Method: http.MethodGet, Path: path},
		func(ctx context.Context, _ *struct{}) (wire.TrustList, error) { return show(ctx, nil) })
	route(s.Router, owner, huma.Operation{OperationID: "add-" + string(list), Method: http.MethodPut, Path: path + "/{subject}"},
		func(ctx context.Context, in *subjectInput) (wire.TrustList, error) {
			return show(ctx, trust.Add(ctx, s.DB, s.snapshot(ctx), list, in.Subject))
		})
	route(s.Router, owner, huma.Operation{OperationID: "remove-" + string(list), Method: http.MethodDelete, Path: path + "/{subject}"},
		func(ctx context.Context, in *subjectInput) (wire.TrustList, error) {
			return show(ctx, trust.Remove(ctx, s.DB, list, in.Subject))
		})
}
