package stellar_test

import (
	"context"
	"errors"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stellar/go-stellar-sdk/xdr"

	"souk/internal/chain/localnet/localnettest"
	"souk/internal/chain/stellarrpc"
	"souk/internal/platform/ctxsync"
	"souk/internal/testkit/expect"
	"souk/internal/testkit/faultproxy"
	"souk/x402"
	"souk/x402/internal/x402test"
	"souk/x402/stellar"
)

func TestOneOfManySettlersIsToldOfTheSuccess(t *testing.T) {
	t.Parallel()
	m := x402test.Start(t)
	payment := m.Sign(t)
	sending, release := m.Hold(t, "sendTransaction")
	first := make(chan x402.Settlement)
	go func() { first <- expect.Must(m.Facilitator.Settle(t.Context(), payment, m.Offer)) }()
	<-sending

	others := make([]x402.Settlement, 19)
	var settlers sync.WaitGroup
	for i := range others {
		settlers.Go(func() { others[i] = expect.Must(m.Facilitator.Settle(t.Context(), payment, m.Offer)) })
	}
	settlers.Wait()
	dearer := m.Offer
	dearer.Amount = "20000"
	sameNonce := x402test.Edit(t, payment, func(tx *xdr.Transaction) { x402test.Call(tx).Args[2] = stellarrpc.AmountValue(20_000) })
	if got := expect.Must(m.Facilitator.Settle(t.Context(), sameNonce, dearer)); got.Reason != "duplicate_settlement" {
		t.Errorf("another payment with the nonce gives %+v", got)
	}
	release()
	settled := <-first
	for _, other := range others {
		if !settled.Success || !other.Pending() || other.Transaction != settled.Transaction {
			t.Fatalf("the first was told %+v and another %+v", settled, other)
		}
	}
	if sent := m.RPC.Count("sendTransaction"); sent != 1 {
		t.Errorf("it was submitted %d times", sent)
	}
	m.WantTransfers(t, 1)
}

func TestPendingSettlementIsResumed(t *testing.T) {
	t.Parallel()
	m := x402test.Start(t)
	payment := m.Sign(t)
	polling, release := m.Hold(t, "getTransaction")
	ctx, giveUp := context.WithCancel(t.Context())
	go func() { <-polling; giveUp() }()
	pending := expect.Must(m.Facilitator.Settle(ctx, payment, m.Offer))
	if !pending.Pending() || pending.Transaction == "" || pending.Payer != m.Buyer.Address() {
		t.Fatalf("got %+v, want it pending with a hash", pending)
	}
	release()
	if hash := m.Settle(t, payment); hash != pending.Transaction {
		t.Errorf("%s was pending and %s landed", pending.Transaction, hash)
	}
	m.WantTransfers(t, 1)
}

func TestPaymentSpentWhileItWaitsForAChannelCostsNoFee(t *testing.T) {
	t.Parallel()
	m := x402test.Start(t)
	first, second := m.Sign(t), m.Sign(t)
	sending, release := m.Hold(t, "sendTransaction")
	var settlers sync.WaitGroup
	settlers.Go(func() { m.Settle(t, first) })
	<-sending

	simulated := make(chan struct{})
	m.RPC.Set(faultproxy.Next("simulateTransaction", faultproxy.Fault{Rewrite: func(*faultproxy.Reply) { close(simulated) }}))
	settlers.Go(func() {
		if got := expect.Must(m.Facilitator.Settle(t.Context(), second, m.Offer)); got.Reason != invalid+"simulation_failed" {
			t.Errorf("got %+v, want it refused before it is submitted", got)
		}
	})
	<-simulated
	expect.Must(m.Payer.Void(t.Context(), second, m.Chain.Channels(m.Seller), stellar.VoidOptions{}))
	time.Sleep(time.Second) // Long enough for the simulation to count as stale.
	release()
	settlers.Wait()
	m.WantTransfers(t, 1)
}

// slowLedger is long enough that a ledger closes only when a test moves the clock.
const slowLedger = 30 * time.Second

