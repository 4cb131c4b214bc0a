package x402_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"

	"souk/x402"
	"souk/x402/internal/sandbox"
	"souk/x402/stellar"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// Buy calls with an ordinary http.Client, within a limit for each and for all.
func ExampleTransport() {
	network := sandbox.Start()
	defer network.Close()
	shop, stop := sellProverbs(network.RPCURL, network.Sponsor, network.Seller.Address())
	defer stop()
	server := httptest.NewServer(shop)
	defer server.Close()

	chain, err := stellar.NewChain(stellar.Config{Network: stellar.Testnet, RPCURL: network.RPCURL})
	check(err)
	client := &http.Client{Transport: &x402.Transport{Payer: chain.Payer(network.Buyer), MaxAmount: 10_000, MaxTotal: 15_000}}

	response, err := client.Get(server.URL + "/proverb")
	check(err)
	defer response.Body.Close()
	proverb, err := io.ReadAll(response.Body)
	check(err)
	fmt.Println(string(proverb))

	_, err = client.Get(server.URL + "/proverb")
	fmt.Println(errors.Unwrap(err))
	fmt.Println("The seller has", network.USDC(network.Seller), "USDC.")
	// Output:
	// Measure twice, pay once.
	// x402: no acceptable offer: the price is 10000 units and 5000 are left of MaxTotal
	// The seller has 0.001 USDC.
}

// Run a facilitator for other sellers, and call it as they would.
func ExampleFacilitatorHandler() {
	network := sandbox.Start()
	defer network.Close()
	chain, err := stellar.NewChain(stellar.Config{Network: stellar.Testnet, RPCURL: network.RPCURL})
	check(err)
	facilitator, err := stellar.NewFacilitator(chain.Channels(network.Sponsor), stellar.FacilitatorConfig{
		AllowPayee: func(address string) bool { return address == network.Seller.Address() },
	})
	check(err)
	defer facilitator.Close()
	server := httptest.NewServer(x402.FacilitatorHandler(facilitator))
	defer server.Close()

	ctx := context.Background()
	offer, err := chain.Offer(network.Seller.Address(), "0.25")
	check(err)
	payment, err := x402.Challenge{}.Pay(ctx, chain.Payer(network.Buyer), offer)
	check(err)
	remote := &x402.RemoteFacilitator{URL: server.URL}
	for range 2 {
		settlement, err := remote.Settle(ctx, payment, offer)
		check(err)
		fmt.Println("Settled:", settlement.Success, "Balance:", network.USDC(network.Seller))
	}
	// Output:
	// Settled: true Balance: 0.25
	// Settled: false Balance: 0.25
}
