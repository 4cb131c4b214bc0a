package safehttp

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"slices"
)

// CheckHost says why the guard would now refuse a host, for a URL that is to be called later. That call must still be
// guarded, since a name can change its address.
func (g Guard) CheckHost(ctx context.Context, host string) error {
	if g.Offline && !IsLoopback(host) {
		return ErrOffline
	}
	addresses, err := net.DefaultResolver.LookupNetIP(ctx, "ip", host)
	if err != nil {
		return errors.New("its host's name was not found")
	}
	// The guard takes any port.
	if !slices.ContainsFunc(addresses, func(ip netip.Addr) bool { return g.Check(netip.AddrPortFrom(ip, 443)) == nil }) {
		return ErrPrivateAddress
	}
	return nil
}
