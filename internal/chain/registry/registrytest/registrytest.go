// Package registrytest deploys the registry on a local network for a test.
package registrytest

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"testing"

	"github.com/stellar/go-stellar-sdk/keypair"

	"souk/internal/chain/localnet/localnettest"
	"souk/internal/chain/registry"
	"souk/internal/chain/stellarrpc"
)

// Market is a network with an empty registry on it.
type Market struct {
	Net      *localnettest.Net
	Chain    *stellarrpc.Client
	Contract *registry.Contract
	Admin    *keypair.Full // Also the only recorder.
	Owner    *keypair.Full // Has XLM, and no trustline.
}

// Start runs a new market until the test ends.
func Start(tb testing.TB, opts ...localnettest.Options) *Market {
	tb.Helper()
	net := localnettest.Start(tb, opts...)
	m := &Market{
		Net:   net,
		Chain: stellarrpc.NewClient(stellarrpc.Config{URL: net.RPCURL, Network: stellarrpc.Testnet}),
		Admin: net.AccountWithoutTrustline(tb),
		Owner: net.AccountWithoutTrustline(tb),
	}
	var err error
	if m.Contract, err = registry.Deploy(tb.Context(), m.Chain, m.Admin); err != nil {
		tb.Fatal(err)
	}
	return m
}

// Payments deploys the escrow and channel contracts.
func (m *Market) Payments(tb testing.TB) registry.PaymentContracts {
	tb.Helper()
	payments, err := m.Contract.BringUpToDate(tb.Context(), m.Admin)
	if err != nil {
		tb.Fatal(err)
	}
	return payments
}

// Through is the same contract by way of another client, such as one that goes through a proxy.
// The URL defaults to the network's own.
func (m *Market) Through(tb testing.TB, cfg stellarrpc.Config) *registry.Contract {
	tb.Helper()
	if cfg.Network = stellarrpc.Testnet; cfg.URL == "" {
		cfg.URL = m.Net.RPCURL
	}
	contract, err := registry.At(stellarrpc.NewClient(cfg), m.Contract.ID())
	if err != nil {
		tb.Fatal(err)
	}
	return contract
}

// Listing is a valid listing that pays Owner.
func (m *Market) Listing(id, capability string, priceMicro int64) registry.Listing {
	return registry.Listing{
		ID: id, Capability: capability, Role: "Worker", Description: "A worker in a test",
		Endpoint: "http://127.0.0.1:1/" + id, Payee: m.Owner.Address(), PriceMicro: priceMicro,
	}
}

// Register lists an agent of Owner's.
func (m *Market) Register(tb testing.TB, id, capability string, priceMicro int64) {
	tb.Helper()
	if _, err := m.Contract.Register(tb.Context(), m.Owner, m.Listing(id, capability, priceMicro)); err != nil {
		tb.Fatal(err)
	}
}

// Finish records one job under Admin's next number.
func (m *Market) Finish(tb testing.TB, id string, outcome registry.Outcome) {
	tb.Helper()
	last, err := m.Contract.LastRecord(tb.Context(), m.Admin.Address())
	if err == nil {
		_, err = m.Contract.Record(tb.Context(), m.Admin, []registry.Record{Record(last+1, id, outcome)})
	}
	if err != nil {
		tb.Fatal(err)
	}
}

// Record is a valid record of a made-up job.
func Record(number int64, id string, outcome registry.Outcome) registry.Record {
	record := registry.Record{Number: number, Agent: id, Job: sha256.Sum256(fmt.Append(nil, number)), Outcome: outcome}
	if outcome == registry.Success {
		record.Tx = strings.Repeat("7c", 32)
	}
	return record
}
