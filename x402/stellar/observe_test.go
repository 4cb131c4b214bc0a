package stellar_test

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"sync"
	"testing"
	"time"

	protocol "github.com/stellar/go-stellar-sdk/protocols/rpc"
	"github.com/stellar/go-stellar-sdk/xdr"

	"souk/internal/chain/stellarrpc"
	"souk/internal/testkit/expect"
	"souk/internal/testkit/faultproxy"
	"souk/x402"
	"souk/x402/internal/x402test"
	"souk/x402/stellar"
)

func wantState(t *testing.T, m *x402test.Market, payment x402.Payment, hint string, state x402.State, transaction string) x402.Observation {
	t.Helper()
	seen, err := m.Chain.Observe(t.Context(), payment, hint)
	if err != nil || seen.State != state || seen.Transaction != transaction || (seen.Fee > 0) != (transaction != "") {
		t.Errorf("with the hint %.8q it sees %+v (%v), want %s by %q", hint, seen, err, state, transaction)
	}
	return seen
}

func TestObserveOverTime(t *testing.T) {
	t.Parallel()
	m := x402test.Start(t)
	m.Net.Advance(time.Hour) // So that history reaches back before the payments.
	settled, voided, unused := m.Sign(t), m.Sign(t), m.Sign(t)
	if left := wantState(t, m, unused, "", x402.Open, "").Remaining; left < 3*time.Minute || left > 5*time.Minute {
		t.Errorf("a new payment has %s left", left)
	}
	settledBy, voidedBy, another := m.Settle(t, settled), m.Void(t, voided), m.Settle(t, m.Sign(t))
	check := func(age string, unusedIs x402.State) {
		t.Run(age, func(t *testing.T) {
			// A hint is a seller's word: another payment's receipt, or nonsense, must change nothing.
			for _, hint := range []string{"", settledBy, voidedBy, another, strings.Repeat("0", 64), "nonsense"} {
				wantState(t, m, settled, hint, x402.Settled, settledBy)
				wantState(t, m, voided, hint, x402.Voided, voidedBy)
				wantState(t, m, unused, hint, unusedIs, "")
			}
		})
	}
	check("new", x402.Open)
	m.Net.Advance(6 * time.Minute)
	check("past its expiry", x402.Expired)
	m.Net.Advance(48 * time.Hour)
	check("nonce lapsed, with history", x402.Expired)

	m.Net.Advance(7 * 24 * time.Hour)
	for _, payment := range []x402.Payment{settled, voided, unused} {
		wantState(t, m, payment, "", x402.Unclear, "")
	}
	m.WantTransfers(t, 2)
}

func TestSearchesReadEachTransactionOnce(t *testing.T) {
	t.Parallel()
	m := x402test.Start(t)
	hashes := map[*x402.Payment]string{}
	for range 8 {
		payment := m.Sign(t)
		hashes[&payment] = m.Settle(t, payment)
	}
	m.Restart(t)
	before := m.RPC.Count("getTransaction")
	var searches sync.WaitGroup
	for payment, hash := range hashes {
		searches.Go(func() { wantState(t, m, *payment, "", x402.Settled, hash) })
	}
	searches.Wait()
	expect.Equal(t, "transactions read", m.RPC.Count("getTransaction")-before, len(hashes))
}

func TestPaymentIsOpenThroughItsExpiryLedger(t *testing.T) {
	t.Parallel()
	m := x402test.Start(t)
	payment := m.Sign(t)
	expiry := uint32(x402test.Credentials(&x402test.Envelope(t, payment).V1.Tx).SignatureExpirationLedger)
	for later, state := range []x402.State{x402.Open, x402.Expired} { // In order, since a client refuses a lower height.
		m.RPC.Set(faultproxy.Every("getLedgerEntries", faultproxy.EditResult(func(reply *protocol.GetLedgerEntriesResponse) {
			reply.LatestLedger = expiry + uint32(later)
		})))
		wantState(t, m, payment, "", state, "")
	}
}

func TestAbsentNonceProvesNothingWhereNoncesLapseSooner(t *testing.T) {
	t.Parallel()
	m := x402test.Start(t)
	payment := m.Sign(t)
	hash := m.Settle(t, payment)
	m.Net.Advance(2 * time.Hour)
	m.RPC.Set(faultproxy.Every("getLedgerEntries", faultproxy.EditResult(func(reply *protocol.GetLedgerEntriesResponse) {
		entries := reply.Entries
		reply.Entries = nil
		for _, entry := range entries {
			var data xdr.LedgerEntryData
			if xdr.SafeUnmarshalBase64(entry.DataXDR, &data) == nil && data.ConfigSetting != nil {
				data.ConfigSetting.StateArchivalSettings.MinTemporaryTtl = 720 // An hour.
				entry.DataXDR = expect.Must(xdr.MarshalBase64(data))
				reply.Entries = append(reply.Entries, entry)
			}
		}
	})))
	wantState(t, m, payment, "", x402.Settled, hash)
}

