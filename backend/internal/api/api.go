// Package api is the node's HTTP surface: the JSON API with its OpenAPI description, and the routes of the workers, the
// facilitator, the dashboard and the games. It keeps none of the node's state: each Mount call is given the parts that
// its routes use.
package api

import (
	"context"
	"log/slog"
	"net/http"

	"github.com/danielgtaylor/huma/v2"
	"github.com/gin-gonic/gin"

	"souk/backend/internal/access"
	"souk/backend/internal/metrics"
	"souk/internal/model/wire"
	"souk/internal/ops/config"
	"souk/internal/platform/store"
)

// Config is what every node gives its routes.
type Config struct {
	Auth     *access.Authenticator
	Network  wire.Network
	Settings config.Settings
	DB       *store.DB
	// Life ends when the node stops. Accepting ends earlier, when it stops taking new work.
	Life, Accepting context.Context
	// Background runs work until Life ends. The node waits for it.
	Background func(func(context.Context))
	Metrics    *metrics.Metrics
	Log        *slog.Logger
}

// Router is a node's one gin engine.
type Router struct {
	Config
	engine *gin.Engine
	// identified has the routes whose caller is authenticated first.
	identified *gin.RouterGroup
	// publicAPI is in the OpenAPI description, and ownerAPI is not.
	publicAPI, ownerAPI huma.API
	isDemo              bool
}

func init() {
	gin.SetMode(gin.ReleaseMode)
	huma.NewError = newError
}

// NewRouter mounts the routes that every node has: the network, API keys, metrics and the API's description.
func NewRouter(cfg Config) *Router {
	s := &Router{Config: cfg, engine: gin.New()}
	s.engine.HandleMethodNotAllowed, s.engine.RedirectTrailingSlash = true, false
	s.engine.Use(func(c *gin.Context) { metrics.NameRoute(c.Request, c.FullPath()) }, s.recoverPanic)
	s.engine.NoRoute(func(c *gin.Context) { s.abort(c, errNoRoute) })
	s.engine.NoMethod(func(c *gin.Context) {
		s.abort(c, wire.Errorf(http.StatusMethodNotAllowed, "this route takes another method"))
	})

	s.identified = s.engine.Group("/", s.identify)
	s.identified.OPTIONS("/api/*any", func(c *gin.Context) { c.Status(http.StatusNoContent) })
	s.publicAPI, s.ownerAPI = newAPI(s.engine, s.identified), newOwnerAPI(s.engine, s.identified)
	s.metricsRoute()
	s.networkRoute()
	s.keyRoutes()
	return s
}

// Handler finishes the API's description. Call it after the last Mount.
func (s *Router) Handler() http.Handler {
	allowUnknownReplyFields(s.publicAPI.OpenAPI())
	return s.engine
}

// MountYield lets a server ask a command for the data folder.
func (s *Router) MountYield(yield func(context.Context) error) {
	route(s, owner, huma.Operation{OperationID: "yield", Method: http.MethodPost, Path: "/api/owner/yield"},
		func(ctx context.Context, _ *struct{}) (struct{}, error) { return struct{}{}, yield(ctx) })
}
