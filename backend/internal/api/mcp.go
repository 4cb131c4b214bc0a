package api

import (
	"context"
	"net/http"
	"sync"

	"github.com/gin-gonic/gin"

	"souk/backend/internal/access"
	"souk/backend/internal/mcphttp"
	"souk/internal/market/mcpmarket"
	"souk/internal/model/capability"
	"souk/internal/model/wire"
)

// mcpDoor keeps one MCP server for each caller, which all its connections share.
type mcpDoor struct {
	*Server
	transport *mcphttp.Handler

	mu sync.Mutex
	// servers is bounded as the API keys are.
	servers map[string]*mcpmarket.Server
}

func (s *Server) mcpRoutes(router *gin.Engine) {
	door := &mcpDoor{
		Server: s, transport: mcphttp.New(s.Life, mcphttp.Limits{BodyBytes: capability.MaxInputBytes}), servers: map[string]*mcpmarket.Server{},
	}
	router.Match([]string{http.MethodGet, http.MethodPost, http.MethodDelete, http.MethodOptions}, "/mcp", s.identify, door.serve)
}

func (d *mcpDoor) serve(c *gin.Context) {
	if d.Gate.SharesWith(c.GetHeader("Origin")) {
		c.Header("Access-Control-Allow-Methods", "GET, POST, DELETE")
		c.Header("Access-Control-Allow-Headers", "Authorization, Content-Type, Last-Event-ID, Mcp-Session-Id, Mcp-Protocol-Version, Mcp-Method, Mcp-Name")
		c.Header("Access-Control-Expose-Headers", "Mcp-Session-Id")
	}
	caller := callerOf(c.Request.Context())
	switch wallet := c.Query("wallet"); {
	case c.Request.Method == http.MethodOptions:
		c.Status(http.StatusNoContent)
		return
	case wallet == "own":
		caller = access.Caller{}
	case wallet != "":
		d.abort(c, wire.Errorf(http.StatusBadRequest, "wallet is own, or is left out"))
		return
	}
	name, server := d.serverFor(caller)
	d.transport.Serve(c.Writer, c.Request, name, server.MCP)
}

// serverFor gives a caller who may not spend the node's money the tools that take its own.
func (d *mcpDoor) serverFor(caller access.Caller) (name string, _ *mcpmarket.Server) {
	use := func(ctx context.Context, work mcpmarket.Work) error {
		ctx = context.WithValue(ctx, callerKey{}, caller)
		if err := work(ctx, directAPI{d.Server}); err != nil {
			return d.explain(ctx, err)
		}
		return nil
	}
	cfg := mcpmarket.Config{Read: use, Trade: use, PerQuery: mcpmarket.DefaultPerQuery, PerDay: mcpmarket.DefaultPerDay}
	switch {
	case !caller.MaySpend:
		name, cfg.OwnWallet = "visitor", true
	case caller.Owner:
		name = "owner"
	case caller.KeyID == "":
		name = "keyless"
	default:
		name, cfg.PerQuery, cfg.PerDay = caller.KeyID, 0, 0
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.servers[name] == nil {
		d.servers[name] = mcpmarket.New(cfg)
		go d.servers[name].Watch(d.Accepting, func() bool { return true })
	}
	return name, d.servers[name]
}