func TestServerInTroubleDecidesNothing(t *testing.T) {
	t.Parallel()
	m := x402test.Start(t)
	m.Net.Advance(time.Hour)
	payment := m.Sign(t)
	hash := m.Settle(t, payment)
	m.Net.Advance(48 * time.Hour)
	m.Restart(t)
	for name, rule := range map[string]faultproxy.Rule{
		"null entries":        faultproxy.Every("getLedgerEntries", faultproxy.Result("null")),
		"empty entries":       faultproxy.Every("getLedgerEntries", faultproxy.Result("{}")),
		"events behind":       faultproxy.Every("getEvents", faultproxy.Result(`{"events":[],"latestLedger":1}`)),
		"transactions behind": faultproxy.Every("getTransaction", faultproxy.Result(`{"status":"NOT_FOUND"}`)),
	} {
		m.RPC.Set(rule)
		ctx, giveUp := context.WithTimeout(t.Context(), 500*time.Millisecond) // It would wait for a server that is behind.
		if seen, err := m.Chain.Observe(ctx, payment, ""); err == nil {
			t.Errorf("%s: it sees %+v", name, seen)
		}
		giveUp()
	}
	edit := func(edit func(*protocol.GetTransactionResponse)) {
		m.RPC.Set(faultproxy.Every("getTransaction", faultproxy.EditResult(edit)))
	}
	edit(func(reply *protocol.GetTransactionResponse) { reply.EnvelopeXDR = "AAAA" })
	wantState(t, m, payment, "", x402.Unclear, "")
	edit(func(reply *protocol.GetTransactionResponse) { reply.ResultMetaXDR = "AAAA" })
	wantState(t, m, payment, "", x402.Settled, hash)
}

func TestAuthorizationCarriedAlongIsNoProof(t *testing.T) {
	t.Parallel()
	m := x402test.Start(t)
	used, carried := m.Sign(t), m.Sign(t)
	invocation := x402test.Invocation(&x402test.Envelope(t, used).V1.Tx)
	auth := append(invocation.Auth, x402test.Invocation(&x402test.Envelope(t, carried).V1.Tx).Auth...)
	client := stellarrpc.NewClient(stellarrpc.Config{URL: m.Net.RPCURL, Network: stellarrpc.Testnet})
	simulation := expect.Must(client.Simulate(t.Context(), stellarrpc.Nobody, invocation.HostFunction, auth...))
	result := expect.Must(client.Submit(t.Context(), m.Seller, simulation.Draft))

	wantState(t, m, used, result.Hash, x402.Unclear, result.Hash)
	wantState(t, m, carried, result.Hash, x402.Open, "")
	m.WantTransfers(t, 1)
}

func TestVoid(t *testing.T) {
	t.Parallel()
	m := x402test.Start(t)
	payment := m.Sign(t)
	diskFull := errors.New("the disk is full")
	if _, err := m.Payer.Void(t.Context(), payment, m.Channels, stellar.VoidOptions{BeforeSend: func(string) error { return diskFull }}); !errors.Is(err, diskFull) {
		t.Errorf("a void that cannot be stored gives %v", err)
	}
	if _, err := m.Chain.Payer(m.Seller).Void(t.Context(), payment, m.Channels, stellar.VoidOptions{}); err == nil {
		t.Error("the seller voided the buyer's payment")
	}
	wantState(t, m, payment, "", x402.Open, "")

	hash := m.Void(t, payment)
	wantRefusal(t, m.Facilitator, payment, m.Offer, invalid+"simulation_failed")
	wantState(t, m, payment, "", x402.Voided, hash)

	cashed := m.Sign(t)
	m.Settle(t, cashed)
	if seen, err := m.Payer.Void(t.Context(), cashed, m.Channels, stellar.VoidOptions{}); err == nil {
		t.Errorf("a cashed payment was voided: %+v", seen)
	}
	m.WantTransfers(t, 1)
}

func TestASearchGoesOnPastANarrowedRange(t *testing.T) {
	t.Parallel()
	m := x402test.Start(t)
	m.Net.Advance(time.Hour)
	payment := m.Sign(t)
	m.Net.Advance(150 * time.Second)
	hash := m.Settle(t, payment)
	m.Net.Advance(48 * time.Hour) // The nonce's entry lapses, so only events can tell.
	m.Restart(t)
	m.RPC.Set(func(request faultproxy.Request) faultproxy.Fault {
		var asked protocol.GetEventsRequest
		if request.RPC == "getEvents" && json.Unmarshal(request.Params, &asked) == nil && (asked.EndLedger == 0 || asked.EndLedger > asked.StartLedger+50) {
			return faultproxy.Error(-32001, "request exceeded processing limit threshold")
		}
		return faultproxy.Fault{}
	})
	seen := expect.Must(m.Chain.Observe(t.Context(), payment, ""))
	expect.Equal(t, "the payment", string(seen.State)+" in "+seen.Transaction, "settled in "+hash)
	if pages := m.RPC.Count("getEvents"); pages < 6 {
		t.Errorf("%d calls are too few to have narrowed the range and read on", pages)
	}
}
