package api

import (
	"cmp"
	"context"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"souk/internal/audit"
	"souk/internal/games/cityhost"
	"souk/internal/ops/datadir"
	"souk/internal/payment/buyer"
)

// outsideSaleLag covers a sale's work and settlement, and then an outside facilitator's lead over our RPC server.
const outsideSaleLag = 5 * time.Minute

func (s *MarketRoutes) auditRoute() {
	var latest atomic.Pointer[audit.Progress] // Of whichever running audit told its progress last.
	route(s.Router, owner, huma.Operation{OperationID: "audit", Method: http.MethodGet, Path: "/api/owner/audit"},
		func(ctx context.Context, _ *struct{}) (audit.Report, error) {
			defer latest.Store(nil)
			return s.auditBooks(ctx, func(progress audit.Progress) { latest.Store(&progress) })
		})
	route(s.Router, owner, huma.Operation{OperationID: "audit-progress", Method: http.MethodGet, Path: "/api/owner/audit/progress"},
		func(context.Context, *struct{}) (audit.Progress, error) {
			return *cmp.Or(latest.Load(), &audit.Progress{}), nil
		})
}

func (s *MarketRoutes) auditBooks(ctx context.Context, progress func(audit.Progress)) (audit.Report, error) {
	wallets, err := s.tradingWallets()
	if err != nil {
		return audit.Report{}, err
	}
	if err := s.Hirer.FollowEscrows(ctx, ""); err != nil {
		return audit.Report{}, err
	}
	if err := buyer.FollowChannels(ctx, s.DB, s.Chain); err != nil {
		return audit.Report{}, err
	}
	cfg := audit.Config{DB: s.DB, Chain: s.Chain, Contract: s.Contract, Wallets: wallets, Recorder: s.Wallet, City: cityhost.Name, Progress: progress}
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
