package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"

	"github.com/stellar/go-stellar-sdk/keypair"
)

// The settings of the two scripts, which are in test/interop/official with the packages that they import.
type (
	officialSeller struct {
		RPCURL  string   `json:"rpcURL"`
		PayTo   string   `json:"payTo"`
		Secrets []string `json:"secrets"`
	}
	officialBuyer struct {
		RPCURL string `json:"rpcURL"`
		Secret string `json:"secret"`
		URL    string `json:"url"`
		Body   string `json:"body"`
		load
	}
)

// officialStack starts the official middleware and facilitator in one Node process, and the official client in another.
func (r *rig) officialStack(ctx context.Context, network *server) (side, error) {
	if _, err := os.Stat("test/interop/node_modules/@x402/stellar"); err != nil {
		return side{}, errors.New("the official packages are missing: run test/interop/install")
	}
	payer, payerErr := network.newAccount(ctx)
	payee, payeeErr := network.newAccount(ctx)
	if err := errors.Join(payerErr, payeeErr); err != nil {
		return side{}, err
	}
	selling := officialSeller{RPCURL: network.URL + "/rpc", PayTo: payee.Address()}
	for range signers {
		key := keypair.MustRandom()
		if _, err := network.funder().Open(ctx, key.Address(), 0); err != nil {
			return side{}, err
		}
		selling.Secrets = append(selling.Secrets, key.Seed())
	}

	// The scheme asks the public Horizon for the pace of ledgers and cannot be told not to. A proxy refuses it at once.
	deadEnd := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusForbidden) }))
	r.onClose(deadEnd.Close)
	env := []string{
		"NODE_ENV=production", "NODE_EXTRA_CA_CERTS=" + network.Certificate,
		"http_proxy=" + deadEnd.URL, "https_proxy=" + deadEnd.URL, "no_proxy=127.0.0.1",
	}
	seller, sellerErr := r.start(ctx, env, "node", "test/interop/official/bench-seller.js")
	buyer, buyerErr := r.start(ctx, env, "node", "test/interop/official/bench-buyer.js")
	if err := errors.Join(sellerErr, buyerErr); err != nil {
		return side{}, err
	}
	buying := officialBuyer{RPCURL: network.TLSURL + "/rpc", Secret: payer.Seed(), Body: mathInput}
	if err := seller.ask(selling, &buying.URL); err != nil {
		return side{}, fmt.Errorf("the official seller did not start: %w", err)
	}
	round := func(_ context.Context, l load) (got outcome, err error) {
		buying.load = l
		err = buyer.ask(buying, &got)
		return got, err
	}
	return side{
		name: "the official stack", round: round, chain: network.chain, payer: payer.Address(), payee: payee.Address(),
		pids: []int{buyer.pid, seller.pid, network.pid},
	}, nil
}
