// Package safehttp makes HTTP clients and servers with bounds on size and time. A client for addresses that a stranger
// chose also has a guard against private networks.
package safehttp

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"syscall"
	"time"

	"code.dny.dev/ssrf"

	"souk/internal/platform/version"
)

// UserAgent names souk to the services that it calls.
var UserAgent = "souk/" + version.Current.Version

var (
	// ErrOffline refuses a connection beyond this machine under --offline.
	ErrOffline = errors.New("souk is offline")
	// ErrPrivateAddress refuses a connection that a stranger's URL aimed at a private network.
	ErrPrivateAddress = errors.New("the address is not public")
)

const (
	dialTimeout  = 5 * time.Second
	maxRedirects = 5
	// longestRequest is a backstop; callers set their own, shorter deadlines.
	longestRequest = 10 * time.Minute
)

// Guard says which addresses, beside public ones, a stranger's URL may reach.
type Guard struct {
	// Offline leaves loopback only, and only if it is allowed.
	Offline  bool
	Loopback bool
	Allow    []netip.Prefix
}

// Trusted makes a client for addresses that the operator chose. It follows redirects and honours proxy variables.
func Trusted(offline bool) *http.Client {
	client := newClient(offline, func(netip.AddrPort) error { return nil })
	if !offline {
		client.Transport.(*http.Transport).Proxy = http.ProxyFromEnvironment
	}
	return client
}

// Guarded makes a client for addresses that a stranger chose. The guard sees the address that is really dialled, so
// neither a DNS name nor a redirect gets round it. It uses no proxy, which would hide that address.
func Guarded(guard Guard) *http.Client {
	return newClient(guard.Offline, guard.Check)
}

// WithoutRedirects copies a client, for requests whose key or payment must reach no other address than their own.
func WithoutRedirects(client *http.Client) *http.Client {
	direct := *client
	direct.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &direct
}

var public = ssrf.New(ssrf.WithAnyPort(), ssrf.WithAnyNetwork())

// Check says whether the guard lets a connection to address through.
func (g Guard) Check(address netip.AddrPort) error {
	ip := address.Addr().Unmap().WithZone("")
	if g.Loopback && ip.IsLoopback() || slices.ContainsFunc(g.Allow, func(p netip.Prefix) bool { return p.Contains(ip) }) {
		return nil
	}
	if public.Safe("tcp", netip.AddrPortFrom(ip, address.Port()).String(), nil) != nil {
		return fmt.Errorf("%w: %s", ErrPrivateAddress, ip)
	}
	return nil
}

// IsLoopback says whether a host name or an IP address, with no port, means this machine.
func IsLoopback(host string) bool {
	ip, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && ip.IsLoopback()
}

func newClient(offline bool, check func(netip.AddrPort) error) *http.Client {
	dialer := &net.Dialer{Timeout: dialTimeout, Control: func(_, address string, _ syscall.RawConn) error {
		target, err := netip.ParseAddrPort(address)
		if err != nil {
			return err
		}
		return check(target)
	}}
	dial := func(ctx context.Context, network, address string) (net.Conn, error) {
		// Decided on the name, so that not even a DNS query leaves the machine.
		if host, _, _ := net.SplitHostPort(address); offline && !IsLoopback(host) {
			return nil, ErrOffline
		}
		return dialer.DialContext(ctx, network, address)
	}
	return &http.Client{
		Timeout: longestRequest,
		Transport: &http.Transport{
			DialContext:            dial,
			ForceAttemptHTTP2:      true,
			TLSHandshakeTimeout:    dialTimeout,
			MaxIdleConns:           256,
			MaxIdleConnsPerHost:    64,
			IdleConnTimeout:        30 * time.Second,
			MaxResponseHeaderBytes: 256 << 10,
		},
		CheckRedirect: func(_ *http.Request, via []*http.Request) error {
			if len(via) > maxRedirects {
				return fmt.Errorf("more than %d redirects", maxRedirects)
			}
			return nil
		},
	}
}

// ToSelf gives a guarded client that may also reach the address at which this process listens.
func ToSelf(own netip.Addr) *http.Client {
	return Guarded(Guard{Allow: []netip.Prefix{netip.PrefixFrom(own, own.BitLen())}})
}
