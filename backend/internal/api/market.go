package api

import (
	"souk/internal/chain/registry"
	"souk/internal/chain/stellarrpc"
	"souk/internal/market/catalog"
	"souk/internal/market/disputes"
	"souk/internal/market/hire"
	"souk/internal/market/journal"
	"souk/internal/market/trials"
	"souk/internal/market/trust"
	"souk/internal/ops/datadir"
	"souk/manager"
)

// Market is what the routes for the catalog, queries, trials and receipts work with.
type Market struct {
	Dir      datadir.Dir
	Chain    *stellarrpc.Client
	Contract *registry.Contract
	Catalog  *catalog.Catalog
	Hirer    *hire.Hirer
	Journal  *journal.Journal
	Manager  *manager.Manager
	Trials   *trials.Runner
	Disputes *disputes.Service
	// Wallet is the manager's address.
	Wallet string
	// Hosts says whether the node's own paywall sells an agent's work.
	Hosts func(agentID string) bool
}

// MarketRoutes is the market's JSON API. MCP, the chat and the dashboard are mounted on it, and call its handlers.
type MarketRoutes struct {
	*Router
	Market
}

// MountMarket adds the market's JSON API.
func (s *Router) MountMarket(market Market) *MarketRoutes {
	m := &MarketRoutes{Router: s, Market: market}
	m.catalogRoutes()
	m.queryRoutes()
	m.sessionRoutes()
	m.fileRoute()
	m.tableRoutes()
	m.eventsRoute()
	m.payRoute()
	m.auditRoute()
	m.receiptRoute()
	m.operatorRoutes()
	m.discoveryRoute()
	m.trialRoutes()
	m.disputeRoutes()
	m.channelRoutes()
	m.offersRoute()
	m.timelineRoute()
	m.trustRoutes(trust.Trust)
	m.trustRoutes(trust.Ban)
	return m
}
