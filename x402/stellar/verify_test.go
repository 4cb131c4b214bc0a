package stellar_test

import (
	"encoding/json"
	"fmt"
	"strings"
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

// The reasons are spelled out here, since they are what peers match on.
const invalid = "invalid_exact_stellar_payload_"

func address(text string) xdr.ScAddress { return expect.Must(stellarrpc.ParseAddress(text)) }

// wantRefusal checks that verifying and settling both refuse a payment, and gives the message.
func wantRefusal(t *testing.T, facilitator x402.Facilitator, payment x402.Payment, offer x402.Offer, reason string) string {
	t.Helper()
	verification, err := facilitator.Verify(t.Context(), payment, offer)
	if err != nil || verification.Valid || verification.Reason != reason {
		t.Errorf("verify gives %+v (%v), want %s", verification, err, reason)
	}
	settlement, err := facilitator.Settle(t.Context(), payment, offer)
	if err != nil || settlement.Success || settlement.Reason != reason || settlement.Transaction != "" {
		t.Errorf("settle gives %+v (%v), want %s", settlement, err, reason)
	}
	return verification.Message
}

// resign changes a payment's transaction, and has the buyer sign the result.
func resign(t *testing.T, m *x402test.Market, edit func(*xdr.Transaction)) x402.Payment {
	return x402test.Edit(t, m.Sign(t), func(tx *xdr.Transaction) {
		edit(tx)
		entry := &x402test.Invocation(tx).Auth[0]
		entry.RootInvocation.Function.ContractFn = x402test.Call(tx)
		if err := stellarrpc.Testnet.SignAuthorization(m.Buyer, *entry); err != nil {
			t.Fatal(err)
		}
	})
}

func TestTermsAreChecked(t *testing.T) {
	t.Parallel()
	m := x402test.Start(t)
	good := m.Sign(t)
	for name, c := range map[string]struct {
		change func(*x402.Payment, *x402.Offer)
		reason string
	}{
		"version":         {func(p *x402.Payment, _ *x402.Offer) { p.Version = 1 }, "invalid_x402_version"},
		"accepted scheme": {func(p *x402.Payment, _ *x402.Offer) { p.Accepted.Scheme = "upto" }, "unsupported_scheme"},
		"required scheme": {func(_ *x402.Payment, o *x402.Offer) { o.Scheme = "upto" }, "unsupported_scheme"},
		"two networks":    {func(p *x402.Payment, _ *x402.Offer) { p.Accepted.Network = stellar.Pubnet }, "network_mismatch"},
		"other network":   {func(p *x402.Payment, o *x402.Offer) { p.Accepted.Network, o.Network = stellar.Pubnet, stellar.Pubnet }, "invalid_network"},
		"no amount":       {func(_ *x402.Payment, o *x402.Offer) { o.Amount = "1e4" }, "invalid_payment_requirements"},
		"no time":         {func(_ *x402.Payment, o *x402.Offer) { o.MaxTimeoutSeconds = 0 }, "invalid_payment_requirements"},
		"no envelope":     {func(p *x402.Payment, _ *x402.Offer) { p.Payload = json.RawMessage(`{"transaction":"AAAA"}`) }, invalid + "malformed"},
		"other asset":     {func(_ *x402.Payment, o *x402.Offer) { o.Asset = stellarrpc.Pubnet.USDC }, invalid + "wrong_asset"},
		"other payee":     {func(_ *x402.Payment, o *x402.Offer) { o.PayTo = m.Buyer.Address() }, invalid + "wrong_recipient"},
		"overpaid":        {func(_ *x402.Payment, o *x402.Offer) { o.Amount = "9999" }, invalid + "wrong_amount"},
		"underpaid":       {func(_ *x402.Payment, o *x402.Offer) { o.Amount = "10001" }, invalid + "wrong_amount"},
		"lives too long":  {func(_ *x402.Payment, o *x402.Offer) { o.MaxTimeoutSeconds = 60 }, "invalid_exact_stellar_signature_expiration_too_far"},
		"fee bump": {func(p *x402.Payment, _ *x402.Offer) {
			inner := xdr.FeeBumpTransactionInnerTx{Type: xdr.EnvelopeTypeEnvelopeTypeTx, V1: x402test.Envelope(t, *p).V1}
			*p = x402test.Wrap(t, *p, expect.Must(xdr.NewTransactionEnvelope(xdr.EnvelopeTypeEnvelopeTypeTxFeeBump, xdr.FeeBumpTransactionEnvelope{
				Tx: xdr.FeeBumpTransaction{FeeSource: xdr.MustMuxedAddress(stellarrpc.Nobody), InnerTx: inner},
			})))
		}, invalid + "malformed"},
	} {
		t.Run(name, func(t *testing.T) {
			payment, offer := good, m.Offer
			c.change(&payment, &offer)
			wantRefusal(t, m.Facilitator, payment, offer, c.reason)
		})
	}
	choosy := m.NewFacilitator(t, stellar.FacilitatorConfig{AllowPayee: func(string) bool { return false }})
	wantRefusal(t, choosy, good, m.Offer, "invalid_payment_requirements")
	m.Settle(t, good)
	m.WantTransfers(t, 1)
}

func TestTransactionIsChecked(t *testing.T) {
	t.Parallel()
	m := x402test.Start(t)
	channel := m.Net.AccountWithoutTrustline(t)
	facilitator := expect.Must(stellar.NewFacilitator(m.Chain.Channels(m.Sponsor, channel), stellar.FacilitatorConfig{}))
	defer facilitator.Close()
	good := m.Sign(t)
	type tx = xdr.Transaction
	call, invocation, credentials := x402test.Call, x402test.Invocation, x402test.Credentials
	alsoAuthorize := func(who string) func(*tx) {
		return func(tx *tx) {
			other := invocation(tx).Auth[0]
			other.Credentials.Address = &xdr.SorobanAddressCredentials{Address: address(who), Signature: xdr.ScVal{Type: xdr.ScValTypeScvVoid}}
			invocation(tx).Auth = append(invocation(tx).Auth, other)
		}
	}
	muxedSponsor := expect.Must(xdr.MuxedAccountFromAccountId(m.Sponsor.Address(), 7))
	for name, c := range map[string]struct {
		edit   func(*tx)
		reason string
	}{
		"two operations":    {func(tx *tx) { tx.Operations = append(tx.Operations, tx.Operations[0]) }, "wrong_operation"},
		"classic operation": {func(tx *tx) { tx.Operations[0] = stellarrpc.Trust(stellarrpc.Testnet.USDCAsset()) }, "wrong_operation"},
		"upload": {func(tx *tx) {
			invocation(tx).HostFunction = expect.Must(xdr.NewHostFunction(xdr.HostFunctionTypeHostFunctionTypeUploadContractWasm, []byte{0}))
		}, "wrong_operation"},
		"channel as source":          {func(tx *tx) { tx.SourceAccount = xdr.MustMuxedAddress(channel.Address()) }, "unsafe_tx_or_op_source"},
		"muxed sponsor as op source": {func(tx *tx) { tx.Operations[0].SourceAccount = &muxedSponsor }, "unsafe_tx_or_op_source"},
		"other contract":             {func(tx *tx) { call(tx).ContractAddress = address(stellarrpc.Pubnet.USDC) }, "wrong_asset"},
		"other function":             {func(tx *tx) { call(tx).FunctionName = "approve" }, "wrong_function_name"},
		"two arguments":              {func(tx *tx) { call(tx).Args = call(tx).Args[:2] }, "wrong_function_name"},
		"payer is no address":        {func(tx *tx) { call(tx).Args[0] = stellarrpc.SymbolValue("me") }, "malformed"},
		"sponsor pays":               {func(tx *tx) { call(tx).Args[0] = stellarrpc.AddressValue(address(m.Sponsor.Address())) }, "facilitator_is_payer"},
		"payee is no address":        {func(tx *tx) { call(tx).Args[1] = stellarrpc.SymbolValue("you") }, "wrong_recipient"},
		"amount beyond 64 bits":      {func(tx *tx) { call(tx).Args[2].I128.Hi = 1 }, "wrong_amount"},
		"bad signature":              {func(tx *tx) { credentials(tx).SignatureExpirationLedger-- }, "simulation_failed"},
		"no authorization":           {func(tx *tx) { invocation(tx).Auth = nil }, "no_auth_entries"},
		"source credentials":         {func(tx *tx) { invocation(tx).Auth[0].Credentials = xdr.SorobanCredentials{} }, "unsupported_credential_type"},
		"delegated credentials": {func(tx *tx) {
			invocation(tx).Auth[0].Credentials = expect.Must(xdr.NewSorobanCredentials(xdr.SorobanCredentialsTypeSorobanCredentialsAddressWithDelegates,
				xdr.SorobanAddressCredentialsWithDelegates{AddressCredentials: *credentials(tx)}))
		}, "unsupported_credential_type"},
		"sponsor in auth": {alsoAuthorize(m.Sponsor.Address()), "facilitator_in_auth"},
		"sub-invocation": {func(tx *tx) {
			root := &invocation(tx).Auth[0].RootInvocation
			root.SubInvocations = []xdr.SorobanAuthorizedInvocation{*root}
		}, "has_subinvocations"},
		"unsigned":          {func(tx *tx) { credentials(tx).Signature = xdr.ScVal{Type: xdr.ScValTypeScvVoid} }, "missing_payer_signature"},
		"signed by another": {func(tx *tx) { credentials(tx).Address = address(m.Seller.Address()) }, "missing_payer_signature"},
		"second signer":     {alsoAuthorize(m.Seller.Address()), "unexpected_pending_signatures"},
	} {
		t.Run(name, func(t *testing.T) {
			wantRefusal(t, facilitator, x402test.Edit(t, good, c.edit), m.Offer, invalid+c.reason)
		})
	}
	if sent := m.RPC.Count("sendTransaction"); sent != 0 {
		t.Errorf("it sent %d transactions", sent)
	}
}

// The real asset contract never emits these events, so the proxy edits them into its simulation.
func TestEventsAreChecked(t *testing.T) {
	t.Parallel()
	m := x402test.Start(t)
	payment := m.Sign(t)
	type events = []xdr.DiagnosticEvent
	one := func(edit func(*xdr.ContractEvent)) func(events) events {
		return func(all events) events { edit(&all[0].Event); return all }
	}
	stranger := stellarrpc.AddressValue(address(keypair.MustRandom().Address()))
	for reason, edit := range map[string]func(events) events{
		"event_not_transfer":        one(func(e *xdr.ContractEvent) { e.Body.V0.Topics[0] = stellarrpc.SymbolValue("mint") }),
		"event_missing_contract_id": one(func(e *xdr.ContractEvent) { e.ContractId = nil }),
		"event_wrong_asset":         one(func(e *xdr.ContractEvent) { e.ContractId[0]++ }),
		"event_wrong_from":          one(func(e *xdr.ContractEvent) { e.Body.V0.Topics[1] = stranger }),
		"event_wrong_to":            one(func(e *xdr.ContractEvent) { e.Body.V0.Topics[2] = stranger }),
		"event_wrong_amount":        one(func(e *xdr.ContractEvent) { e.Body.V0.Data = stellarrpc.AmountValue(1) }),
		"no_transfer_events":        func(events) events { return nil },
		"multiple_transfers":        func(all events) events { return append(all, all[0]) },
	} {
		t.Run(reason, func(t *testing.T) {
			m.RPC.Set(faultproxy.Every("simulateTransaction", faultproxy.EditResult(func(reply *protocol.SimulateTransactionResponse) {
				var real events
				for _, encoded := range reply.EventsXDR {
					var event xdr.DiagnosticEvent
					if xdr.SafeUnmarshalBase64(encoded, &event) == nil && event.Event.Type == xdr.ContractEventTypeContract {
						real = append(real, event)
					}
				}
				reply.EventsXDR = nil
				for _, event := range edit(real) {
					reply.EventsXDR = append(reply.EventsXDR, expect.Must(xdr.MarshalBase64(event)))
				}
			})))
			wantRefusal(t, m.Facilitator, payment, m.Offer, invalid+reason)
		})
	}
}

func TestDearOrArchivedTransferIsRefused(t *testing.T) {
	t.Parallel()
	m := x402test.Start(t)
	payment := m.Sign(t)
	simulate := func(edit func(*protocol.SimulateTransactionResponse)) {
		m.RPC.Set(faultproxy.Every("simulateTransaction", faultproxy.EditResult(edit)))
	}
	simulate(func(reply *protocol.SimulateTransactionResponse) {
		reply.RestorePreamble = &protocol.RestorePreamble{TransactionDataXDR: reply.TransactionDataXDR}
	})
	wantRefusal(t, m.Facilitator, payment, m.Offer, invalid+"simulation_failed")

	simulate(func(reply *protocol.SimulateTransactionResponse) {
		var data xdr.SorobanTransactionData
		_ = xdr.SafeUnmarshalBase64(reply.TransactionDataXDR, &data)
		data.ResourceFee = 60_000
		reply.TransactionDataXDR = expect.Must(xdr.MarshalBase64(data))
	})
	message := wantRefusal(t, m.Facilitator, payment, m.Offer, invalid+"fee_exceeds_maximum")
	if !strings.Contains(message, "60000") || !strings.Contains(message, "50000") {
		t.Errorf("%q does not name both numbers", message)
	}
	m.Facilitator = m.NewFacilitator(t, stellar.FacilitatorConfig{MaxFee: 70_000})
	m.Settle(t, m.Sign(t))
}

func TestStateOfTheChainIsChecked(t *testing.T) {
	t.Parallel()
	m := x402test.Start(t)
	dear := m.Offer
	dear.Amount = fmt.Sprint(int64(1e12))
	wantRefusal(t, m.Facilitator, resign(t, m, func(tx *xdr.Transaction) { x402test.Call(tx).Args[2] = stellarrpc.AmountValue(1e12) }), dear, "insufficient_funds")

	spent, late := m.Sign(t), m.Sign(t)
	m.Settle(t, spent)
	wantRefusal(t, m.Facilitator, spent, m.Offer, invalid+"simulation_failed")

	// In its expiry ledger a payment still simulates, but would be submitted to the next.
	expiry := x402test.Credentials(&x402test.Envelope(t, late).V1.Tx).SignatureExpirationLedger
	m.RPC.Set(faultproxy.Every("simulateTransaction", faultproxy.EditResult(func(reply *protocol.SimulateTransactionResponse) {
		reply.LatestLedger = uint32(expiry)
	})))
	wantRefusal(t, m.Facilitator, late, m.Offer, "payment_expires_too_soon")
	m.RPC.Set()
	m.Net.Advance(6 * time.Minute)
	wantRefusal(t, m.Facilitator, late, m.Offer, invalid+"simulation_failed")
	m.WantTransfers(t, 1)
}

func TestLongestLifeThatIsAccepted(t *testing.T) {
	t.Parallel()
	m := x402test.Start(t)
	signFor := func(ledgers uint32) x402.Payment {
		latest := expect.Must(m.Net.Client.GetHealth(t.Context())).LatestLedger
		return resign(t, m, func(tx *xdr.Transaction) {
			x402test.Credentials(tx).SignatureExpirationLedger = xdr.Uint32(latest + ledgers)
		})
	}
	const official = 300 / 4 // What the official client signs at the fastest pace.
	m.Settle(t, signFor(official+6))
	m.Facilitator = m.NewFacilitator(t, stellar.FacilitatorConfig{LedgerTolerance: 1})
	m.Settle(t, signFor(official+1))
	wantRefusal(t, m.Facilitator, signFor(official+6), m.Offer, "invalid_exact_stellar_signature_expiration_too_far")
}

func TestDialectsThatSettle(t *testing.T) {
	t.Parallel()
	m := x402test.Start(t)
	toV2 := func(tx *xdr.Transaction) {
		x402test.Invocation(tx).Auth[0].Credentials = expect.Must(xdr.NewSorobanCredentials(
			xdr.SorobanCredentialsTypeSorobanCredentialsAddressV2, *x402test.Credentials(tx)))
	}
	wantRefusal(t, m.Facilitator, x402test.Edit(t, m.Sign(t), toV2), m.Offer, invalid+"simulation_failed") // Each form has its own preimage.

	payments := []x402.Payment{
		m.Sign(t),
		resign(t, m, toV2),
		// The envelope's fee is never submitted.
		x402test.Edit(t, m.Sign(t), func(tx *xdr.Transaction) { tx.Fee = 100 }),
		x402test.Edit(t, m.Sign(t), func(tx *xdr.Transaction) { tx.Fee = 50_001 }),
		// The payer's footprint would make the transaction fail at the sponsor's cost, were it used.
		x402test.Edit(t, m.Sign(t), func(tx *xdr.Transaction) { tx.Ext.SorobanData = &xdr.SorobanTransactionData{} }),
	}
	for _, payment := range payments {
		wantState(t, m, payment, "", x402.Settled, m.Settle(t, payment))
	}
	m.Offer.PayTo = new(expect.Must(xdr.MuxedAccountFromAccountId(m.Seller.Address(), 7))).Address()
	muxed := m.Sign(t)
	wantState(t, m, muxed, "", x402.Settled, m.Settle(t, muxed))
	m.WantTransfers(t, 6)
}
