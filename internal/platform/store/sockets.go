package store

import (
	"context"
	"net"
	"sync"

	"github.com/jackc/pgx/v5/pgconn"
)

// sockets are a node's open connections to PostgreSQL. When a server vanishes without closing them, as in a failover,
// the system would keep their callers waiting for many minutes.
type sockets struct {
	open sync.Map // Its keys are *socket.
}

type socket struct {
	net.Conn
	among *sockets
}

// track notes each connection that dial makes, until it is closed.
func (s *sockets) track(dial pgconn.DialFunc) pgconn.DialFunc {
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dial(ctx, network, address)
		if err != nil {
			return nil, err
		}
		tracked := &socket{Conn: conn, among: s}
		s.open.Store(tracked, nil)
		return tracked, nil
	}
}

func (s *socket) Close() error {
	s.among.open.Delete(s)
	return s.Conn.Close()
}

// cut closes them all. Their callers see an outage, and connect again.
func (s *sockets) cut() {
	for tracked := range s.open.Range {
		_ = tracked.(*socket).Close() // It may just have been closed.
	}
}
