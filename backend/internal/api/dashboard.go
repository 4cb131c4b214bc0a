package api

import (
	"context"
	"encoding/json"
	"net/http"
	"strings"

	"github.com/gin-gonic/gin"

	"souk/dashboard"
	"souk/internal/audit/report"
	"souk/internal/games/bridge"
	"souk/internal/market/hire"
	"souk/internal/model/capability"
	"souk/internal/model/session"
	"souk/internal/model/wire"
	"souk/internal/platform/safehttp"
)

func (s *Server) dashboardRoutes(group *gin.RouterGroup) {
	if s.Settings.Listen == "" { // A passing command has no visitors. The next serve catches up with what it did.
		return
	}
	follower := &report.Follower{DB: s.DB, Chain: s.Chain, Contract: s.Contract, Catalog: s.Catalog, Journal: s.Journal, Log: s.Log}
	s.Background(follower.Run)
	group.GET("/live", s.live(follower))

	routes := dashboard.Routes(dashboard.Config{
		Network: s.Network, Wallet: s.Wallet, Chain: s.Chain, Contract: s.Contract, Catalog: s.Catalog, Hirer: s.Hirer,
		Formula: hire.Formula{PriceUnit: s.Settings.PriceUnit}, Journal: s.Journal, Reports: report.Reader{DB: s.DB},
		Version: func() int64 {
			version, _ := follower.Version()
			return version
		},
		Trials: s.Trials.Stats, LogStore: s.LogStore, Town: s.Town.Load, Arenas: s.Arenas.Load, CityMarket: s.cityMarket,
		Caller: func(ctx context.Context) (string, bool) {
			caller := callerOf(ctx)
			return caller.KeyID, caller.MaySpend
		},
		Session: s.readSession, Quote: s.quoteForPage, Explain: s.explain,
	})
	for _, route := range routes {
		group.Handle(route.Method, strings.Replace(route.Pattern, "{name}", ":name", 1), func(c *gin.Context) {
			c.Request.SetPathValue("name", c.Param("name"))
			route.Handler(c.Writer, c.Request)
		})
	}
}

func (s *Server) cityMarket() bridge.Market {
	if s.Host != nil {
		if b := s.Host.Bridge.Load(); b != nil {
			return b.Market()
		}
	}
	return bridge.Market{}
}

// quoteForPage is POST /api/plan, under the same rules.
func (s *Server) quoteForPage(r *http.Request) (session.Session, error) {
	if err := s.admit(r, spender); err != nil {
		return session.Session{}, err
	}
	var in body[wire.Query]
	data, err := safehttp.ReadAll(r.Body, capability.MaxInputBytes)
	if err == nil {
		err = json.Unmarshal(data, &in.Body)
	}
	if err != nil {
		return session.Session{}, wire.Errorf(http.StatusBadRequest, "bad request: %v", err)
	}
	return s.plan(r.Context(), &in)
}
