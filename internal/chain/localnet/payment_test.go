package localnet_test

import (
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stellar/go-stellar-sdk/keypair"
	protocol "github.com/stellar/go-stellar-sdk/protocols/rpc"
	"github.com/stellar/go-stellar-sdk/xdr"

	"souk/internal/chain/localnet/ledger"
)

func TestSponsoredTransfer(t *testing.T) {
	w := start(t)
	payer, payee, sponsor := w.Account(t), w.Account(t), w.AccountWithoutTrustline(t)
	payerXLM := w.XLM(t, payer.Address())

	tx := w.build(sponsor, w.authorize(payer, payee, 25_000))
	simulation := w.simulate(tx)
	if simulation.MinResourceFee == 0 || simulation.MinResourceFee >= 50_000 {
		t.Errorf("resource fee = %d, want it under the official facilitator's cap of 50,000", simulation.MinResourceFee)
	}
	var contractEvents []string
	for _, encoded := range simulation.EventsXDR {
		if event := decode[xdr.DiagnosticEvent](encoded).Event; event.Type == xdr.ContractEventTypeContract {
			contractEvents = append(contractEvents, encode(event))
		}
	}
	equal(t, "simulated contract events", len(contractEvents), 1)
	equal(t, "simulated changes (two trustlines and a nonce)", len(simulation.StateChanges), 3)
	equal(t, "payee's USDC after simulation", w.USDC(t, payee.Address()), 100*unit)

	envelope := sign(w.prepare(tx), sponsor)
	applied := w.succeed(envelope)
	equal(t, "payer's USDC", w.USDC(t, payer.Address()), 100*unit-25_000)
	equal(t, "payee's USDC", w.USDC(t, payee.Address()), 100*unit+25_000)
	equal(t, "payer's XLM", w.XLM(t, payer.Address()), payerXLM)
	equal(t, "envelope", applied.EnvelopeXDR, encode(envelope))
	if !slices.Equal(applied.Events.ContractEventsXDR[0], contractEvents) {
		t.Errorf("events = %v, want the simulated %v", applied.Events.ContractEventsXDR, contractEvents)
	}

	fees := metaOf(applied).SorobanMeta.Ext.V1
	equal(t, "fee", feeOf(applied), 100+int64(fees.TotalNonRefundableResourceFeeCharged+fees.TotalRefundableResourceFeeCharged))
	equal(t, "sponsor's XLM", w.XLM(t, sponsor.Address()), 10_000*unit-feeOf(applied))
	if fees.RentFeeCharged == 0 || feeOf(applied) >= int64(envelope.Fee()) {
		t.Errorf("fees = %+v of %d offered, want rent for the nonce and a refund", fees, envelope.Fee())
	}
}

func TestPaymentIsSpentOnce(t *testing.T) {
	w := start(t)
	payer, payee, sponsor := w.Account(t), w.Account(t), w.AccountWithoutTrustline(t)
	tx := w.prepare(w.build(sponsor, w.authorize(payer, payee, unit)))
	first := w.succeed(sign(tx, sponsor))
	equal(t, "the same envelope", w.outcome(sign(tx, sponsor)), "ERROR TxBadSeq")

	tx.SeqNum++
	if got := w.simulate(tx).Error; !strings.Contains(got, "Error(Auth, ExistingValue)") {
		t.Errorf("simulating it again: %q", got)
	}
	equal(t, "the same payment", w.outcome(sign(tx, sponsor)), "FAILED TxFailed InvokeHostFunctionTrapped")
	equal(t, "payee's USDC", w.USDC(t, payee.Address()), 101*unit)

	second := w.find(hashOf(sign(tx, sponsor)))
	equal(t, "the failure is explained", mentions(second.DiagnosticEventsXDR, "Error(Auth, ExistingValue)"), true)
	equal(t, "a failure's fee", feeOf(second), 100+int64(metaOf(second).SorobanMeta.Ext.V1.TotalNonRefundableResourceFeeCharged))
	equal(t, "sponsor's XLM", w.XLM(t, sponsor.Address()), 10_000*unit-feeOf(first)-feeOf(second))
	equal(t, "sponsor's next sequence number", w.build(sponsor).SeqNum, tx.SeqNum+1)

	nonce := tx.Ext.SorobanData.Resources.Footprint.ReadWrite[2]
	equal(t, "the nonce is stored", w.Entry(t, ledger.KeyOf(nonce)).ContractData != nil, true)
	w.Advance(25 * time.Hour)
	equal(t, "the nonce is stored a day later", w.Entry(t, ledger.KeyOf(nonce)).ContractData != nil, false)
}

func TestPaymentExpires(t *testing.T) {
	w := start(t)
	payer, payee, sponsor := w.Account(t), w.Account(t), w.AccountWithoutTrustline(t)
	tx := w.prepare(w.build(sponsor, w.authorize(payer, payee, unit)))
	w.Advance(61 * 5 * time.Second)
	equal(t, "outcome", w.outcome(sign(tx, sponsor)), "FAILED TxFailed InvokeHostFunctionTrapped")
	equal(t, "payee's USDC", w.USDC(t, payee.Address()), 100*unit)
}

