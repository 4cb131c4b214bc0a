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
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"souk/backend/internal/access"
	"souk/backend/internal/api"
	"souk/backend/internal/metrics"
	"souk/internal/chain/localnet"
	"souk/internal/model/wire"
	"souk/internal/ops/config"
	"souk/internal/ops/selfsigned"
	"souk/internal/platform/safehttp"
)

// closeWait is how long requests in progress get when the node stops.
const closeWait = 5 * time.Second

// front is the node's port. It is taken first, so that a port in use is reported before anything else is done, and
// answers 503 until the parts behind it are up.
type front struct {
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
	// chainCalls counts others' calls to the embedded chain that are in progress.
	chainCalls atomic.Int64
}

func (n *Node) listen() (*front, error) {
	f := &front{loopback: true, accepting: n.parts.Accepting}
	f.server = safehttp.NewServer(n.parts.Metrics.Count(f), n.Log)
	listener, address, err := f.bind(cmp.Or(n.Settings.Listen, "127.0.0.1:0"))
	if err != nil {
		return nil, err
	}
	f.address, f.url = address, "http://"+safehttp.Dialable(address).String()
	f.proxies = access.Proxies(n.Settings.TrustedProxies).With(address.Addr())
	f.serve(listener, n.Log)
	if n.Settings.TLSListen == "" {
		return f, nil
	}
	certificate, path, err := selfsigned.Certificate(n.Dir.File("tls"))
	if err == nil {
		listener, address, err = f.bind(n.Settings.TLSListen)
	}
	if err != nil {
		safehttp.Shutdown(f.server, closeWait)
		return nil, err
	}
	f.tlsURL, f.certificate = "https://"+safehttp.Dialable(address).String(), path
	f.serve(tls.NewListener(listener, &tls.Config{Certificates: []tls.Certificate{certificate}}), n.Log)
	return f, nil
}

func (f *front) bind(wanted string) (net.Listener, netip.AddrPort, error) {
	listener, address, err := safehttp.Listen(wanted)
	f.loopback = f.loopback && address.Addr().IsLoopback()
	return listener, address, err
}

func (f *front) serve(listener net.Listener, log *slog.Logger) {
	go func() {
		if err := f.server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			log.Error("the node has stopped listening", "error", err)
		}
	}()
}

func (f *front) open(routes http.Handler) {
	f.routes.Store(&routes)
}

func (f *front) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	r.RemoteAddr = f.proxies.Caller(r)
	chain, routes := f.chain.Load(), f.routes.Load()
	// Resumed queries call the node's own workers before it is ready for anyone else.
	serving := f.ready.Load() || routes != nil && strings.HasPrefix(r.URL.Path, "/agents/")
	if path := r.URL.Path; path == "/rpc" || path == "/friendbot" || path == "/healthz" {
		metrics.NameRoute(r, path)
	}
	switch {
	case chain != nil && r.URL.Path == "/rpc":
		f.serveRPC(chain, w, r)
	case chain != nil && r.URL.Path == "/friendbot":
		chain.Friendbot().ServeHTTP(w, r)
	case !serving:
		askToRetry(w, r, "the node is starting")
	case r.URL.Path == "/healthz" && f.accepting.Err() != nil:
		askToRetry(w, r, "the node is stopping")
	case r.URL.Path == "/healthz":
		fmt.Fprintln(w, "ok")
	default:
		(*routes).ServeHTTP(w, r)
	}
}

// maxChainCalls is half of what the embedded chain takes at once. The rest is left for the node's own payments.
const maxChainCalls = 500

func (f *front) serveRPC(chain *localnet.Network, w http.ResponseWriter, r *http.Request) {
	defer f.chainCalls.Add(-1)
	if f.chainCalls.Add(1) > maxChainCalls {
		askToRetry(w, r, "the local network has too many calls in progress")
		return
	}
	chain.RPC().ServeHTTP(w, r)
}

// askToRetry answers 503 with Retry-After, at which a buyer waits, and does not count it as a failure.
func askToRetry(w http.ResponseWriter, r *http.Request, message string) {
	api.Refuse(w, r, &wire.Error{Status: http.StatusServiceUnavailable, Message: message})
}

// publicURL is where others reach this node. A command on a passing port names the address that serve would have.
func (n *Node) publicURL() string {
	switch {
	case n.agreed[agreedURL] != "":
		return n.agreed[agreedURL]
	case n.Settings.PublicURL != "":
		return strings.TrimSuffix(n.Settings.PublicURL, "/")
	case n.Role.Lasts():
		return n.front.url
	}
	return "http://" + config.DefaultListen
}

func (n *Node) gate() *access.Gate {
	gate := &access.Gate{
		Keys: access.Keys{DB: n.parts.DB}, OwnerToken: n.token, Hosts: n.Settings.AllowHosts, Origins: n.Settings.AllowOrigins,
		Open: n.front.loopback && n.Settings.Network == config.Local, PerSecond: n.Settings.RateLimit,
	}
	if public, err := url.Parse(cmp.Or(n.agreed[agreedURL], n.Settings.PublicURL)); err == nil && public.Host != "" {
		gate.Hosts = append(gate.Hosts, public.Hostname())
		gate.Origins = append(gate.Origins, public.Scheme+"://"+public.Host)
	}
	return gate
}

func (n *Node) network() wire.Network {
	network := wire.Network{
		Network: n.Settings.Network, RPCURL: n.Settings.RPCURL, ContractID: n.Settings.ContractID,
		Asset: n.Settings.Stellar().USDC, X402Network: n.Settings.Stellar().ID, Embedded: n.Settings.Embedded(),
	}
	if n.Settings.Embedded() && n.Role.Lasts() {
		network.RPCURL = n.publicURL() + "/rpc"
	} else if n.Settings.Embedded() {
		network.RPCURL = n.front.url + "/rpc"
	}
	return network
}
