package backend

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"sync/atomic"

	"souk/backend/internal/access"
	"souk/backend/internal/admission"
	"souk/backend/internal/api"
	"souk/backend/internal/metrics"
	"souk/internal/chain/localnet"
	"souk/internal/model/wire"
	"souk/internal/ops/selfsigned"
	"souk/internal/platform/quota"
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

	guards atomic.Pointer[guards]
	chain  atomic.Pointer[localnet.Network]
	routes atomic.Pointer[http.Handler]
	ready  atomic.Bool
	// admission is set on a node that hosts workers.
	admission atomic.Pointer[admission.Controller]

	uploads *quota.Uploads
	// chainCalls are the outside calls to the embedded chain that are in progress.
	chainCalls *quota.Quota
}

// guards are the listener's checks that need the database. They are set before there is anything to serve.
type guards struct {
	auth    *access.Authenticator
	storage *storageCheck
}

func (n *Node) listen() (*listener, error) {
	l := &listener{
		loopback: true, accepting: n.accepting, uploads: quota.NewUploads(),
		chainCalls: quota.New("calls to the local network in progress", maxChainCalls, maxChainCalls*3/4),
	}
	l.server = safehttp.NewServer(n.metrics.Count(l), n.Log)
	socket, address, err := l.bind(cmp.Or(n.Settings.Listen, "127.0.0.1:0"))
	if err != nil {
		return nil, err
	}
	l.address, l.url = address, "http://"+safehttp.Dialable(address).String()
	l.proxies = access.Proxies(n.Settings.TrustedProxies).With(address.Addr())
	quota.LimitConnections(l.server, l.proxies.Contains)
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
	case chain != nil && (r.URL.Path == "/rpc" || r.URL.Path == "/friendbot"):
		l.serveBuffered(w, r, func(w http.ResponseWriter, r *http.Request) { l.serveChain(chain, w, r) })
	case !serving:
		askToRetry(w, r, "the node is starting")
	case r.URL.Path == "/healthz":
		l.serveHealth(w, r)
	default:
		l.serveBuffered(w, r, (*routes).ServeHTTP)
	}
}

// serveBuffered holds every route to the quotas on uploads. The owner's commands and the node's own hires are exempt.
func (l *listener) serveBuffered(w http.ResponseWriter, r *http.Request, serve http.HandlerFunc) {
	auth, sales := l.guards.Load().auth, l.admission.Load()
	if !auth.IsOwner(r) && (sales == nil || !sales.IsOwn(r)) {
		release, refused := l.uploads.Buffer(w, r, func(r *http.Request) string {
			caller, _ := auth.Identify(r) // The route reports a bad key.
			return caller.KeyID
		})
		if refused != nil {
			api.Refuse(w, r, refused)
			return
		}
		defer release()
	}
	serve(w, r)
}

// maxChainCalls is half of what the embedded chain takes at once. The rest is left for the node's own payments.
const maxChainCalls = 500

func (l *listener) serveChain(chain *localnet.Network, w http.ResponseWriter, r *http.Request) {
	if refused, ok := errors.AsType[*wire.Error](l.guards.Load().auth.CheckSiteStrictly(r)); ok {
		refused.Write(w)
		return
	}
	if r.URL.Path == "/friendbot" {
		chain.Friendbot().ServeHTTP(w, r)
		return
	}
	release, refused := l.chainCalls.Acquire(safehttp.CallerAddress(r).String(), 1)
	if refused != nil {
		askToRetry(w, r, refused.Message)
		return
	}
	defer release()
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
