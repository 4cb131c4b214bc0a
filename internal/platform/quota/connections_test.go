package quota

import (
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"testing"

	"souk/internal/testkit/expect"
)

// peer is a connection that has only an address.
type peer struct {
	net.Conn
	from   string
	closed bool
}

func (p *peer) RemoteAddr() net.Addr {
	return net.TCPAddrFromAddrPort(netip.AddrPortFrom(netip.MustParseAddr(p.from), 1))
}

func (p *peer) Close() error {
	p.closed = true
	return nil
}

func TestStrangersCannotTakeEveryConnection(t *testing.T) {
	c := newConnections(8, 2, func(address netip.Addr) bool { return address.String() == "2001:db8:1::9" })
	var open []*peer
	connect := func(from string, times int) (kept int) {
		for range times {
			conn := &peer{from: from}
			if c.track(conn, http.StateNew); conn.closed {
				c.track(conn, http.StateClosed)
			} else {
				open, kept = append(open, conn), kept+1
			}
		}
		return kept
	}
	expect.Equal(t, "one address", connect("192.0.2.1", 5), 2)
	expect.Equal(t, "one IPv6 subscriber", connect("2001:db8::1", 1)+connect("2001:db8::2", 5), 2)
	expect.Equal(t, "the rest", connect("192.0.2.2", 5)+connect("192.0.2.3", 5)+connect("192.0.2.4", 5), 4)
	expect.Equal(t, "one too many", connect("192.0.2.5", 1), 0)
	expect.Equal(t, "this machine", connect("127.0.0.1", 3), 3)
	expect.Equal(t, "a proxy", connect("2001:db8:1::9", 3), 3)
	for _, conn := range open {
		c.track(conn, http.StateClosed)
	}
	expect.Equal(t, "held after all have closed", c.direct.Used()+c.proxied.Used()+int64(len(c.releases)), 0)
}

func TestAServerClosesConnectionsBeyondItsQuota(t *testing.T) {
	server := httptest.NewUnstartedServer(http.NotFoundHandler())
	server.Config.ConnState = newConnections(1, 1, nil).track
	server.Start()
	defer server.Close()
	idle := expect.Must(net.Dial("tcp", server.Listener.Addr().String()))
	defer idle.Close()
	if response, err := server.Client().Get(server.URL); err == nil {
		response.Body.Close()
		t.Error("a second connection was served")
	}
}
