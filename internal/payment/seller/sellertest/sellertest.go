// Package sellertest runs x402 sellers on loopback for a test: honest ones, and ones that lie.
package sellertest

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"

	"souk/internal/chain/localnet/localnettest"
	"souk/x402"
	"souk/x402/stellar"
)

// Output is a valid output for the capability math.
const Output = `{"result":"4"}`

// Env is the network and the facilitator that a test's sellers share.
type Env struct {
	Net         *localnettest.Net
	Chain       *stellar.Chain
	Facilitator *stellar.Facilitator
}

// NewEnv runs a facilitator until the test ends.
func NewEnv(tb testing.TB, net *localnettest.Net) *Env {
	tb.Helper()
	chain, err := stellar.NewChain(stellar.Config{Network: stellar.Testnet, RPCURL: net.RPCURL})
	if err != nil {
		tb.Fatal(err)
	}
	facilitator, err := stellar.NewFacilitator(chain.Channels(net.AccountWithoutTrustline(tb)), stellar.FacilitatorConfig{})
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(facilitator.Close)
	return &Env{Net: net, Chain: chain, Facilitator: facilitator}
}

// Offer makes a payee with an empty trustline, and prices a sale in USDC.
func (s *Env) Offer(tb testing.TB, price string) x402.Offer {
	tb.Helper()
	payee := s.Net.AccountWithoutTrustline(tb)
	s.Net.Trust(tb, payee)
	offer, err := s.Chain.Offer(payee.Address(), price)
	if err != nil {
		tb.Fatal(err)
	}
	return offer
}

// Serve runs a handler until the test ends, and gives its URL.
func Serve(tb testing.TB, handler http.Handler) string {
	server := httptest.NewServer(handler)
	tb.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	return server.URL
}

// Seller is a handler that has no paywall: it asks for payment, and then does as its script says.
type Seller struct {
	env       *Env
	challenge x402.Challenge
	script    func(Sale)

	mu    sync.Mutex
	sales []Sale
	tries map[string]int // By payment.
}

// Seller makes a Seller with the given offers.
func (s *Env) Seller(script func(Sale), offers ...x402.Offer) *Seller {
	return &Seller{env: s, script: script, tries: map[string]int{}, challenge: x402.Challenge{Version: x402.Version, Accepts: offers}}
}

// Sales lists the paid requests so far.
func (s *Seller) Sales() []Sale {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.sales
}

func (s *Seller) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	sale := Sale{Writer: w, Request: r, env: s.env}
	var err error
	if sale.Body, err = io.ReadAll(r.Body); err != nil {
		return
	}
	if sale.Payment, err = x402.ReadPayment(r.Header); err != nil {
		sale.setHeader(x402.HeaderChallenge, s.challenge)
		sale.Reply(http.StatusPaymentRequired, "{}")
		return
	}
	s.mu.Lock()
	s.tries[string(sale.Payment.Payload)]++
	sale.Try = s.tries[string(sale.Payment.Payload)]
	s.sales = append(s.sales, sale)
	s.mu.Unlock()
	s.script(sale)
}

// Sale is one request that carries a payment.
type Sale struct {
	Writer  http.ResponseWriter
	Request *http.Request
	Body    []byte
	Payment x402.Payment
	// Try counts the requests with this payment, from 1.
	Try int

	env *Env
}

// Cash submits the payment. It may be called after the request has ended.
func (s Sale) Cash() x402.Settlement {
	settlement, _ := s.env.Facilitator.Settle(context.Background(), s.Payment, s.Payment.Accepted) // An error is no success.
	return settlement
}

// Receipt sets the reply's account of the settlement.
func (s Sale) Receipt(settlement x402.Settlement) {
	s.setHeader(x402.HeaderSettlement, settlement)
}

// Reply answers the request.
func (s Sale) Reply(status int, body string) {
	s.Writer.WriteHeader(status)
	_, _ = io.WriteString(s.Writer, body) // The buyer may have hung up.
}

// HangUp drops the connection, and does not return.
func (Sale) HangUp() {
	panic(http.ErrAbortHandler)
}

func (s Sale) setHeader(name string, value any) {
	encoded, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	s.Writer.Header().Set(name, base64.StdEncoding.EncodeToString(encoded))
}
