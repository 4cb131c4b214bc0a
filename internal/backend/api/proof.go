package api

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"reflect"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"souk/internal/audit"
	"souk/internal/audit/receipt"
	"souk/internal/datadir"
	"souk/internal/town"
	"souk/internal/wire"
)

// outsideSaleLag covers a sale's work and settlement, and then an outside facilitator's lead over our RPC server.
const outsideSaleLag = 5 * time.Minute

func (s *Server) proofRoutes(api huma.API) {
	route(s, api, anyone, huma.Operation{
		OperationID: "receipt", Method: http.MethodGet, Path: "/api/receipt/{sessionId}", Security: needsKey,
		Summary:   "Get the signed receipt of one of your sessions; 409 while it runs",
		Responses: map[string]*huma.Response{"200": describeReceipt(api)},
	}, s.signedReceipt)
	route(s, api, owner, huma.Operation{OperationID: "audit", Method: http.MethodGet, Path: "/api/owner/audit", Hidden: true}, s.auditBooks)
}

// describeReceipt prefixes the names of a receipt's types, which would clash with a session's.
func describeReceipt(api huma.API) *huma.Response {
	schemas := newSchemas(func(t reflect.Type, hint string) string {
		return "Receipt" + strings.TrimPrefix(huma.DefaultSchemaNamer(t, hint), "Receipt")
	})
	schema := schemas.Schema(reflect.TypeFor[receipt.Receipt](), true, "")
	maps.Copy(api.OpenAPI().Components.Schemas.Map(), schemas.Map())
	return &huma.Response{Description: "OK", Content: map[string]*huma.MediaType{"application/json": {Schema: schema}}}
}

func (s *Server) signedReceipt(ctx context.Context, in *sessionInput) (json.RawMessage, error) {
	found, err := s.readSession(ctx, in.ID)
	if err != nil {
		return nil, err
	}
	market := receipt.Market{Network: s.Network.Network, Asset: s.Network.Asset, Registry: s.Contract.ID()}
	unsigned, err := receipt.Build(ctx, s.DB, found, market)
	if errors.Is(err, receipt.ErrRunning) {
		return nil, wire.Errorf(http.StatusConflict, "%v", err)
	} else if err != nil {
		return nil, err
	}
	key, err := s.Dir.Key(datadir.ManagerKey)
	if err != nil {
		return nil, err
	}
	return unsigned.Sign(key)
}

// auditBooks encodes its own reply, which keeps the report's types out of the public description.
func (s *Server) auditBooks(ctx context.Context, _ *struct{}) (json.RawMessage, error) {
	wallets, err := s.tradingWallets()
	if err != nil {
		return nil, err
	}
	cfg := audit.Config{DB: s.DB, Chain: s.Chain, Contract: s.Contract, Wallets: wallets, Recorder: s.Wallet, City: town.Name}
	if s.Settings.FacilitatorURL != "" {
		cfg.SaleLag = outsideSaleLag
	}
	report, err := audit.Run(ctx, cfg)
	if err != nil {
		return nil, err
	}
	return json.Marshal(report)
}

// tradingWallets are the manager's and the agents'. The folder's other wallets are their users' to spend elsewhere.
func (s *Server) tradingWallets() (map[string]string, error) {
	names, err := s.Dir.KeyNames()
	if err != nil {
		return nil, err
	}
	wallets := map[string]string{}
	for _, name := range names {
		if !strings.HasPrefix(name, datadir.AgentKey("")) {
			continue
		}
		key, err := s.Dir.Key(name)
		if err != nil {
			return nil, err
		}
		wallets[key.Address()] = name
	}
	wallets[s.Wallet] = datadir.ManagerKey
	return wallets, nil
}
