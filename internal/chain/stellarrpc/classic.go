package stellarrpc

import (
	"math"

	"github.com/stellar/go-stellar-sdk/xdr"

	"souk/internal/model/money"
)

// CreateAccount is the operation that opens an account with some of the source's XLM.
func CreateAccount(account xdr.AccountId, xlm money.Amount) xdr.Operation {
	return xdr.Operation{Body: xdr.OperationBody{
		Type:            xdr.OperationTypeCreateAccount,
		CreateAccountOp: &xdr.CreateAccountOp{Destination: account, StartingBalance: xdr.Int64(xlm)},
	}}
}

// Trust is the operation that lets the source hold an asset.
func Trust(asset xdr.Asset) xdr.Operation {
	return xdr.Operation{Body: xdr.OperationBody{
		Type:          xdr.OperationTypeChangeTrust,
		ChangeTrustOp: &xdr.ChangeTrustOp{Line: asset.ToChangeTrustAsset(), Limit: math.MaxInt64},
	}}
}

// Pay is the operation that sends an asset.
func Pay(to xdr.MuxedAccount, asset xdr.Asset, amount money.Amount) xdr.Operation {
	return xdr.Operation{Body: xdr.OperationBody{
		Type:      xdr.OperationTypePayment,
		PaymentOp: &xdr.PaymentOp{Destination: to, Asset: asset, Amount: xdr.Int64(amount)},
	}}
}
