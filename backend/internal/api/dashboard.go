package api

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	"github.com/gin-gonic/gin"

	"souk/backend/internal/routing"
	"souk/dashboard"
	"souk/internal/audit/report"
	"souk/internal/games/arenahost"
	"souk/internal/games/bridge"
	"souk/internal/games/cityhost"
	"souk/internal/market/schemas"
	"souk/internal/market/trials"
	"souk/internal/model/session"
	"souk/internal/model/wire"
	"souk/internal/payment/budget"
	"souk/internal/platform/quota"
	"souk/internal/platform/safehttp"
)

// DashboardGames gives the dashboard the games that are running on this node.
type DashboardGames struct {
	// City and Arenas give nil while this node does not run them.
	City       func() *cityhost.Host
	Arenas     func() *arenahost.Host
	CityMarket func() bridge.Market
}

// MountDashboard adds the pages, and starts to index the chain for them.
func (s *MarketRoutes) MountDashboard(worlds Worlds, games DashboardGames) {
	follower := &report.Follower{
		DB: s.DB, Chain: s.Chain, Contract: s.Contract, Catalog: s.Catalog, Journal: s.Journal, Ranker: s.Hirer, Log: s.Log,
		Recorder: s.Wallet,
	}
	s.Background(follower.Run)
	s.timelineRoute()
	s.identified.GET("/live", maxOpen("live pages open", maxWatchers), s.live(follower))

	routes, notFound := dashboard.Routes(dashboard.Config{
		Network: s.Network, Wallet: s.Wallet, Chain: s.Chain, Contract: s.Contract, Catalog: s.Catalog, Hirer: s.Hirer,
		Journal: s.Journal, Reports: report.Reader{DB: s.DB}, Examples: schemas.Cache{DB: s.DB}.Examples,
		Version: func() int64 {
			version, _ := follower.Version()
			return version
		},
		Trials: s.Trials, Demo: s.isDemo, LogStore: worlds.LogStore, City: games.City, Arenas: games.Arenas, CityMarket: games.CityMarket,
		Caller: func(ctx context.Context) (string, bool) {
			caller := callerOf(ctx)
			return caller.KeyID, caller.MaySpend
		},
		Disputes: func(ctx context.Context, id string) (map[string]wire.Dispute, error) {
			return trials.Disputes(s.DB.Read(ctx), id)
		},
		MayEndDisputes: s.mayEndDisputes, OpenDisputes: s.Disputes.List,
		Session: s.readSession, TablePage: s.Manager.TablePage, Sessions: s.listSessions, Quote: s.quoteForPage, Caps: s.capsForPage, Explain: s.explain,
	})
	s.engine.NoRoute(s.onlyForBrowsers, s.identify, gin.WrapF(notFound))
	worldPages := dashboard.WorldPatterns()
	for _, route := range routes {
		group := s.identified
		if slices.Contains(worldPages, route.Method+" "+route.Pattern) {
			group = s.engine.Group("/", worlds.relayToWriter, s.identify)
		}
		group.Handle(route.Method, routing.Path(route.Pattern), routing.SetPathValues, gin.WrapF(route.Handler))
	}
}

// onlyForBrowsers leaves a program that names no route with the API's refusal.
func (s *MarketRoutes) onlyForBrowsers(c *gin.Context) {
	if c.Request.Method != http.MethodGet || !strings.Contains(c.GetHeader("Accept"), "text/html") {
		s.abort(c, errNoRoute)
	}
}

func (s *MarketRoutes) capsForPage(ctx context.Context) (caps dashboard.Caps, err error) {
	caller := callerOf(ctx)
	caps.PerQuery, caps.PerDay = caller.PerQuery, caller.PerDay
	_, caps.LeftToday, err = budget.Tightest(s.DB.Read(ctx), budget.OfCaller(caller.KeyID, caller.PerDay))
	return caps, err
}

// quoteForPage is POST /api/plan, under the same rules.
func (s *MarketRoutes) quoteForPage(r *http.Request) (wire.Query, session.Session, error) {
	if err := s.authorize(r, spender); err != nil {
		return wire.Query{}, session.Session{}, err
	}
	var in body[wire.Query]
	data, err := safehttp.ReadAll(r.Body, quota.MaxBodyBytes)
	if err == nil {
		err = json.Unmarshal(data, &in.Body)
	}
	if err != nil {
		return wire.Query{}, session.Session{}, wire.Errorf(http.StatusBadRequest, "bad request: %v", err)
	}
	quote, err := s.plan(r.Context(), &in)
	return in.Body, quote, err
}
