package stellar_test

import (
	"errors"
	"math"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stellar/go-stellar-sdk/keypair"
	protocol "github.com/stellar/go-stellar-sdk/protocols/rpc"
	"github.com/stellar/go-stellar-sdk/xdr"

	"souk/internal/chain/stellarrpc"
	"souk/internal/testkit/expect"
	"souk/internal/testkit/faultproxy"
	"souk/x402"
	"souk/x402/internal/x402test"
	"souk/x402/stellar"
)

func TestSignSaysWhichAccountIsNotReady(t *testing.T) {
	t.Parallel()
	m := x402test.Start(t)
	client := stellarrpc.NewClient(stellarrpc.Config{URL: m.Net.RPCURL, Network: stellarrpc.Testnet})
	trusting := func(asset xdr.Asset, limit xdr.Int64) *keypair.Full {
		key, trust := m.Net.AccountWithoutTrustline(t), stellarrpc.Trust(asset)
		trust.Body.ChangeTrustOp.Limit = limit
		expect.Must(client.Submit(t.Context(), key, stellarrpc.Draft{Operations: []xdr.Operation{trust}}))
		return key
	}
	absent, bare := keypair.MustRandom(), m.Net.AccountWithoutTrustline(t)
	otherIssuer, full := trusting(xdr.MustNewCreditAsset("USDC", m.Sponsor.Address()), 1e9), trusting(stellarrpc.Testnet.USDCAsset(), 1)
	noTrustline := " has no trustline for USDC:" + stellarrpc.Testnet.USDCIssuer
	for name, c := range map[string]struct {
		payer *keypair.Full
		payee string
		err   error
		says  string
	}{
		"no payer":             {absent, m.Seller.Address(), stellar.ErrCannotPay, absent.Address() + " does not exist"},
		"payer's trustline":    {bare, m.Seller.Address(), stellar.ErrCannotPay, bare.Address() + noTrustline},
		"payer's balance":      {m.Seller, m.Buyer.Address(), stellar.ErrCannotPay, "has 0 USDC, and the price is 0.001"},
		"no payee":             {m.Buyer, absent.Address(), stellar.ErrCannotReceive, absent.Address() + " does not exist"},
		"payee's trustline":    {m.Buyer, bare.Address(), stellar.ErrCannotReceive, bare.Address() + noTrustline},
		"payee's other issuer": {m.Buyer, otherIssuer.Address(), stellar.ErrCannotReceive, otherIssuer.Address() + noTrustline},
		"payee is full":        {m.Buyer, full.Address(), stellar.ErrCannotReceive, "#10"},
		"payee is the issuer":  {m.Buyer, stellarrpc.Testnet.USDCIssuer, stellar.ErrCannotReceive, "burn"},
		"payee is no address":  {m.Buyer, "0x00", stellar.ErrCannotReceive, "not a Stellar address"},
	} {
		offer := m.Offer
		offer.PayTo = c.payee
		if _, err := m.Chain.Payer(c.payer).Sign(t.Context(), offer); !errors.Is(err, c.err) || !strings.Contains(err.Error(), c.says) {
			t.Errorf("%s: got %v, want %v and %q", name, err, c.err, c.says)
		}
	}
}

func TestSellerCannotKeepAPaymentOpenForLong(t *testing.T) {
	t.Parallel()
	m := x402test.Start(t)
	m.Offer.MaxTimeoutSeconds = 1 << 30
	if left := wantState(t, m, m.Sign(t), "", x402.Open, "").Remaining; left.Minutes() > 10 {
		t.Errorf("it stays open for %s", left)
	}
}

func TestOfferTakesOnlyWholeUnits(t *testing.T) {
	chain := expect.Must(stellar.NewChain(stellar.Config{Network: stellar.Testnet, RPCURL: "http://127.0.0.1:1"}))
	for price, units := range map[string]string{
		"0.0000001": "1", "0.001": "10000", "5": "50000000", "0.00000001": "", "1e-7": "", "-1": "", "0": "", "": "", "$1": "",
	} {
		if offer, err := chain.Offer(stellarrpc.Nobody, price); offer.Amount != units || (err != nil) != (units == "") {
			t.Errorf("%q gives %q (%v), want %q", price, offer.Amount, err, units)
		}
	}
}

func TestBadConfig(t *testing.T) {
	for says, cfg := range map[string]stellar.Config{
		"unknown network": {Network: "stellar:futurenet", RPCURL: "http://127.0.0.1:1"},
		"RPCURL":          {Network: stellar.Testnet, RPCURL: "localhost:8000"},
		"MaxInclusionFee": {Network: stellar.Testnet, RPCURL: "http://127.0.0.1:1", MaxInclusionFee: -1},
	} {
		if _, err := stellar.NewChain(cfg); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("got %v, want it to name %s", err, says)
		}
	}
}

