package stellar_test

import (
	"context"
	"fmt"
	"log"

	"souk/x402"
	"souk/x402/internal/sandbox"
	"souk/x402/stellar"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// A seller who failed still holds a valid payment. Cancel it before paying someone else.
func ExamplePayer_Void() {
	network := sandbox.Start()
	defer network.Close()
	ctx := context.Background()
	chain, err := stellar.NewChain(stellar.Config{Network: stellar.Testnet, RPCURL: network.RPCURL})
	check(err)
	payer := chain.Payer(network.Buyer)
	offer, err := chain.Offer(network.Seller.Address(), "0.001")
	check(err)
	payment, err := x402.Challenge{}.Pay(ctx, payer, offer)
	check(err)

	before, err := chain.Observe(ctx, payment, "")
	check(err)
	if _, err := payer.Void(ctx, payment, chain.Channels(network.Sponsor), stellar.VoidOptions{}); err != nil {
		log.Print(err) // The seller may have been quicker. The chain will tell.
	}
	after, err := chain.Observe(ctx, payment, "")
	check(err)
	fmt.Println(before.State, after.State, network.USDC(network.Buyer))
	// Output: open voided 100
}
