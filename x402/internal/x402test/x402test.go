// Package x402test sets the three roles up on a local network, for the tests of the x402 packages.
package x402test

import (
	"log/slog"
	"sync"
	"testing"

	"github.com/stellar/go-stellar-sdk/keypair"

	"souk/internal/chain/localnet/localnettest"
	"souk/internal/testkit/faultproxy"
	"souk/x402"
	"souk/x402/stellar"
)

// Price is what Offer asks, in units of 10⁻⁷ USDC.
const Price = 10_000

// Market is a buyer, a seller and a facilitator, all of whom reach the network through one faulty proxy.
type Market struct {
	Net         *localnettest.Net
	RPC         *faultproxy.Proxy
	Chain       *stellar.Chain
	Channels    *stellar.Channels
	Facilitator *stellar.Facilitator
	Payer       *stellar.Payer
	Offer       x402.Offer

	Buyer, Seller, Sponsor *keypair.Full

	opening int64
}

// Start makes a market on a network of its own.
func Start(tb testing.TB, opts ...localnettest.Options) *Market {
	tb.Helper()
	return On(tb, localnettest.Start(tb, opts...))
}

// On makes a market with new accounts on a network that others may share.
func On(tb testing.TB, net *localnettest.Net) *Market {
	tb.Helper()
	m := &Market{
		Net: net, RPC: faultproxy.Start(tb, net.RPCURL),
		Buyer: net.Account(tb), Seller: net.AccountWithoutTrustline(tb), Sponsor: net.AccountWithoutTrustline(tb),
	}
	net.Trust(tb, m.Seller)
	m.opening = net.USDC(tb, m.Buyer.Address())
	m.Restart(tb)
	var err error
	if m.Offer, err = m.Chain.Offer(m.Seller.Address(), "0.001"); err != nil {
		tb.Fatal(err)
	}
	m.Channels, m.Payer = m.Chain.Channels(m.Sponsor), m.Chain.Payer(m.Buyer)
	m.Facilitator = m.NewFacilitator(tb, stellar.FacilitatorConfig{})
	return m
}

// Restart replaces Chain by one that has seen nothing yet.
func (m *Market) Restart(tb testing.TB) {
	var err error
	if m.Chain, err = stellar.NewChain(stellar.Config{Network: stellar.Testnet, RPCURL: m.RPC.URL}); err != nil {
		tb.Fatal(err)
	}
}

// NewFacilitator makes another facilitator on the market's channels.
func (m *Market) NewFacilitator(tb testing.TB, cfg stellar.FacilitatorConfig) *stellar.Facilitator {
	facilitator, err := stellar.NewFacilitator(m.Channels, cfg)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(facilitator.Close)
	return facilitator
}

// Paywall makes a paywall, with the market's own parts where the configuration names none.
func (m *Market) Paywall(tb testing.TB, cfg x402.PaywallConfig) *x402.Paywall {
	tb.Helper()
	if cfg.Facilitator == nil {
		cfg.Facilitator = m.Facilitator
	}
	cfg.Chain, cfg.Logger = m.Chain, slog.New(slog.NewTextHandler(tb.Output(), nil))
	paywall, err := x402.NewPaywall(cfg)
	if err != nil {
		tb.Fatal(err)
	}
	return paywall
}

// Sign makes a new payment of the market's offer, with no identifier.
func (m *Market) Sign(tb testing.TB) x402.Payment {
	tb.Helper()
	payment, err := x402.Challenge{}.Pay(tb.Context(), m.Payer, m.Offer)
	if err != nil {
		tb.Fatal(err)
	}
	return payment
}

// Settle cashes a payment, and gives its transaction.
func (m *Market) Settle(tb testing.TB, payment x402.Payment) string {
	tb.Helper()
	settlement, err := m.Facilitator.Settle(tb.Context(), payment, m.Offer)
	if err != nil || !settlement.Success {
		tb.Fatalf("settle: %+v, %v", settlement, err)
	}
	return settlement.Transaction
}

// Void cancels a payment, and gives the transaction that did it.
func (m *Market) Void(tb testing.TB, payment x402.Payment) string {
	tb.Helper()
	seen, err := m.Payer.Void(tb.Context(), payment, m.Channels, stellar.VoidOptions{})
	if err != nil {
		tb.Fatalf("void: %v", err)
	}
	return seen.Transaction
}

// Hold keeps the calls of an RPC method in the proxy until they are released, and says when the first has arrived.
func (m *Market) Hold(tb testing.TB, method string) (arrived <-chan struct{}, release func()) {
	first, released := make(chan struct{}), make(chan struct{})
	arrive := sync.OnceFunc(func() { close(first) })
	release = sync.OnceFunc(func() { close(released) })
	tb.Cleanup(release)
	m.RPC.Set(func(request faultproxy.Request) faultproxy.Fault {
		if request.RPC == method {
			arrive()
			<-released
		}
		return faultproxy.Fault{}
	})
	return first, release
}

// WantTransfers checks by the chain's balances that the buyer has paid the seller so many times, and no one else.
func (m *Market) WantTransfers(tb testing.TB, count int64) {
	tb.Helper()
	paid, received := m.opening-m.Net.USDC(tb, m.Buyer.Address()), m.Net.USDC(tb, m.Seller.Address())
	if want := count * Price; paid != want || received != want {
		tb.Errorf("the buyer paid %d units and the seller received %d, want %d", paid, received, want)
	}
}