// startPaced gives a market on a network with a queue, whose facilitator has so many channel accounts.
func startPaced(t *testing.T, channels int) (*x402test.Market, []stellar.Signer) {
	net := localnettest.Start(t, localnettest.Options{LedgerClose: slowLedger})
	ctx, stop := context.WithCancel(t.Context())
	var ticking sync.WaitGroup
	defer ticking.Wait()
	defer stop()
	ticking.Go(func() {
		for ctxsync.Sleep(ctx, 10*time.Millisecond) == nil {
			net.Advance(slowLedger)
			_, _ = net.Client.GetHealth(ctx) // The network reads its clock when it is asked something.
		}
	})
	m := x402test.On(t, net)
	accounts := make([]stellar.Signer, channels)
	for i := range accounts {
		accounts[i] = net.AccountWithoutTrustline(t)
	}
	m.Channels = m.Chain.Channels(m.Sponsor, accounts...)
	m.Facilitator = m.NewFacilitator(t, stellar.FacilitatorConfig{})
	return m, accounts
}

// inOneLedger starts each job once the one before has queued its transaction, and then closes the ledger.
func inOneLedger(m *x402test.Market, jobs ...func()) {
	queued := make(chan struct{}, len(jobs))
	var seen sync.Map
	m.RPC.Set(func(request faultproxy.Request) faultproxy.Fault {
		if _, resent := seen.LoadOrStore(string(request.Body), true); resent || request.RPC != "sendTransaction" {
			return faultproxy.Fault{}
		}
		return faultproxy.Fault{Rewrite: func(*faultproxy.Reply) { queued <- struct{}{} }}
	})
	var running sync.WaitGroup
	for _, job := range jobs {
		ended := make(chan struct{})
		running.Go(func() { defer close(ended); job() })
		select {
		case <-queued:
		case <-ended:
		}
	}
	m.Net.Advance(slowLedger)
	running.Wait()
}

func TestParallelPaymentsLandInOneLedger(t *testing.T) {
	t.Parallel()
	m, channels := startPaced(t, 5)
	sponsorHad, channelHad := m.Net.XLM(t, m.Sponsor.Address()), m.Net.XLM(t, channels[0].Address())
	hashes := make([]string, len(channels))
	var jobs []func()
	for i := range hashes {
		payment := m.Sign(t)
		jobs = append(jobs, func() { hashes[i] = m.Settle(t, payment) })
	}
	inOneLedger(m, jobs...)

	for _, hash := range hashes {
		if ledger, first := m.Net.Await(t, hash).Ledger, m.Net.Await(t, hashes[0]).Ledger; ledger != first {
			t.Errorf("one landed in ledger %d and another in %d", first, ledger)
		}
	}
	m.WantTransfers(t, 5)
	if m.Net.XLM(t, m.Sponsor.Address()) >= sponsorHad || m.Net.XLM(t, channels[0].Address()) != channelHad {
		t.Error("the sponsor did not pay the fees")
	}
}

func TestVoidAndSettlementInOneLedger(t *testing.T) {
	t.Parallel()
	m, _ := startPaced(t, 2)
	var transfers int64
	for _, voidFirst := range []bool{true, false} {
		payment := m.Sign(t)
		var settlement x402.Settlement
		var voided x402.Observation
		var voidHash string
		var voidErr error
		jobs := []func(){
			func() { settlement = expect.Must(m.Facilitator.Settle(t.Context(), payment, m.Offer)) },
			func() {
				voided, voidErr = m.Payer.Void(t.Context(), payment, m.Channels, stellar.VoidOptions{BeforeSend: func(hash string) error { voidHash = hash; return nil }})
			},
		}
		if voidFirst {
			slices.Reverse(jobs)
		}
		inOneLedger(m, jobs...)

		// Each side asks with its own transaction as the hint, and both must learn the same.
		for _, hint := range []string{voidHash, settlement.Transaction} {
			switch {
			case settlement.Success && errors.Is(voidErr, stellarrpc.ErrFailed):
				wantState(t, m, payment, hint, x402.Settled, settlement.Transaction)
			case voidErr == nil && settlement.Reason == "settle_exact_stellar_transaction_failed":
				wantState(t, m, payment, hint, x402.Voided, voided.Transaction)
			default:
				t.Fatalf("the settlement gave %+v and the void %v, want one winner", settlement, voidErr)
			}
		}
		if settlement.Success {
			transfers++
		}
		m.WantTransfers(t, transfers)
	}
	if transfers != 1 {
		t.Errorf("the settlement won %d of 2 races, so one outcome was not tested", transfers)
	}
}
