package stellar

import (
	"encoding/json"
	"errors"
	"fmt"
	"strconv"

	"github.com/stellar/go-stellar-sdk/xdr"

	"souk/internal/chain/stellarrpc"
	"souk/x402"
)

const transferFunction = "transfer"

// transfer is a call of an asset's contract that moves money.
type transfer struct {
	asset, from, to xdr.ScAddress
	amount          int64
}

func (c *Chain) transferFor(payer string, offer x402.Offer) (transfer, error) {
	asset, assetErr := stellarrpc.ParseAddress(offer.Asset)
	from, fromErr := stellarrpc.ParseAddress(payer)
	to, toErr := stellarrpc.ParseAddress(offer.PayTo)
	amount, amountErr := offer.Units()
	for _, err := range []error{assetErr, toErr, fromErr, amountErr} {
		if err != nil {
			return transfer{}, fmt.Errorf("stellar: %w", err)
		}
	}
	if text(unmuxed(to)) == c.network.USDCIssuer {
		return transfer{}, errors.New("stellar: paying the asset's issuer would burn the money")
	}
	return transfer{asset: asset, from: from, to: to, amount: amount}, nil
}

func (t transfer) call() xdr.HostFunction {
	return stellarrpc.Call(t.asset, transferFunction, stellarrpc.AddressValue(t.from), stellarrpc.AddressValue(t.to), stellarrpc.AmountValue(t.amount))
}

// readTransfer gives the reason why a call is not a transfer, or "".
func readTransfer(call *xdr.InvokeContractArgs) (transfer, string) {
	if call.FunctionName != transferFunction || len(call.Args) != 3 {
		return transfer{}, reasonWrongFunction
	}
	from, fromOK := call.Args[0].GetAddress()
	to, toOK := call.Args[1].GetAddress()
	amount, amountOK := stellarrpc.AmountOf(call.Args[2])
	switch {
	case !fromOK:
		return transfer{}, reasonMalformed
	case !toOK:
		return transfer{}, reasonWrongRecipient
	case !amountOK:
		return transfer{}, reasonWrongAmount
	}
	return transfer{asset: call.ContractAddress, from: from, to: to, amount: amount}, ""
}

// payload is the scheme's part of a payment.
type payload struct {
	Transaction string `json:"transaction"`
}

func readEnvelope(payment x402.Payment) (xdr.TransactionEnvelope, error) {
	var body payload
	if err := json.Unmarshal(payment.Payload, &body); err != nil {
		return xdr.TransactionEnvelope{}, fmt.Errorf("stellar: the payment's payload: %w", err)
	}
	var envelope xdr.TransactionEnvelope
	if err := stellarrpc.DecodeXDR(body.Transaction, &envelope); err != nil {
		return envelope, fmt.Errorf("stellar: the payment's transaction is not an XDR envelope: %w", err)
	}
	return envelope, nil
}

// soleInvocation gives an envelope's operation, if that is its only one and it calls a contract.
func soleInvocation(envelope xdr.TransactionEnvelope) (*xdr.InvokeHostFunctionOp, bool) {
	operations := envelope.Operations()
	if len(operations) != 1 {
		return nil, false
	}
	invoke := operations[0].Body.InvokeHostFunctionOp
	return invoke, invoke != nil && invoke.HostFunction.InvokeContract != nil
}

// signedTransfer is a transfer with the one authorization that lets it happen.
type signedTransfer struct {
	transfer
	nonce  int64
	expiry uint32
}

// readSignedTransfer reads an envelope that does nothing but one transfer, on one authorization by its payer.
func readSignedTransfer(envelope xdr.TransactionEnvelope) (signedTransfer, error) {
	invoke, ok := soleInvocation(envelope)
	if !ok {
		return signedTransfer{}, refuse(reasonWrongOperation)
	}
	moved, reason := readTransfer(invoke.HostFunction.InvokeContract)
	if reason != "" {
		return signedTransfer{}, refuse(reason)
	}
	credentials, reason := payerCredentials(invoke.Auth, moved.from)
	if reason != "" {
		return signedTransfer{}, refuse(reason)
	}
	return signedTransfer{transfer: moved, nonce: int64(credentials.Nonce), expiry: uint32(credentials.SignatureExpirationLedger)}, nil
}

// payerCredentials requires exactly one authorization entry. With two, the nonce that identifies the payment might not
// be the one that is spent.
func payerCredentials(auth []xdr.SorobanAuthorizationEntry, payer xdr.ScAddress) (*xdr.SorobanAddressCredentials, string) {
	if len(auth) == 0 {
		return nil, reasonNoAuth
	}
	credentials, ok := stellarrpc.AddressCredentials(auth[0])
	switch {
	case !ok:
		return nil, reasonUnsupportedCredentials
	case len(auth) > 1:
		return nil, reasonUnexpectedSignatures
	case !credentials.Address.Equals(payer):
		return nil, reasonMissingSignature
	}
	return credentials, ""
}

// readPayment refuses another network's payment, which this one would show as unspent whatever became of it.
func (c *Chain) readPayment(payment x402.Payment) (signedTransfer, error) {
	envelope, err := readEnvelope(payment)
	if err != nil {
		return signedTransfer{}, err
	}
	if payment.Accepted.Network != c.network.ID {
		return signedTransfer{}, refuse(x402.ReasonInvalidNetwork)
	}
	return readSignedTransfer(envelope)
}

// Identify implements [x402.Chain].
func (c *Chain) Identify(payment x402.Payment) (x402.Identity, error) {
	signed, err := c.readPayment(payment)
	if refused, ok := errors.AsType[*refusal](err); ok {
		return x402.Identity{}, &x402.Refusal{Reason: refused.reason}
	} else if err != nil {
		return x402.Identity{}, err
	}
	return x402.Identity{
		Network: payment.Accepted.Network, Payer: text(signed.from), Nonce: strconv.FormatInt(signed.nonce, 10), Expiry: uint64(signed.expiry),
	}, nil
}

// unmuxed is the address that events give for a payee.
func unmuxed(address xdr.ScAddress) xdr.ScAddress {
	if address.MuxedAccount == nil {
		return address
	}
	account := xdr.AccountId{Type: xdr.PublicKeyTypePublicKeyTypeEd25519, Ed25519: &address.MuxedAccount.Ed25519}
	return xdr.ScAddress{Type: xdr.ScAddressTypeScAddressTypeAccount, AccountId: &account}
}

// text gives "" for the kinds of address that cannot hold money.
func text(address xdr.ScAddress) string {
	encoded, _ := address.String()
	return encoded
}
