package access

import (
	"net/http"
	"net/netip"
	"slices"
	"strings"

	"souk/internal/platform/safehttp"
)

// Proxies are the addresses of the reverse proxies whose X-Forwarded-For is believed.
type Proxies []netip.Prefix

// With adds the address that the node is bound to. Its own chat, and a proxy on its machine, call it from there.
func (p Proxies) With(own netip.Addr) Proxies {
	if own.IsLoopback() || own.IsUnspecified() { // They then call from loopback, which needs no entry.
		return p
	}
	return append(slices.Clone(p), netip.PrefixFrom(own, own.BitLen()))
}

// Contains says whether an address is a proxy's.
func (p Proxies) Contains(address netip.Addr) bool {
	return slices.ContainsFunc(p, func(proxy netip.Prefix) bool { return proxy.Contains(address) })
}

// Caller gives what to take for a request's RemoteAddr: the nearest address, going back through X-Forwarded-For, that is
// not a proxy's. Earlier entries could be forged by the caller. It never takes loopback from the header, so no
// outsider passes for this machine.
func (p Proxies) Caller(r *http.Request) string {
	if len(p) == 0 {
		return r.RemoteAddr
	}
	caller, hop := r.RemoteAddr, safehttp.ParseAddress(r.RemoteAddr)
	for _, entry := range slices.Backward(strings.Split(strings.Join(r.Header.Values("X-Forwarded-For"), ","), ",")) {
		if !hop.IsLoopback() && !p.Contains(hop) {
			break
		}
		if hop = safehttp.ParseAddress(strings.TrimSpace(entry)); !hop.IsValid() || hop.IsLoopback() {
			break
		}
		caller = netip.AddrPortFrom(hop, 0).String()
	}
	return caller
}

// isForwarded says whether a request has any of the headers that proxies add.
func isForwarded(r *http.Request) bool {
	marks := []string{"Forwarded", "Via", "X-Forwarded-For", "X-Forwarded-Host", "X-Forwarded-Proto", "X-Real-Ip"}
	return slices.ContainsFunc(marks, func(header string) bool { return r.Header.Get(header) != "" })
}
