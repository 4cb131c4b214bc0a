package api

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"souk/internal/model/wire"
)

type keyInput struct {
	ID string `path:"id"`
}

func (s *Router) keyRoutes() {
	keys := s.Auth.Keys
	route(s, owner, huma.Operation{OperationID: "create-key", Method: http.MethodPost, Path: "/api/owner/keys"},
		func(ctx context.Context, in *body[wire.NewKey]) (wire.Key, error) { return keys.Create(ctx, in.Body) })
	route(s, owner, huma.Operation{OperationID: "list-keys", Method: http.MethodGet, Path: "/api/owner/keys"},
		func(ctx context.Context, _ *struct{}) (wire.Keys, error) {
			all, err := keys.List(ctx)
			return wire.Keys{Keys: all}, err
		})
	route(s, owner, huma.Operation{OperationID: "revoke-key", Method: http.MethodDelete, Path: "/api/owner/keys/{id}"},
		func(ctx context.Context, in *keyInput) (struct{}, error) { return struct{}{}, keys.Revoke(ctx, in.ID) })
}
