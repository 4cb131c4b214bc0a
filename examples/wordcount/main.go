// Wordcount is a worker that takes its own payments with the x402 package, and so needs no souk paywall.
package main

import (
	"context"
	"encoding/json"
	"flag"
	"log"
	"net"
	"net/http"
	"os"
	"strings"
	"time"

	"souk/x402"
	"souk/x402/stellar"
)

const (
	schema  = `{"type":"object","properties":{"text":{"type":"string"}},"required":["text"]}`
	example = `{"text":"one two three"}`
)

func countWords(w http.ResponseWriter, r *http.Request) {
	var input struct{ Text string }
	if json.NewDecoder(r.Body).Decode(&input) != nil || input.Text == "" {
		http.Error(w, `the input needs a "text"`, http.StatusUnprocessableEntity) // A decline: free, and no mark.
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(map[string]int{"words": len(strings.Fields(input.Text))})
}

func main() {
	listen := flag.String("listen", "127.0.0.1:9403", "the address to listen on")
	market := flag.String("market", "http://127.0.0.1:8402", "a souk on the local network, for its RPC and its facilitator")
	payee := flag.String("payee", "", "the listing's payee")
	price := flag.String("price", "0.001", "the listing's price, in USDC")
	flag.Parse()

	chain := must(stellar.NewChain(stellar.Config{Network: stellar.Testnet, RPCURL: *market + "/rpc"}))
	facilitator := &x402.RemoteFacilitator{URL: *market + "/facilitator", APIKey: os.Getenv("SOUK_API_KEY")}
	paywall := must(x402.NewPaywall(x402.PaywallConfig{Facilitator: facilitator, Chain: chain}))
	go paywall.Run(context.Background())
	route := x402.Route{Offer: must(chain.Offer(*payee, *price)), Extensions: must(x402.DescribeInput([]byte(schema), []byte(example)))}

	server := &http.Server{Handler: paywall.Protect(route, http.HandlerFunc(countWords)), ReadTimeout: time.Minute}
	listener := must(net.Listen("tcp", *listen))
	log.Printf("Listening at http://%s", listener.Addr())
	log.Fatal(server.Serve(listener))
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
