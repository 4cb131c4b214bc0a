package backend

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"sync/atomic"

	"souk/backend/internal/access"
	"souk/backend/internal/api"
	"souk/backend/internal/metrics"
	"souk/internal/chain/localnet"
	"souk/internal/model/wire"
	"souk/internal/ops/selfsigned"
	"souk/internal/platform/safehttp"
)

// listener is the node's port. It is bound first, so that a port in use is reported before anything else is done. Until
// the router is ready it answers 503, except for the embedded chain, which others may need while the node starts.
type listener struct {
	server *http.Server
	// address is the one that was bound; url reaches it from this machine.
	address             netip.AddrPort
	url                 string
	tlsURL, certificate string
	// loopback says that no other machine can connect.
	loopback bool
	// accepting ends when the node begins to stop.
	accepting context.Context
	proxies   access.Proxies

	chain  atomic.Pointer[localnet.Network]
	routes atomic.Pointer[http.Handler]
	ready  atomic.Bool
	// chainCalls counts outside calls to the embedded chain that are in progress.
	chainCalls atomic.Int64
}

func (n *Node) listen() (*listener, error) {
	l := &listener{loopback: true, accepting: n.accepting}
	l.server = safehttp.NewServer(n.metrics.Count(l), n.Log)
	socket, address, err := l.bind(cmp.Or(n.Settings.Listen, "127.0.0.1:0"))
	if err != nil {
		return nil, err
	}
	l.address, l.url = address, "http://"+safehttp.Dialable(address).String()
	l.proxies = access.Proxies(n.Settings.TrustedProxies).With(address.Addr())
	l.serve(socket, n.Log)
	if n.Settings.TLSListen == "" {
		return l, nil
	}
	certificate, path, err := selfsigned.Certificate(n.Dir.File("tls"))
	if err == nil {
		socket, address, err = l.bind(n.Settings.TLSListen)
	}
	if err != nil {
		safehttp.Shutdown(l.server, closeWait)
		return nil, err
	}
	l.tlsURL, l.certificate = "https://"+safehttp.Dialable(address).String(), path
	l.serve(tls.NewListener(socket, &tls.Config{Certificates: []tls.Certificate{certificate}}), n.Log)
	return l, nil
}

func (l *listener) bind(wanted string) (net.Listener, netip.AddrPort, error) {
	socket, address, err := safehttp.Listen(wanted)
	l.loopback = l.loopback && address.Addr().IsLoopback()
	return socket, address, err
}

func (l *listener) serve(socket net.Listener, log *slog.Logger) {
	go func() {
		if err := l.server.Serve(socket); !errors.Is(err, http.ErrServerClosed) {
			log.Error("the node has stopped listening", "error", err)
		}
	}()
}

func (l *listener) setRoutes(routes http.Handler) {
	l.routes.Store(&routes)
}

func (l *listener) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	r.RemoteAddr = l.proxies.Caller(r)
	chain, routes := l.chain.Load(), l.routes.Load()
	// Resumed queries call the node's own workers before it is ready for anyone else.
	serving := l.ready.Load() || routes != nil && strings.HasPrefix(r.URL.Path, "/agents/")
	if path := r.URL.Path; path == "/rpc" || path == "/friendbot" || path == "/healthz" {
		metrics.NameRoute(r, path)
	}
	switch {
	case chain != nil && r.URL.Path == "/rpc":
		l.serveRPC(chain, w, r)
	case chain != nil && r.URL.Path == "/friendbot":
		chain.Friendbot().ServeHTTP(w, r)
	case !serving:
		askToRetry(w, r, "the node is starting")
	case r.URL.Path == "/healthz" && l.accepting.Err() != nil:
		askToRetry(w, r, "the node is stopping")
	case r.URL.Path == "/healthz":
		fmt.Fprintln(w, "ok")
	default:
		(*routes).ServeHTTP(w, r)
	}
}

// maxChainCalls is half of what the embedded chain takes at once. The rest is left for the node's own payments.
const maxChainCalls = 500

func (l *listener) serveRPC(chain *localnet.Network, w http.ResponseWriter, r *http.Request) {
	defer l.chainCalls.Add(-1)
	if l.chainCalls.Add(1) > maxChainCalls {
		askToRetry(w, r, "the local network has too many calls in progress")
		return
	}
	chain.RPC().ServeHTTP(w, r)
}

// askToRetry answers 503 with Retry-After. A buyer then waits, and does not count a failure against the worker.
func askToRetry(w http.ResponseWriter, r *http.Request, message string) {
	api.Refuse(w, r, &wire.Error{Status: http.StatusServiceUnavailable, Message: message})
}

// Address is the one that the node listens on.
func (n *Node) Address() string {
	return n.listener.address.String()
}

// TLS gives the HTTPS address and the file of its certificate, or "" for both if there is none.
func (n *Node) TLS() (url, certificate string) {
	return n.listener.tlsURL, n.listener.certificate
}
