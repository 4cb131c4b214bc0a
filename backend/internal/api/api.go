// Package api is the node's HTTP surface: the JSON API with its OpenAPI description, and the routes of the workers and
// the facilitator.
package api

import (
	"context"
	"log/slog"
	"net/http"
	"sync/atomic"

	"github.com/danielgtaylor/huma/v2"
	"github.com/gin-gonic/gin"

	"souk/backend/internal/access"
	"souk/backend/internal/admission"
	"souk/backend/internal/hosting"
	"souk/backend/internal/metrics"
	"souk/backend/internal/relay"
	"souk/internal/chain/registry"
	"souk/internal/chain/stellarrpc"
	"souk/internal/games/arenahost"
	"souk/internal/games/cityhost"
	"souk/internal/games/world"
	"souk/internal/market/catalog"
	"souk/internal/market/hire"
	"souk/internal/market/journal"
	"souk/internal/market/trials"
	"souk/internal/model/wire"
	"souk/internal/ops/config"
	"souk/internal/ops/datadir"
	"souk/internal/platform/llm"
	"souk/internal/platform/store"
	"souk/manager"
	"souk/x402"
)

// Server is what the routes work with. A part that is nil has no routes.
type Server struct {
	Gate     *access.Gate
	Network  wire.Network
	Settings config.Settings
	Dir      datadir.Dir
	DB       *store.DB
	Chain    *stellarrpc.Client
	// URL and TLSURL reach this node's own listeners from this machine.
	URL, TLSURL string
	// Model is nil if none is set.
	Model *llm.Model

	Contract *registry.Contract
	Catalog  *catalog.Catalog
	Hirer    *hire.Hirer
	Journal  *journal.Journal
	Manager  *manager.Manager
	Trials   *trials.Runner
	// Wallet is the manager's address.
	Wallet string

	Host        *hosting.Host
	Door        *admission.Door
	Facilitator x402.Facilitator

	LogStore *world.LogStore
	// Relay reaches the node that writes the worlds. It is nil for a node that has its database to itself.
	Relay *relay.Relay
	// Games has the routes of the worlds. It, Town and Arenas are set while this node runs them.
	Games  atomic.Pointer[http.ServeMux]
	Town   atomic.Pointer[cityhost.Town]
	Arenas atomic.Pointer[arenahost.Hall]

	// Life ends when the node stops. Accepting ends earlier, when it stops taking new work.
	Life, Accepting context.Context
	// Background runs work until Life ends. The node waits for it.
	Background func(func(context.Context))
	Metrics    *metrics.Metrics
	Log        *slog.Logger
}

func init() {
	gin.SetMode(gin.ReleaseMode)
	huma.NewError = newError
}

// Handler builds the routes.
func (s *Server) Handler() http.Handler {
	router := gin.New()
	router.HandleMethodNotAllowed, router.RedirectTrailingSlash = true, false
	router.Use(func(c *gin.Context) { metrics.NameRoute(c.Request, c.FullPath()) }, gin.CustomRecoveryWithWriter(nil, s.recovered))
	router.NoRoute(func(c *gin.Context) { s.abort(c, wire.Errorf(http.StatusNotFound, "no such route; see /api/docs")) })
	router.NoMethod(func(c *gin.Context) {
		s.abort(c, wire.Errorf(http.StatusMethodNotAllowed, "this route takes another method"))
	})

	group := router.Group("/", s.identify)
	group.OPTIONS("/api/*any", func(c *gin.Context) { c.Status(http.StatusNoContent) })
	api, ownerAPI := newAPI(router, group), newOwnerAPI(router, group)
	router.GET("/metrics", func(c *gin.Context) { s.abort(c, s.admitScraper(c.Request)) }, gin.WrapH(s.Metrics.Handler(s.Log)))

	s.networkRoutes(api)
	s.keyRoutes(ownerAPI)
	if s.Manager != nil {
		s.catalogRoutes(api)
		s.queryRoutes(api, group)
		s.payRoute(ownerAPI)
		s.auditRoute(ownerAPI)
		s.receiptRoute(api)
		s.lostHiresRoute(api)
		s.discoveryRoute(router)
		s.trialRoutes(api)
		s.dashboardRoutes(group)
		s.offersRoute(api)
		s.mcpRoutes(router)
		s.chatRoutes(router)
		describeChat(api)
	}
	if s.Host != nil {
		serve := func(c *gin.Context) { s.sell(c.Writer, c.Request, c.Param("capability"), c.Param("id")) }
		router.POST("/agents/:capability", serve)
		router.POST("/agents/:capability/:id", serve)
	}
	if s.Facilitator != nil {
		facilitator := gin.WrapH(x402.FacilitatorHandler(s.Facilitator))
		router.GET("/facilitator/supported", facilitator)
		group.POST("/facilitator/verify", func(c *gin.Context) {
			s.abort(c, s.Gate.AdmitSimulation(callerOf(c.Request.Context())))
		}, facilitator)
		group.POST("/facilitator/settle", func(c *gin.Context) { s.abort(c, s.admit(c.Request, spender)) }, facilitator)
	}
	leaveRoomForFields(api.OpenAPI())
	return s.withGames(router)
}

func (s *Server) recovered(c *gin.Context, cause any) {
	s.Log.Error("a route panicked", "path", c.FullPath(), "cause", cause)
	s.abort(c, wire.ErrFailed)
}
