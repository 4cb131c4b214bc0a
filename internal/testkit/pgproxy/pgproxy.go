// Package pgproxy puts a PostgreSQL server at a distance, and counts the round trips to it.
package pgproxy

import (
	"bytes"
	"net"
	"net/url"
	"sync/atomic"
	"time"
)

// Proxy listens on loopback.
type Proxy struct {
	// URL names the same database, through the proxy.
	URL string

	listener net.Listener
	delay    atomic.Int64
	trips    atomic.Int64
}

// Start passes connections on to the database at address, which must be a URL with a host and a port.
func Start(address string) (*Proxy, error) {
	target, err := url.Parse(address)
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	p, server := &Proxy{listener: listener}, target.Host
	target.Host = listener.Addr().String()
	p.URL = target.String()
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go p.serve(client, server)
		}
	}()
	return p, nil
}

// SetDelay says how much longer each round trip takes from now on.
func (p *Proxy) SetDelay(delay time.Duration) {
	p.delay.Store(int64(delay))
}

// RoundTrips counts how often a client has sent something, first or after an answer, on any connection.
func (p *Proxy) RoundTrips() int64 {
	return p.trips.Load()
}

// Close takes no more connections. Those that are open end with their client or server.
func (p *Proxy) Close() {
	_ = p.listener.Close() // It may be closed already.
}

func (p *Proxy) serve(client net.Conn, address string) {
	defer client.Close()
	server, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	var asked atomic.Bool
	go carry(client, server, func() time.Duration {
		if !asked.Swap(true) {
			p.trips.Add(1)
		}
		return time.Duration(p.delay.Load())
	})
	carry(server, client, func() time.Duration {
		asked.Store(false)
		return 0
	})
}

// carry delivers each piece a delay after it came, so that the delays of pieces in flight overlap, as on a wire.
func carry(from, to net.Conn, came func() (delay time.Duration)) {
	type piece struct {
		data []byte
		due  time.Time
	}
	inFlight := make(chan piece, 64)
	defer close(inFlight)
	go func() {
		defer to.Close()
		for next := range inFlight {
			time.Sleep(time.Until(next.due))
			_, _ = to.Write(next.data) // If it has closed, the other direction ends the connection.
		}
	}()
	for buffer := make([]byte, 64<<10); ; {
		n, err := from.Read(buffer)
		if err != nil {
			return
		}
		inFlight <- piece{bytes.Clone(buffer[:n]), time.Now().Add(came())}
	}
}
