package interop

import (
	"context"
	"crypto/tls"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"sync/atomic"
	"testing"
	"time"

	"souk/internal/chain/localnet/localnettest"
	"souk/internal/ops/selfsigned"
	"souk/internal/testkit/expect"
)

const longestPeerLife = 2 * time.Minute

// installed ends the test unless the install script has left a file.
func installed(t *testing.T, need, path string) {
	t.Helper()
	if _, err := os.Stat(path); err != nil {
		expect.Missing(t, need, "run test/interop/install")
	}
}

func serve(t *testing.T, handler http.Handler) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

// serveTLS offers the network over HTTPS, and gives the certificate's file for a peer to trust.
func serveTLS(t *testing.T, net *localnettest.Net) (rpcURL, certPath string) {
	certificate, certPath, err := selfsigned.Certificate(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	server := httptest.NewUnstartedServer(localnettest.Routes(net.Network))
	server.TLS = &tls.Config{Certificates: []tls.Certificate{certificate}}
	server.StartTLS()
	t.Cleanup(server.Close)
	return server.URL + "/rpc", certPath
}

// peer prepares a program that stays on loopback: all else goes to a proxy of the test's own, which refuses it.
func peer(t *testing.T, program string, args ...string) (_ *exec.Cmd, refused *atomic.Int64) {
	refused = new(atomic.Int64)
	return proxiedPeer(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		refused.Add(1)
		w.WriteHeader(http.StatusForbidden)
	}), program, args...), refused
}

// proxiedPeer prepares a program whose requests for any other host than loopback are answered by a handler.
func proxiedPeer(t *testing.T, outside http.Handler, program string, args ...string) *exec.Cmd {
	proxy := serve(t, outside)
	ctx, cancel := context.WithTimeout(t.Context(), longestPeerLife)
	t.Cleanup(cancel)
	command := exec.CommandContext(ctx, program, args...)
	command.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + os.Getenv("HOME"),
		"http_proxy=" + proxy, "https_proxy=" + proxy, "no_proxy=127.0.0.1",
	}
	command.Stderr = t.Output()
	return command
}
