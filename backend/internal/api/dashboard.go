package api

import (
	"context"
	"net/http"
	"strings"

	"github.com/gin-gonic/gin"

	"souk/backend/internal/access"
	"souk/backend/internal/routing"
	"souk/dashboard"
	"souk/internal/audit/report"
)

// MountDashboard adds the pages, and starts to index the chain for them.
func (s *MarketRoutes) MountDashboard(worlds Worlds, games dashboard.Games) {
	follower := &report.Follower{
		DB: s.DB, Chain: s.Chain, Contract: s.Contract, Catalog: s.Catalog, Journal: s.Journal, Ranker: s.Hirer, Log: s.Log,
		Recorder: s.Wallet,
	}
	s.Background(follower.Run)
	s.identified.GET("/live", maxOpen("live pages open", maxWatchers), s.live(follower))

	handlers := dashboard.New(dashboard.Config{
		Network: s.Network, Wallet: s.Wallet, DB: s.DB, Chain: s.Chain, Contract: s.Contract, Catalog: s.Catalog, Hirer: s.Hirer,
		Journal: s.Journal, Trials: s.Trials, Disputes: s.Disputes, LogStore: worlds.LogStore, Games: games,
		API: dashboardAPI{inProcessAPI{s: s}}, Demo: s.isDemo,
		Version: func() int64 {
			version, _ := follower.Version()
			return version
		},
	})
	for pattern, handler := range handlers.Pages {
		routing.Mount(s.identified, pattern, s.onlyJSON, gin.WrapF(handler))
	}
	for pattern, handler := range handlers.WorldPages {
		routing.Mount(s.engine, pattern, worlds.relayToWriter, s.identify, gin.WrapF(handler))
	}
	s.engine.NoRoute(s.onlyForBrowsers, s.identify, gin.WrapF(handlers.NotFound))
}

// onlyJSON refuses a form that another site's page could send.
func (s *MarketRoutes) onlyJSON(c *gin.Context) {
	s.abort(c, access.CheckContentType(c.Request))
}

// onlyForBrowsers leaves a program that names no route with the API's refusal.
func (s *MarketRoutes) onlyForBrowsers(c *gin.Context) {
	if c.Request.Method != http.MethodGet || !strings.Contains(c.GetHeader("Accept"), "text/html") {
		s.abort(c, errNoRoute)
	}
}

// dashboardAPI implements dashboard.API.
type dashboardAPI struct {
	inProcessAPI
}

func (n dashboardAPI) Caller(ctx context.Context) dashboard.Caller {
	caller := callerOf(ctx)
	return dashboard.Caller{
		MaySpend: caller.MaySpend, MayEndDisputes: n.s.mayEndDisputes(ctx), KeyID: caller.KeyID, PerQuery: caller.PerQuery, PerDay: caller.PerDay,
	}
}
