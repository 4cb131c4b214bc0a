package x402gin_test

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"

	"github.com/gin-gonic/gin"

	"souk/x402"
	"souk/x402/internal/sandbox"
	"souk/x402/stellar"
	"souk/x402/x402gin"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func ExampleProtect() {
	network := sandbox.Start()
	defer network.Close()

	chain, err := stellar.NewChain(stellar.Config{Network: stellar.Testnet, RPCURL: network.RPCURL})
	check(err)
	facilitator, err := stellar.NewFacilitator(chain.Channels(network.Sponsor), stellar.FacilitatorConfig{})
	check(err)
	defer facilitator.Close()
	paywall, err := x402.NewPaywall(x402.PaywallConfig{Facilitator: facilitator, Chain: chain})
	check(err)
	offer, err := chain.Offer(network.Seller.Address(), "0.002")
	check(err)

	gin.SetMode(gin.ReleaseMode)
	router := gin.New()
	router.GET("/greet/:name", x402gin.Protect(paywall, x402.Route{Offer: offer}), func(c *gin.Context) {
		c.String(http.StatusOK, "Hello, %s.", c.Param("name"))
	})
	server := httptest.NewServer(router)
	defer server.Close()

	client := &http.Client{Transport: &x402.Transport{Payer: chain.Payer(network.Buyer), MaxAmount: 20_000}}
	response, err := client.Get(server.URL + "/greet/buyer")
	check(err)
	defer response.Body.Close()
	greeting, err := io.ReadAll(response.Body)
	check(err)
	fmt.Println(string(greeting), network.USDC(network.Seller))
	// Output: Hello, buyer. 0.002
}
