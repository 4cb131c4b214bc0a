package safehttp

import (
	"net/http"
	"net/netip"
	"strings"
)

// CallerAddress gives the address by which a request's caller is limited. It believes X-Forwarded-For only from a proxy on
// this machine, and only the entry that the proxy added. A relay passes on both the peer and the header, so the answer is
// the same on the node that writes the worlds. Callers with no readable address share the zero one.
func CallerAddress(r *http.Request) netip.Addr {
	caller := ParseAddress(r.RemoteAddr)
	if strings.Join(r.Header.Values("X-Forwarded-For"), "") != "" && caller.IsLoopback() {
		caller = ParseAddress(LastValue(r.Header, "X-Forwarded-For"))
	}
	return Subscriber(caller)
}

// Subscriber gives the address by which a caller is limited. One subscriber has a whole /64.
func Subscriber(caller netip.Addr) netip.Addr {
	if caller.Is6() && !caller.IsLoopback() {
		return netip.PrefixFrom(caller, 64).Masked().Addr()
	}
	return caller
}

// ParseAddress takes an address with a port or without, since proxies differ.
func ParseAddress(text string) netip.Addr {
	if withPort, err := netip.ParseAddrPort(text); err == nil {
		return withPort.Addr().Unmap()
	}
	address, _ := netip.ParseAddr(text)
	return address.Unmap()
}

// LastValue is the entry that the nearest proxy added to a list.
func LastValue(header http.Header, name string) string {
	list := strings.Join(header.Values(name), ",")
	return strings.TrimSpace(list[strings.LastIndex(list, ",")+1:])
}
