package safehttp

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"syscall"
	"time"
)

// Listen takes a port, and gives the address that was bound.
func Listen(wanted string) (net.Listener, netip.AddrPort, error) {
	listener, err := net.Listen("tcp", wanted)
	if errors.Is(err, syscall.EADDRINUSE) {
		return nil, netip.AddrPort{}, fmt.Errorf("the address %s is already in use; choose another", wanted)
	} else if err != nil {
		return nil, netip.AddrPort{}, fmt.Errorf("cannot listen on %s: %w", wanted, err)
	}
	bound := listener.Addr().(*net.TCPAddr).AddrPort()
	return listener, netip.AddrPortFrom(bound.Addr().Unmap(), bound.Port()), nil
}

// Dialable gives the address at which this machine reaches one that was bound.
func Dialable(bound netip.AddrPort) netip.AddrPort {
	if bound.Addr().IsUnspecified() {
		return netip.AddrPortFrom(netip.AddrFrom4([4]byte{127, 0, 0, 1}), bound.Port())
	}
	return bound
}

// bodyTimeout drops a caller who never finishes sending.
const bodyTimeout = time.Minute

// NewServer bounds how long a request may take to arrive. A reply has no deadline, since it may be a stream.
func NewServer(handler http.Handler, log *slog.Logger) *http.Server {
	return &http.Server{
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.ContentLength != 0 { // The server lifts the deadline once the body has been read.
				_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(bodyTimeout))
			}
			handler.ServeHTTP(w, r)
		}),
		ErrorLog:          slog.NewLogLogger(log.Handler(), slog.LevelDebug),
		ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 128 << 10,
	}
}

// Shutdown gives the requests in progress some time, and then cuts them off.
func Shutdown(server *http.Server, wait time.Duration) {
	ctx, cancel := context.WithTimeout(context.Background(), wait)
	defer cancel()
	if server.Shutdown(ctx) != nil {
		_ = server.Close()
	}
}

const (
	// SendTimeout drops a stream's reader who has stopped reading.
	SendTimeout = 10 * time.Second
	// KeepAliveEvery is often enough that proxies leave a quiet stream open.
	KeepAliveEvery = 15 * time.Second
	// KeepAlive is a comment in a stream of server-sent events.
	KeepAlive = ": still here\n\n"
)

// Send writes and flushes part of a stream. It fails if the reader has not taken it within SendTimeout.
func Send(w http.ResponseWriter, data []byte) error {
	control := http.NewResponseController(w)
	_ = control.SetWriteDeadline(time.Now().Add(SendTimeout)) // A writer with no deadlines cannot stall.
	if _, err := w.Write(data); err != nil {
		return err
	}
	if err := control.Flush(); err != nil {
		return err
	}
	_ = control.SetWriteDeadline(time.Time{})
	return nil
}
