package catalog

import (
	"bytes"
	"encoding/json"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"

	"souk/internal/chain/registry/registrytest"
	"souk/internal/chain/stellarrpc"
)

const (
	listPage  = "simulateTransaction"
	eventPage = "getEvents"
)

// proxy stands between a catalog and the network, to count its calls and to disturb them.
type proxy struct {
	network http.Handler

	mu    sync.Mutex
	calls map[string]int
	fault fault
}

// fault sees the nth call of a method before the network does, and reports whether to fail it.
type fault func(method string, nth int) (fail bool)

// follow makes a catalog that reaches the market through a proxy.
func follow(t *testing.T, m *registrytest.Market) (*Catalog, *proxy) {
	p := &proxy{network: m.Net.Network.RPC()}
	p.reset(nil)
	server := httptest.NewServer(p)
	t.Cleanup(server.Close)
	return New(m.Through(t, stellarrpc.Config{URL: server.URL}), slog.New(slog.DiscardHandler)), p
}

func (p *proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var request struct{ Method string }
	body, err := io.ReadAll(r.Body)
	if err != nil || json.Unmarshal(body, &request) != nil {
		http.Error(w, "unreadable request", http.StatusBadRequest)
		return
	}
	p.mu.Lock()
	p.calls[request.Method]++
	nth, fault := p.calls[request.Method], p.fault
	p.mu.Unlock()

	if fault != nil && fault(request.Method, nth) {
		http.Error(w, "the proxy's fault", http.StatusBadGateway)
		return
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	p.network.ServeHTTP(w, r)
}

// reset starts the counts again, under a new fault or none.
func (p *proxy) reset(f fault) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.calls, p.fault = map[string]int{}, f
}

func (p *proxy) count(method string) int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.calls[method]
}

// failFrom fails a method from its nth call on, so that the client's own retries fail too.
func failFrom(method string, first int) fault {
	return func(called string, nth int) bool { return called == method && nth >= first }
}
