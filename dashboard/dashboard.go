// Package dashboard serves the pages on which people watch the market and ask it questions.
//
// The server renders every page whole. A small script fetches the page again when the market has changed, and patches
// what differs.
//
// It is part of the souk program, and no promised Go API.
package dashboard

import (
	"context"
	"net/http"
	"slices"

	"souk/internal/audit/report"
	"souk/internal/chain/registry"
	"souk/internal/chain/stellarrpc"
	"souk/internal/games/arenahost"
	"souk/internal/games/bridge"
	"souk/internal/games/cityhost"
	"souk/internal/games/world"
	"souk/internal/market/catalog"
	"souk/internal/market/hire"
	"souk/internal/market/journal"
	"souk/internal/market/trials"
	"souk/internal/model/session"
	"souk/internal/model/wire"
)

// Config is what the pages are made from.
type Config struct {
	Network wire.Network
	// Wallet is the manager's address.
	Wallet   string
	Chain    *stellarrpc.Client
	Contract *registry.Contract
	Catalog  *catalog.Catalog
	Hirer    *hire.Hirer
	Journal  *journal.Journal
	Reports  report.Reader
	// Version is different after each change of the reports.
	Version func() int64
	Trials  *trials.Runner
	// Demo says that the node has the routes by which a visitor takes part.
	Demo bool
	// Examples gives the example requests of an agent's seller.
	Examples func(context.Context, registry.Agent) ([]string, error)
	// Disputes gives a session's disputes by step.
	Disputes func(ctx context.Context, sessionID string) (map[string]wire.Dispute, error)

	LogStore *world.LogStore
	// City and Arenas give nil if this node does not run them.
	City   func() *cityhost.Host
	Arenas func() *arenahost.Host
	// CityMarket has no firms while the city has no bridge to the registry.
	CityMarket func() bridge.Market

	// Caller, Session and Quote apply the node's rules of access to whoever made the request.
	Caller  func(context.Context) (id string, maySpend bool)
	Session func(ctx context.Context, id string) (session.Session, error)
	Quote   func(*http.Request) (wire.Query, session.Session, error)
	// TablePage reads the table of a session that Session has given.
	TablePage func(ctx context.Context, id string, skip, limit int) (session.TablePage, error)
	// Sessions lists that caller's own.
	Sessions func(context.Context, wire.SessionSearch) (wire.Sessions, error)
	// Caps gives the caps of that caller's key.
	Caps func(context.Context) (Caps, error)
	// MayEndDisputes says whether that caller may see OpenDisputes, which are those over money in escrow.
	MayEndDisputes func(context.Context) bool
	OpenDisputes   func(context.Context) (wire.EscrowDisputes, error)
	// Explain gives what that caller may know of an error.
	Explain func(context.Context, error) *wire.Error
}

// Route is one of the dashboard's addresses. Its pattern is in the form of http.ServeMux, with at most one wildcard,
// {name}, at its end.
type Route struct {
	Method, Pattern string
	Handler         http.HandlerFunc
}

type site struct {
	Config
	chain *chainReader
	// building has a place for each page that is being made.
	building chan struct{}
}

// Routes builds the dashboard, and the page for any other address.
func Routes(cfg Config) (routes []Route, notFound http.HandlerFunc) {
	s := &site{Config: cfg, chain: newChainReader(cfg.Chain, cfg.Contract), building: make(chan struct{}, maxBuilding)}
	return slices.Concat(s.cityRoutes(), s.plazaRoutes(), s.arenaRoutes(), []Route{
		{http.MethodGet, "/", s.serve("overview", s.overview)},
		{http.MethodGet, "/timeline", s.serve("overview", s.timeline)},
		{http.MethodGet, "/ask", s.serve("ask", s.ask)},
		{http.MethodPost, "/ask/quote", s.quote},
		{http.MethodGet, "/query/{name}", s.serve("ask", s.query)},
		{http.MethodGet, "/sessions", s.serve("ask", s.sessions)},
		{http.MethodGet, "/competition", s.serve("competition", s.buckets)},
		{http.MethodGet, "/competition/{name}", s.serve("competition", s.competition)},
		{http.MethodGet, "/agents", s.serve("agents", s.agents)},
		{http.MethodGet, "/agent/{name}", s.serve("agents", s.agent)},
		{http.MethodGet, "/payments", s.serve("payments", s.payments)},
		{http.MethodGet, "/payment/{name}", s.serve("payments", s.payment)},
		{http.MethodGet, "/disputes", s.serve("payments", s.disputes)},
		{http.MethodGet, "/tx/{name}", s.serve("payments", s.transactionPage)},
		{http.MethodGet, "/assets/{name}", serveAsset},
	}), s.notFound
}
