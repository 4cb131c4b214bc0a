// Package faultproxy puts a test's own server behind a loopback proxy that misbehaves on demand.
//
//	proxy := faultproxy.Start(t, net.RPCURL)
//	proxy.Set(faultproxy.Next("sendTransaction", faultproxy.Fault{DropReply: true}))
//
// It is for tests only.
package faultproxy

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"sync"
	"testing"

	"souk/internal/platform/ctxsync"
)

const maxIdleConnections = 64

// Proxy forwards requests to one server. Its methods may be called while it runs.
type Proxy struct {
	// URL stands for the target's URL: it has the same path.
	URL string

	target    *url.URL
	transport *http.Transport
	life      context.Context

	mu     sync.Mutex
	rules  []Rule
	counts map[string]int
}

// Start runs a proxy with no faults until the test ends. The target must be on loopback.
func Start(tb testing.TB, targetURL string) *Proxy {
	tb.Helper()
	target, err := url.Parse(targetURL)
	if err != nil {
		tb.Fatal(err)
	}
	if address, _ := netip.ParseAddr(target.Hostname()); !address.IsLoopback() && target.Hostname() != "localhost" {
		tb.Fatalf("faultproxy: %s is not on loopback", targetURL)
	}
	life, stop := context.WithCancel(context.Background())
	p := &Proxy{
		target: target, life: life, counts: map[string]int{},
		transport: &http.Transport{MaxIdleConnsPerHost: maxIdleConnections, DisableCompression: true},
	}
	server := httptest.NewServer(http.HandlerFunc(p.serve))
	tb.Cleanup(func() {
		stop()
		server.Close()
		p.transport.CloseIdleConnections()
	})
	p.URL = server.URL + target.EscapedPath()
	return p
}

// Set replaces the rules. The first that gives a fault decides a request; with none, everything passes.
func (p *Proxy) Set(rules ...Rule) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.rules = rules
}

// Count says how many requests of a name have arrived, whatever became of them. See [Request.Name].
func (p *Proxy) Count(name string) int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.counts[name]
}

func (p *Proxy) serve(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		hangUp()
	}
	fault := p.decide(r, body)
	if ctxsync.Sleep(p.life, fault.Delay) != nil || fault.DropRequest {
		hangUp()
	}
	reply := fault.Answer
	if reply == nil {
		for range 1 + fault.Repeat {
			if reply, err = p.forward(r, body); err != nil {
				hangUp()
			}
		}
	}
	if fault.Rewrite != nil {
		fault.Rewrite(reply)
	}
	if ctxsync.Sleep(p.life, fault.DelayReply) != nil || fault.DropReply {
		hangUp()
	}
	maps.Copy(w.Header(), reply.Header)
	w.Header().Del("Content-Length")
	w.WriteHeader(reply.Status)
	_, _ = w.Write(reply.Body) // The caller may have given up.
}

func hangUp() {
	panic(http.ErrAbortHandler)
}

func (p *Proxy) decide(r *http.Request, body []byte) Fault {
	var call struct {
		Method string          `json:"method"`
		Params json.RawMessage `json:"params"`
	}
	_ = json.Unmarshal(body, &call) // Not every request is JSON-RPC.
	request := Request{Method: r.Method, Path: r.URL.Path, Header: r.Header, Body: body, RPC: call.Method, Params: call.Params}
	p.mu.Lock()
	p.counts[request.Name()]++
	rules := p.rules
	p.mu.Unlock()
	for _, rule := range rules {
		if fault := rule(request); !fault.isNone() {
			return fault
		}
	}
	return Fault{}
}

// forward goes on when the caller hangs up, as a request does that is already on its way.
func (p *Proxy) forward(r *http.Request, body []byte) (*Reply, error) {
	request := r.Clone(p.life)
	request.RequestURI, request.URL.Scheme, request.URL.Host = "", p.target.Scheme, p.target.Host
	request.Body, request.ContentLength, request.TransferEncoding = http.NoBody, int64(len(body)), nil
	if len(body) > 0 {
		request.Body = io.NopCloser(bytes.NewReader(body))
	}
	request.Header.Del("Accept-Encoding") // A rewrite needs plain bytes.
	response, err := p.transport.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	reply := &Reply{Status: response.StatusCode, Header: response.Header}
	reply.Body, err = io.ReadAll(response.Body)
	return reply, err
}