func TestABusyPayerSignsFromTheLatestLedger(t *testing.T) {
	t.Parallel()
	m := x402test.Start(t)
	for _, passed := range []time.Duration{0, 0, 100 * time.Second, time.Hour} {
		m.Net.Advance(passed)
		seen, err := m.Chain.Observe(t.Context(), m.Sign(t), "")
		if err != nil || seen.Remaining < 180*time.Second {
			t.Errorf("after %s, a new payment has %s left (%v)", passed, seen.Remaining, err)
		}
	}
}

func TestLifeSuitsTheOfficialFacilitatorAtAnyPace(t *testing.T) {
	t.Parallel()
	m := x402test.Start(t)
	for _, pace := range []float64{4, 5, 5.05, 6, 6.5, 7} {
		m.RPC.Set(faultproxy.Every("getHealth", faultproxy.EditResult(func(health *protocol.GetHealthResponse) {
			health.OldestLedgerCloseTime = health.LatestLedgerCloseTime - int64(pace*float64(health.LatestLedger-health.OldestLedger))
		})))
		m.Net.Advance(time.Hour)
		m.Restart(t)
		m.Payer = m.Chain.Payer(m.Buyer)
		for _, m.Offer.MaxTimeoutSeconds = range []int{15, 60, 300, 3600} {
			payment := m.Sign(t)
			expiry := x402test.Credentials(&x402test.Envelope(t, payment).V1.Tx).SignatureExpirationLedger
			life := float64(expiry) - float64(expect.Must(m.Net.Client.GetHealth(t.Context())).LatestLedger)
			// The facilitator's own sample may be a little slower than the pace, and it rounds that up.
			timeout := float64(m.Offer.MaxTimeoutSeconds)
			if allowed := math.Ceil(timeout / max(math.Ceil(pace+0.3), 7)); life > allowed || life*pace < min(timeout, 600)/4 {
				t.Errorf("at %g s a ledger, an offer of %g s is signed for %g ledgers, where %g are allowed", pace, timeout, life, allowed)
			}
		}
	}
}

func TestTheServersTroubleIsNotThePayers(t *testing.T) {
	t.Parallel()
	m := x402test.Start(t)
	payment := m.Sign(t)
	m.RPC.Set(faultproxy.Every("simulateTransaction", faultproxy.Result(`{"error":"preflight queue full"}`)))
	_, signErr := m.Payer.Sign(t.Context(), m.Offer)
	_, verifyErr := m.Facilitator.Verify(t.Context(), payment, m.Offer)
	for _, err := range []error{signErr, verifyErr} {
		if !errors.Is(err, stellar.ErrUnreachable) || errors.Is(err, stellar.ErrCannotPay) {
			t.Errorf("got %v", err)
		}
	}
}

// A simulation shows the RPC server a signature that it could cash.
func TestSigningAgainUsesTheSameNonce(t *testing.T) {
	t.Parallel()
	m := x402test.Start(t)
	var mu sync.Mutex
	var nonces []string
	m.RPC.Set(func(request faultproxy.Request) faultproxy.Fault {
		if request.RPC != "simulateTransaction" {
			return faultproxy.Fault{}
		}
		mu.Lock()
		defer mu.Unlock()
		identity, _ := m.Chain.Identify(x402.Payment{Accepted: m.Offer, Payload: request.Params})
		nonces = append(nonces, identity.Nonce)
		m.Net.Advance(time.Minute) // So the ledger that was signed from is out of date.
		return faultproxy.Fault{}
	})
	const payments = 5
	for range payments {
		m.Sign(t)
	}
	mu.Lock()
	defer mu.Unlock()
	if len(nonces) == payments || len(slices.Compact(slices.Clone(nonces))) != payments {
		t.Errorf("%d payments were signed with the nonces %q", payments, nonces)
	}
}

func TestAnotherNetworksPaymentIsNotJudged(t *testing.T) {
	t.Parallel()
	m := x402test.Start(t)
	payment := m.Sign(t)
	payment.Accepted.Network = stellar.Pubnet
	_, identifyErr := m.Chain.Identify(payment)
	_, observeErr := m.Chain.Observe(t.Context(), payment, "")
	_, voidErr := m.Payer.Void(t.Context(), payment, m.Channels, stellar.VoidOptions{})
	for _, err := range []error{identifyErr, observeErr, voidErr} {
		if err == nil || !strings.Contains(err.Error(), x402.ReasonInvalidNetwork) {
			t.Errorf("got %v, want %s", err, x402.ReasonInvalidNetwork)
		}
	}
}
