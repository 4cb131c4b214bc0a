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

	"golang.org/x/sync/semaphore"

	"souk/internal/audit/report"
	"souk/internal/chain/registry"
	"souk/internal/chain/stellarrpc"
	"souk/internal/games/arena"
	"souk/internal/games/arenahost"
	"souk/internal/games/bridge"
	"souk/internal/games/cityhost"
	"souk/internal/games/world"
	"souk/internal/market/catalog"
	"souk/internal/market/disputes"
	"souk/internal/market/hire"
	"souk/internal/market/journal"
	"souk/internal/market/trials"
	"souk/internal/model/money"
	"souk/internal/model/session"
	"souk/internal/model/wire"
	"souk/internal/platform/store"
)

// Config is what the pages are made from.
type Config struct {
	Network wire.Network
	// Wallet is the manager's address.
	Wallet   string
	DB       *store.DB
	Chain    *stellarrpc.Client
	Contract *registry.Contract
	Catalog  *catalog.Catalog
	Hirer    *hire.Hirer
	Journal  *journal.Journal
	Trials   *trials.Runner
	Disputes *disputes.Service
	LogStore *world.LogStore
	Games
	API API
	// Version is different after each change of the reports.
	Version func() int64
	// Demo says that the node has the routes by which a visitor takes part.
	Demo bool
}

// Games gives the games that are running on this node.
type Games struct {
	// City and Arenas give nil while this node does not run them.
	City   func() *cityhost.Host
	Arenas func() *arenahost.Host
	// CityMarket has no firms while the city has no bridge to the registry.
	CityMarket func() bridge.Market
}

// API is the node's API, as the caller in each call's context may use it.
type API interface {
	Caller(context.Context) Caller
	Quote(context.Context, wire.Query) (session.Session, error)
	Session(ctx context.Context, id string) (session.Session, error)
	Sessions(context.Context, wire.SessionSearch) (wire.Sessions, error)
	TablePage(ctx context.Context, id string, skip, limit int) (session.TablePage, error)
	// Explain gives what the caller may know of an error.
	Explain(context.Context, error) *wire.Error
}

// Caller is who is looking at a page.
type Caller struct {
	MaySpend, MayEndDisputes bool
	// KeyID and the key's caps are zero for a caller with no key.
	KeyID            string
	PerQuery, PerDay money.Amount
}

// Handlers are the dashboard's, by patterns in the form of http.ServeMux.
type Handlers struct {
	Pages map[string]http.HandlerFunc
	// WorldPages can be built only by the node that writes the worlds.
	WorldPages map[string]http.HandlerFunc
	NotFound   http.HandlerFunc
}

type site struct {
	Config
	reports report.Reader
	chain   *chainReader
	// builds has a slot for each page that is being built.
	builds *semaphore.Weighted
}

// New builds the dashboard.
func New(cfg Config) Handlers {
	s := &site{Config: cfg, reports: report.Reader{DB: cfg.DB}, chain: newChainReader(cfg.Chain, cfg.Contract), builds: semaphore.NewWeighted(maxBuilds)}
	return Handlers{
		Pages: map[string]http.HandlerFunc{
			"GET /{$}":                s.serve("overview", s.overview),
			"GET /timeline":           s.serve("overview", s.timeline),
			"GET /ask":                s.serve("ask", s.ask),
			"POST /ask/quote":         s.quote,
			"GET /query/{name}":       s.serve("ask", s.query),
			"GET /sessions":           s.serve("ask", s.sessions),
			"GET /competition":        s.serve("competition", s.buckets),
			"GET /competition/{name}": s.serve("competition", s.competition),
			"GET /agents":             s.serve("agents", s.agents),
			"GET /agent/{name}":       s.serve("agents", s.agent),
			"GET /payments":           s.serve("payments", s.payments),
			"GET /payment/{name}":     s.serve("payments", s.payment),
			"GET /disputes":           s.serve("payments", s.disputes),
			"GET /tx/{name}":          s.serve("payments", s.transactionPage),
			"GET /plaza":              s.serve("plaza", plaza),
			"GET /assets/{name}":      serveAsset,
		},
		WorldPages: map[string]http.HandlerFunc{
			"GET /city":                 s.serveCity(s.cityOverview),
			"GET /city/supply":          s.serveCity(s.citySupply),
			"GET /city/business/{name}": s.serveCity(s.cityBusiness),
			"GET /city/worth":           s.serveCity(cityWorth),
			"GET /city/log":             s.serveCity(s.cityLog),
			"GET /arenas":               s.serveArena(liveArenas),
			"GET /arenas/replays":       s.serveArena(arenaReplays),
			"GET /arenas/standings":     s.serveArena(arenaStandings),
			"GET /arenas/farewells":     s.serveArena(arenaWords(arena.Farewell, "Farewells")),
			"GET /arenas/ideas":         s.serveArena(arenaWords(arena.Idea, "Ideas")),
			"GET /arenas/{name}":        startingReplay(s.serveArena(arenaMatch)),
		},
		NotFound: s.notFound,
	}
}

func (s *site) maySpend(r *http.Request) bool {
	return s.API.Caller(r.Context()).MaySpend
}

// plaza is an empty frame: the characters and their chats are in the browser, and the map comes from the game.
func plaza(*http.Request) (page, error) {
	return page{Template: "plaza", Title: "Plaza"}, nil
}
