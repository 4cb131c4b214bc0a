package x402_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"

	"souk/x402"
	"souk/x402/internal/sandbox"
	"souk/x402/stellar"
)

// sellProverbs is a whole seller. The sponsor pays the network's fees, and the payee gets the USDC.
func sellProverbs(rpcURL string, sponsor stellar.Signer, payee string) (shop http.Handler, stop func()) {
	chain, err := stellar.NewChain(stellar.Config{Network: stellar.Testnet, RPCURL: rpcURL})
	check(err)
	facilitator, err := stellar.NewFacilitator(chain.Channels(sponsor), stellar.FacilitatorConfig{})
	check(err)
	paywall, err := x402.NewPaywall(x402.PaywallConfig{Facilitator: facilitator, Chain: chain})
	check(err)
	offer, err := chain.Offer(payee, "0.001")
	check(err)

	proverb := func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "Measure twice, pay once.") }
	mux := http.NewServeMux()
	mux.Handle("GET /proverb", paywall.Protect(x402.Route{Offer: offer}, http.HandlerFunc(proverb)))
	return mux, facilitator.Close
}

// Sell a call with net/http.
func ExamplePaywall() {
	network := sandbox.Start()
	defer network.Close()
	shop, stop := sellProverbs(network.RPCURL, network.Sponsor, network.Seller.Address())
	defer stop()

	reply := httptest.NewRecorder()
	shop.ServeHTTP(reply, httptest.NewRequest(http.MethodGet, "/proverb", nil))
	challenge, err := x402.ReadChallenge(reply.Header())
	check(err)
	fmt.Println(reply.Code, challenge.Accepts[0].Amount, "units on", challenge.Accepts[0].Network)
	// Output: 402 10000 units on stellar:testnet
}
