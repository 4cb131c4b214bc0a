package api

import (
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"reflect"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"souk/backend/internal/apidoc"
	"souk/internal/audit/receipt"
	"souk/internal/ops/datadir"
)

func (s *MarketRoutes) receiptRoute() {
	route(s.Router, anyone, huma.Operation{
		OperationID: "receipt", Method: http.MethodGet, Path: "/api/receipt/{sessionId}", Security: needsKey,
		Summary:   "Get the signed receipt of one of your sessions; 409 while it runs",
		Responses: map[string]*huma.Response{"200": describeReceipt(s.publicAPI)},
	}, s.signedReceipt)
}

// describeReceipt prefixes the names of a receipt's types, which would clash with a session's.
func describeReceipt(api huma.API) *huma.Response {
	schemas := newSchemas(func(t reflect.Type, hint string) string {
		return "Receipt" + strings.TrimPrefix(huma.DefaultSchemaNamer(t, hint), "Receipt")
	})
	content := apidoc.JSON(schemas, receipt.Receipt{})
	maps.Copy(api.OpenAPI().Components.Schemas.Map(), schemas.Map())
	return &huma.Response{Description: "OK", Content: content}
}

func (s *MarketRoutes) signedReceipt(ctx context.Context, in *sessionInput) (json.RawMessage, error) {
	found, err := s.readSession(ctx, in.ID)
	if err != nil {
		return nil, err
	}
	market := receipt.Market{Network: s.Network.Network, Asset: s.Network.Asset, Registry: s.Contract.ID()}
	unsigned, err := receipt.Build(ctx, s.DB, found, market)
	if err != nil {
		return nil, err
	}
	key, err := s.Dir.Key(datadir.ManagerKey)
	if err != nil {
		return nil, err
	}
	return unsigned.Sign(key)
}
