// Package transfer reads movements of USDC from the chain, for receipts and the audit. It shares no decoding with the
// code that pays, whose work it is there to check.
package transfer

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/stellar/go-stellar-sdk/xdr"

	"souk/internal/chain/stellarrpc"
	"souk/internal/model/money"
	"souk/x402"
)

// Call is a call of an asset contract's transfer, on its payer's signed authorization. A scheme may have a contract make
// it, as an escrow's lock does.
type Call struct {
	Asset, From, To string
	Amount          money.Amount
	Nonce           string
	// Expiry is the last ledger in which the authorization is good.
	Expiry uint32
}

// The transactions that are no Call.
var (
	ErrPlain     = errors.New("it calls no contract")
	errOtherCall = errors.New("it is not one transfer on its payer's signed authorization")
)

// InTransaction reads the Call that a transaction made.
func InTransaction(result stellarrpc.Result) (Call, error) {
	envelope, err := result.Envelope()
	if err != nil {
		return Call{}, err
	}
	return inEnvelope(envelope)
}

// InPayment reads the Call that a payment allows.
func InPayment(payment x402.Payment) (Call, error) {
	var payload struct{ Transaction, AuthorizationEntry string }
	if err := json.Unmarshal(payment.Payload, &payload); err != nil {
		return Call{}, fmt.Errorf("decode a payment: %w", err)
	}
	if payload.AuthorizationEntry != "" {
		var entry xdr.SorobanAuthorizationEntry
		if err := xdr.SafeUnmarshalBase64(payload.AuthorizationEntry, &entry); err != nil {
			return Call{}, fmt.Errorf("decode a payment: %w", err)
		}
		return inDeposit(entry)
	}
	var envelope xdr.TransactionEnvelope
	if err := xdr.SafeUnmarshalBase64(payload.Transaction, &envelope); err != nil {
		return Call{}, fmt.Errorf("decode a payment: %w", err)
	}
	return inEnvelope(envelope)
}

func inEnvelope(envelope xdr.TransactionEnvelope) (Call, error) {
	operations := envelope.Operations()
	at := slices.IndexFunc(operations, func(op xdr.Operation) bool { return op.Body.InvokeHostFunctionOp != nil })
	if at < 0 {
		return Call{}, ErrPlain
	}
	invoke := operations[at].Body.InvokeHostFunctionOp
	switch {
	case len(invoke.Auth) != 1:
		return Call{}, errOtherCall
	case len(invoke.Auth[0].RootInvocation.SubInvocations) > 0:
		return inDeposit(invoke.Auth[0])
	}
	return inTransfer(invoke.HostFunction.InvokeContract, invoke.Auth[0])
}

// inDeposit reads an authorization for a contract to take money for itself.
func inDeposit(entry xdr.SorobanAuthorizationEntry) (Call, error) {
	root := entry.RootInvocation
	if root.Function.ContractFn == nil || len(root.SubInvocations) != 1 {
		return Call{}, errOtherCall
	}
	call, err := inTransfer(root.SubInvocations[0].Function.ContractFn, entry)
	if taker, _ := root.Function.ContractFn.ContractAddress.String(); err == nil && taker != call.To {
		return Call{}, errOtherCall
	}
	return call, err
}

func inTransfer(args *xdr.InvokeContractArgs, entry xdr.SorobanAuthorizationEntry) (Call, error) {
	if args == nil || args.FunctionName != "transfer" || len(args.Args) != 3 {
		return Call{}, errOtherCall
	}
	asset, assetErr := args.ContractAddress.String()
	from, fromOK := stellarrpc.AddressOf(args.Args[0])
	to, toOK := stellarrpc.AddressOf(args.Args[1])
	amount, amountOK := stellarrpc.AmountOf(args.Args[2])
	credentials, signed := stellarrpc.AddressCredentials(entry)
	if assetErr != nil || !fromOK || !toOK || !amountOK || !signed || !credentials.Address.Equals(*args.Args[0].Address) {
		return Call{}, errOtherCall
	}
	return Call{
		Asset: asset, From: from, To: to, Amount: money.Amount(amount),
		Nonce: strconv.FormatInt(int64(credentials.Nonce), 10), Expiry: uint32(credentials.SignatureExpirationLedger),
	}, nil
}

// Mismatch says how a transaction differs from the Call that it should have made, or gives "". Expiry is not compared.
func Mismatch(result stellarrpc.Result, want Call) string {
	if !result.Success {
		return "it failed"
	}
	got, err := InTransaction(result)
	switch {
	case err != nil:
		return err.Error()
	case got.Asset != want.Asset:
		return "it moves another asset, " + got.Asset
	case got.From != want.From || Unmuxed(got.To) != Unmuxed(want.To) || got.Amount != want.Amount:
		return fmt.Sprintf("it moves %s USDC from %s to %s", got.Amount, got.From, got.To)
	case got.Nonce != want.Nonce:
		return "it spends another payment, with the nonce " + got.Nonce
	}
	return ""
}

// Void is the Call that cancels this one: the same nonce, spent on nothing.
func (c Call) Void() Call {
	c.To, c.Amount = c.From, 0
	return c
}

// Unmuxed is the address by which events name a payee.
func Unmuxed(address string) string {
	if len(address) == 0 || address[0] != 'M' {
		return address
	}
	muxed, err := xdr.AddressToMuxedAccount(address)
	if err != nil {
		return address
	}
	account := muxed.ToAccountId()
	return account.Address()
}
