package x402test

import (
	"encoding/json"
	"testing"

	"github.com/stellar/go-stellar-sdk/xdr"

	"souk/internal/chain/stellarrpc"
	"souk/x402"
)

type payload struct {
	Transaction string `json:"transaction"`
}

// Envelope decodes a payment's transaction.
func Envelope(tb testing.TB, payment x402.Payment) xdr.TransactionEnvelope {
	tb.Helper()
	var body payload
	var envelope xdr.TransactionEnvelope
	if err := json.Unmarshal(payment.Payload, &body); err != nil {
		tb.Fatal(err)
	}
	if err := xdr.SafeUnmarshalBase64(body.Transaction, &envelope); err != nil {
		tb.Fatal(err)
	}
	return envelope
}

// Wrap gives a copy of the payment that carries another transaction.
func Wrap(tb testing.TB, payment x402.Payment, envelope xdr.TransactionEnvelope) x402.Payment {
	tb.Helper()
	encoded, err := xdr.MarshalBase64(envelope)
	if err == nil {
		payment.Payload, err = json.Marshal(payload{Transaction: encoded})
	}
	if err != nil {
		tb.Fatal(err)
	}
	return payment
}

// Edit gives a copy of the payment whose transaction is changed, and not signed again.
func Edit(tb testing.TB, payment x402.Payment, edit func(*xdr.Transaction)) x402.Payment {
	tb.Helper()
	envelope := Envelope(tb, payment)
	edit(&envelope.V1.Tx)
	return Wrap(tb, payment, envelope)
}

// Invocation is a payment's one operation.
func Invocation(tx *xdr.Transaction) *xdr.InvokeHostFunctionOp {
	return tx.Operations[0].Body.InvokeHostFunctionOp
}

// Call is the call that a payment makes.
func Call(tx *xdr.Transaction) *xdr.InvokeContractArgs {
	return Invocation(tx).HostFunction.InvokeContract
}

// Credentials are those of a payment's first authorization.
func Credentials(tx *xdr.Transaction) *xdr.SorobanAddressCredentials {
	credentials, _ := stellarrpc.AddressCredentials(Invocation(tx).Auth[0])
	return credentials
}
