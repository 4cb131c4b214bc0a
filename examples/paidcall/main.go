// Paidcall sells one HTTP call and buys it, with the x402 packages and nothing else of souk.
//
//	SELLER_SECRET=S… BUYER_SECRET=S… go run ./examples/paidcall http://127.0.0.1:8402/rpc
//
// `souk wallet new NAME` makes and funds each key.
package main

import (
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
	facilitator := stellar.NewFacilitator(chain.Channels(seller), stellar.FacilitatorConfig{})
	defer facilitator.Close()
	shop, err := openShop(chain, facilitator, seller.Address())
	if err != nil {
		return err
	}
	defer shop.Close()
	return buy(chain.Payer(buyer), shop.URL)
}

func openShop(chain *stellar.Chain, facilitator x402.Facilitator, payee string) (*httptest.Server, error) {
	paywall, err := x402.NewPaywall(x402.PaywallConfig{Facilitator: facilitator, Chain: chain})
	if err != nil {
		return nil, err
	}
	offer, err := chain.Offer(payee, "0.001")
	if err != nil {
		return nil, err
	}
	proverb := func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "Measure twice, pay once.") }
	return httptest.NewServer(paywall.Protect(x402.Route{Offer: offer}, http.HandlerFunc(proverb))), nil
}

func buy(payer x402.Payer, url string) error {
	client := &http.Client{Transport: &x402.Transport{Payer: payer, MaxAmount: 10_000}, Timeout: time.Minute}
	response, err := client.Get(url)
	if err != nil {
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
