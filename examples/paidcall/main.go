// Paidcall sells one HTTP call and buys it, with the x402 packages and nothing else of souk.
//
//	SELLER_SECRET=S… BUYER_SECRET=S… go run ./examples/paidcall http://127.0.0.1:8402/rpc
//
// `souk wallet new NAME` makes and funds each key.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"time"

	"github.com/stellar/go-stellar-sdk/keypair"

	"souk/x402"
	"souk/x402/stellar"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("give the URL of a Stellar RPC server, on testnet or a local network")
	}
	if err := sellAndBuy(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func sellAndBuy(rpcURL string) error {
	seller, badSeller := keypair.ParseFull(os.Getenv("SELLER_SECRET"))
	buyer, badBuyer := keypair.ParseFull(os.Getenv("BUYER_SECRET"))
	if badSeller != nil || badBuyer != nil {
		return errors.New("set SELLER_SECRET and BUYER_SECRET to secret keys (S…)")
	}
	chain, err := stellar.NewChain(stellar.Config{Network: stellar.Testnet, RPCURL: rpcURL})
	if err != nil {
		return err
	}
	facilitator, err := stellar.NewFacilitator(chain.Channels(seller), stellar.FacilitatorConfig{})
	if err != nil {
		return err
	}
	defer facilitator.Close()
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	shop, err := openShop(ctx, chain, facilitator, seller.Address())
	if err != nil {
		return err
	}
	defer shop.Close()
	return buy(ctx, chain, buyer, shop.URL)
}

func openShop(ctx context.Context, chain *stellar.Chain, facilitator x402.Facilitator, payee string) (*httptest.Server, error) {
	paywall, err := x402.NewPaywall(x402.PaywallConfig{Facilitator: facilitator, Chain: chain})
	if err != nil {
		return nil, err
	}
	go paywall.Run(ctx)
	offer, err := chain.Offer(payee, "0.001")
	if err != nil {
		return nil, err
	}
	proverb := func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "Measure twice, pay once.") }
	return httptest.NewServer(paywall.Protect(x402.Route{Offer: offer}, http.HandlerFunc(proverb))), nil
}

func buy(ctx context.Context, chain *stellar.Chain, buyer stellar.Signer, url string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	// The context bounds the wait. The client's own Timeout would hide an unknown outcome.
	client := &http.Client{Transport: &x402.Transport{Payer: chain.Payer(buyer), MaxAmount: 10_000}}
	response, err := client.Do(request)
	if unknown, ok := errors.AsType[*x402.UnknownOutcomeError](err); ok {
		return explain(chain, unknown)
	} else if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("the seller answered %s", response.Status)
	}
	proverb, err := io.ReadAll(response.Body)
	fmt.Printf("Bought for 0.001 USDC: %s\n", proverb)
	return err
}

// explain asks the chain about a payment that got no definite answer. To buy again instead could pay twice.
func explain(chain *stellar.Chain, unknown *x402.UnknownOutcomeError) error {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	seen, err := chain.Observe(ctx, unknown.Payment, "")
	if err != nil {
		return errors.Join(unknown, err)
	}
	return fmt.Errorf("%w; the chain shows it as %s", unknown, seen.State)
}
