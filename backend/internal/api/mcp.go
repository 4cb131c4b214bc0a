package api

import (
	"cmp"
	"context"
	"net/http"
	"sync"

	"github.com/gin-gonic/gin"

	"souk/backend/internal/access"
	"souk/backend/internal/mcphttp"
	"souk/internal/market/mcpmarket"
	"souk/internal/model/wire"
	"souk/internal/platform/quota"
)

// mcpRoutes keeps one MCP server for each caller, which all its connections share.
type mcpRoutes struct {
	*MarketRoutes
	workers   Workers
	transport *mcphttp.Handler

	mu sync.Mutex
	// servers has at most one entry for each API key, and three more.
	servers map[string]*mcpmarket.Server
}

// MountMCP adds the market as an MCP server.
func (s *MarketRoutes) MountMCP(workers Workers) {
	m := &mcpRoutes{
		MarketRoutes: s, workers: workers,
		transport: mcphttp.New(s.Life, mcphttp.Limits{BodyBytes: quota.MaxBodyBytes}), servers: map[string]*mcpmarket.Server{},
	}
	s.engine.Match([]string{http.MethodGet, http.MethodPost, http.MethodDelete, http.MethodOptions}, "/mcp", s.identify, m.serve)
}

func (m *mcpRoutes) serve(c *gin.Context) {
	if m.Auth.SharesWith(c.GetHeader("Origin")) {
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
		m.abort(c, wire.Errorf(http.StatusBadRequest, "wallet is own, or is left out"))
		return
	}
	name, server := m.serverFor(caller)
	m.transport.Serve(c.Writer, c.Request, name, server.MCP)
}

// sharedCaller names the server that a caller uses, and gives the caller for whom that server acts. Visitors share one
// with no address, or all their calls would count against the rate limit of the first to connect.
func sharedCaller(caller access.Caller) (name string, _ access.Caller) {
	switch {
	case !caller.MaySpend:
		return "visitor", access.Caller{}
	case caller.Owner:
		return "owner", caller
	}
	return cmp.Or(caller.KeyID, "keyless"), caller
}

// serverFor gives a caller who may not spend the node's money the tools that take its own.
func (m *mcpRoutes) serverFor(caller access.Caller) (name string, _ *mcpmarket.Server) {
	name, caller = sharedCaller(caller)
	use := func(ctx context.Context, work mcpmarket.Work) error {
		ctx = context.WithValue(ctx, callerKey{}, caller)
		if err := work(ctx, inProcessAPI{m.MarketRoutes, m.workers}); err != nil {
			return m.explain(ctx, err)
		}
		return nil
	}
	cfg := mcpmarket.Config{Read: use, Trade: use, OwnWallet: !caller.MaySpend}
	if caller.Owner || caller.KeyID == "" { // A key has caps of its own.
		cfg.PerQuery, cfg.PerDay = mcpmarket.DefaultPerQuery, mcpmarket.DefaultPerDay
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.servers[name] == nil {
		m.servers[name] = mcpmarket.New(cfg)
		go m.servers[name].Watch(m.Accepting, func() bool { return true })
	}
	return name, m.servers[name]
}
