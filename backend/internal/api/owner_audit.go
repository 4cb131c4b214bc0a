package api

import (
	"context"
	"net/http"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"souk/internal/audit"
	"souk/internal/games/cityhost"
	"souk/internal/ops/datadir"
)

// outsideSaleLag covers a sale's work and settlement, and then an outside facilitator's lead over our RPC server.
const outsideSaleLag = 5 * time.Minute

func (s *MarketRoutes) auditRoute() {
	route(s.Router, owner, huma.Operation{OperationID: "audit", Method: http.MethodGet, Path: "/api/owner/audit"}, s.auditBooks)
}

func (s *MarketRoutes) auditBooks(ctx context.Context, _ *struct{}) (audit.Report, error) {
	wallets, err := s.tradingWallets()
	if err != nil {
		return audit.Report{}, err
	}
	cfg := audit.Config{DB: s.DB, Chain: s.Chain, Contract: s.Contract, Wallets: wallets, Recorder: s.Wallet, City: cityhost.Name}
	if s.Settings.FacilitatorURL != "" {
		cfg.SaleLag = outsideSaleLag
	}
	return audit.Run(ctx, cfg)
}

// tradingWallets are the manager's and the agents'. The folder's other wallets are their users' to spend elsewhere.
func (s *MarketRoutes) tradingWallets() (map[string]string, error) {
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
