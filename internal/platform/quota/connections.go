package quota

import (
	"net"
	"net/http"
	"net/netip"
	"sync"

	"souk/internal/platform/safehttp"
)

// The total is well above the sum of a node's quotas on streams, so streams alone cannot use it up.
const maxConnections, maxConnectionsEach = 16384, 4096

// LimitConnections makes a server close at once each connection beyond its quota. Leaving those in the accept queue
// would make the server's calls to itself wait behind them. This machine and the trusted proxies, which speak for many
// callers, have a quota of their own with no share for each. Call it before the server starts. isProxy may be nil.
func LimitConnections(server *http.Server, isProxy func(netip.Addr) bool) {
	server.ConnState = newConnections(maxConnections, maxConnectionsEach, isProxy).track
}

type connections struct {
	direct, proxied *Quota
	isProxy         func(netip.Addr) bool

	mu       sync.Mutex
	releases map[net.Conn]func()
}

func newConnections(total, share int64, isProxy func(netip.Addr) bool) *connections {
	return &connections{
		direct: New("connections", total, share), proxied: New("connections", total, total), isProxy: isProxy, releases: map[net.Conn]func(){},
	}
}

func (c *connections) track(conn net.Conn, state http.ConnState) {
	switch state {
	case http.StateNew:
		if !c.admit(conn) {
			_ = conn.Close() // The server's first read then fails.
		}
	case http.StateClosed, http.StateHijacked:
		c.release(conn)
	}
}

func (c *connections) admit(conn net.Conn) bool {
	peer, pool := safehttp.ParseAddress(conn.RemoteAddr().String()), c.direct
	if peer.IsLoopback() || c.isProxy != nil && c.isProxy(peer) {
		pool = c.proxied
	}
	release, refused := pool.Acquire(safehttp.Subscriber(peer).String(), 1)
	if refused != nil {
		return false
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.releases[conn] = release
	return true
}

func (c *connections) release(conn net.Conn) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if release := c.releases[conn]; release != nil {
		release()
		delete(c.releases, conn)
	}
}