func TestUSDCNeverNeedsRestoring(t *testing.T) {
	w := start(t)
	payer, payee := w.Account(t), w.Account(t)
	w.Advance(3 * 365 * 24 * time.Hour)
	if fee := feeOf(w.run(payee, w.authorize(payer, payee, unit))); fee >= 50_000 {
		t.Errorf("a payment after three years cost %d stroops", fee)
	}
}

func TestSimulationModes(t *testing.T) {
	w := start(t)
	payer, payee := w.Account(t), w.Account(t)
	unsigned := encode(sign(w.build(payee, transfer(payer, payee, 1))))
	signed := encode(sign(w.build(payee, w.authorize(payer, payee, 1))))
	withMemo := w.build(payee, transfer(payer, payee, 1))
	withMemo.Memo = xdr.MemoText("hello")
	type request = protocol.SimulateTransactionRequest

	for name, c := range map[string]struct {
		request request
		want    string // The kind of credentials, or part of the error.
	}{
		"recording":           {request{Transaction: unsigned}, "SorobanCredentialsAddress."},
		"non-root":            {request{Transaction: unsigned, AuthMode: "record_allow_nonroot"}, "SorobanCredentialsAddress."},
		"upgraded":            {request{Transaction: unsigned, UseUpgradedAuth: true}, "SorobanCredentialsAddressV2."},
		"by the payer":        {request{Transaction: encode(sign(w.build(payer, transfer(payer, payee, 1))))}, "SorobanCredentialsSourceAccount."},
		"enforcing":           {request{Transaction: signed}, "SorobanCredentialsAddress."},
		"enforcing, unsigned": {request{Transaction: unsigned, AuthMode: "enforce"}, "Error(Auth, InvalidAction)"},
		"recording, signed":   {request{Transaction: signed, AuthMode: "record"}, "no auth entries"},
		"unknown mode":        {request{Transaction: unsigned, AuthMode: "trust"}, "authMode must be"},
		"too much":            {request{Transaction: encode(sign(w.build(payee, transfer(payer, payee, 101*unit))))}, "Error(Contract, #10)"},
		"too much, explained": {request{Transaction: encode(sign(w.build(payee, transfer(payer, payee, 101*unit))))}, "balance is not within the allowed range"},
		"no trustline":        {request{Transaction: encode(sign(w.build(payee, transfer(payer, keypair.MustRandom(), 1))))}, "Error(Contract, #13)"},
		"classic":             {request{Transaction: encode(sign(w.build(payee, payXLM(payer, 1))))}, "only Soroban operations"},
		"no operation":        {request{Transaction: encode(sign(w.build(payee)))}, "one operation"},
		"memo":                {request{Transaction: encode(sign(withMemo))}, "memo"},
		"not XDR":             {request{Transaction: "AAAA"}, "not a TransactionEnvelope"},
	} {
		reply := must(w.Client.SimulateTransaction(t.Context(), c.request))
		got := reply.Error
		if got == "" {
			got = decode[xdr.SorobanAuthorizationEntry]((*reply.Results[0].AuthXDR)[0]).Credentials.Type.String() + "."
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}

	roomy := must(w.Client.SimulateTransaction(t.Context(), request{Transaction: signed, ResourceConfig: &protocol.ResourceConfig{InstructionLeeway: 9e6}}))
	if got := decode[xdr.SorobanTransactionData](roomy.TransactionDataXDR).Resources.Instructions; got < 9e6 {
		t.Errorf("instructions with leeway = %d", got)
	}
}

// Money moves between two accounts from many sponsors at once, while a reader checks that it never sees half a payment.
func TestConcurrentPayments(t *testing.T) {
	w := start(t)
	a, b := w.Account(t), w.Account(t)
	const sponsors, rounds = 8, 6
	var payers sync.WaitGroup
	for range sponsors {
		payers.Go(func() {
			sponsor := w.AccountWithoutTrustline(t)
			for range rounds {
				equal(t, "outcome", w.outcome(sign(w.prepare(w.build(sponsor, w.authorize(a, b, 7))), sponsor)), "SUCCESS")
			}
		})
	}
	done := make(chan struct{})
	go func() { payers.Wait(); close(done) }()

	keys := w.prepare(w.build(a, transfer(a, b, 1))).Ext.SorobanData.Resources.Footprint.ReadWrite
	for running := true; running; {
		select {
		case <-done:
			running = false
		case <-time.After(time.Millisecond):
		}
		var sum xdr.Int64
		for _, entry := range must(w.Client.GetLedgerEntries(t.Context(), protocol.GetLedgerEntriesRequest{Keys: []string{encode(keys[0]), encode(keys[1])}})).Entries {
			sum += decode[xdr.LedgerEntryData](entry.DataXDR).TrustLine.Balance
		}
		equal(t, "both balances together", sum, 200*unit)
	}
	equal(t, "payee's USDC", w.USDC(t, b.Address()), 100*unit+7*sponsors*rounds)
}
