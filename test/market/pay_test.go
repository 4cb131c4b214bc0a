package market

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"

	"souk/internal/chain/localnet/localnettest"
	"souk/internal/testkit/expect"
	"souk/internal/testkit/souktest"
	"souk/x402"
	"souk/x402/stellar"
)

func TestPayWithAnyMethodAndHeaders(t *testing.T) {
	t.Parallel()
	net := localnettest.Start(t)
	chain, payee := expect.Must(stellar.NewChain(stellar.Config{Network: stellar.Testnet, RPCURL: net.RPCURL})), net.Account(t).Address()
	facilitator := expect.Must(stellar.NewFacilitator(chain.Channels(net.Account(t)), stellar.FacilitatorConfig{}))
	defer facilitator.Close()
	paywall := expect.Must(x402.NewPaywall(x402.PaywallConfig{Facilitator: facilitator, Chain: chain}))
	shop := paywall.Protect(x402.Route{Offer: expect.Must(chain.Offer(payee, "0.001"))}, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		fmt.Fprintf(w, "%s %s %q %q %q", r.Method, r.URL.RawQuery, r.Header["X-Key"], r.Header.Get("Content-Type"), body)
	}))
	var dropping atomic.Bool
	dropped := make(chan struct{})
	drop := sync.OnceFunc(func() { close(dropped) })
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if dropping.Load() && r.Header.Get(x402.HeaderPayment) != "" {
			drop()
			<-r.Context().Done()
			return
		}
		shop.ServeHTTP(w, r)
	}))
	defer server.Close()
	user, before := souktest.New(t, "SOUK_RPC_URL="+net.RPCURL, "SOUK_HEADER=X-Key: the paywall's"), net.USDC(t, payee)

	get := []string{"pay", server.URL + "?q=1", "--method", "get", "--header", "x-key: a, b", "--header", "X-Key:c", "--id", "once"}
	dropping.Store(true)
	crashing := user.Start(get...)
	<-dropped
	crashing.Kill()
	dropping.Store(false)
	expect.Contains(t, user.Must(get...), `GET q=1 ["a, b" "c"] "" ""`)
	expect.Contains(t, user.Run(append(get, "--header", "X-Key: d")...).Stderr, "already used")
	expect.Contains(t, user.Must("pay", server.URL, "--method", "PUT", "--header", "Content-Type: text/plain", "--body", "words"), `PUT  [] "text/plain" "words"`)
	expect.Contains(t, user.Must("pay", server.URL), `POST  [] "application/json" "{}"`)
	expect.Equal(t, "the seller's takings", net.USDC(t, payee)-before, int64(usdc("0.003")))

	for want, flags := range map[string][]string{
		"--method is":   {"--method", "TRACE"},
		"has no --body": {"--method", "GET", "--body", "{}"},
		"'Name: value'": {"--header", "X-Key: a\nb"},
		"souk's to set": {"--header", "payment-signature: x"},
	} {
		expect.Contains(t, user.Run(append([]string{"pay", server.URL}, flags...)...).Stderr, want)
	}
}
