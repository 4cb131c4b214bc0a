//go:build unix

package storetest

import (
	"errors"
	"testing"

	"souk/internal/testkit/expect"
	"souk/internal/testkit/pgserver"
)

// Password is that of every Server's user.
const Password = pgserver.Password

// Server is a PostgreSQL server of the test's own. With fsync off it survives its own crash, though not the machine's.
type Server struct {
	*pgserver.Server
	tb testing.TB
}

// StartServer runs the installed PostgreSQL until the test ends, or skips the test.
func StartServer(tb testing.TB) *Server {
	tb.Helper()
	server, err := pgserver.New("fsync=off", "shared_buffers=16MB")
	if errors.Is(err, pgserver.ErrNotInstalled) {
		expect.Missing(tb, "postgres", err.Error())
	}
	expect.NoError(tb, err)
	tb.Cleanup(func() { expect.NoError(tb, server.Remove()) })
	s := &Server{Server: server, tb: tb}
	s.Start()
	return s
}

// Start returns once the server takes connections.
func (s *Server) Start() {
	s.tb.Helper()
	expect.NoError(s.tb, s.Server.Start(s.tb.Context()))
}

// NewSchema gives the URL of an empty schema.
func (s *Server) NewSchema(tb testing.TB) string {
	tb.Helper()
	return newSchema(tb, s.URL)
}
