package apply

import (
	"fmt"

	"github.com/stellar/go-stellar-sdk/xdr"

	"souk/internal/chain/localnet/settings"
)

// paymentEvent is the event that the asset's contract would emit for a classic payment (CAP-67).
func paymentEvent(from xdr.AccountId, op xdr.PaymentOp, memo xdr.Memo) xdr.ContractEvent {
	to := op.Destination.ToAccountId()
	name := text(op.Asset.StringCanonical())
	data := amount(int64(op.Amount))
	mints, burns := isIssuer(from, op.Asset), isIssuer(to, op.Asset)
	if burns && !mints {
		return assetEvent(op.Asset, data, symbol("burn"), address(from), name)
	}
	if id, ok := muxedID(op.Destination, memo); ok {
		fields := &xdr.ScMap{{Key: symbol("amount"), Val: data}, {Key: symbol("to_muxed_id"), Val: id}}
		data = xdr.ScVal{Type: xdr.ScValTypeScvMap, Map: &fields}
	}
	if mints && !burns {
		return assetEvent(op.Asset, data, symbol("mint"), address(to), name)
	}
	return assetEvent(op.Asset, data, symbol("transfer"), address(from), address(to), name)
}

// muxedID is what tells a payee's customers apart: the address's own id, or else the memo.
func muxedID(to xdr.MuxedAccount, memo xdr.Memo) (xdr.ScVal, bool) {
	switch {
	case to.Med25519 != nil:
		return xdr.ScVal{Type: xdr.ScValTypeScvU64, U64: &to.Med25519.Id}, true
	case memo.Id != nil:
		return xdr.ScVal{Type: xdr.ScValTypeScvU64, U64: memo.Id}, true
	case memo.Text != nil:
		return text(*memo.Text), true
	case memo.Hash != nil:
		return xdr.ScVal{Type: xdr.ScValTypeScvBytes, Bytes: new(xdr.ScBytes(memo.Hash[:]))}, true
	case memo.RetHash != nil:
		return xdr.ScVal{Type: xdr.ScValTypeScvBytes, Bytes: new(xdr.ScBytes(memo.RetHash[:]))}, true
	}
	return xdr.ScVal{}, false
}

// feeEvent tells of a fee, or with a negative amount of a refund.
func feeEvent(payer xdr.AccountId, fee int64) xdr.ContractEvent {
	return assetEvent(xdr.MustNewNativeAsset(), amount(fee), symbol("fee"), address(payer))
}

func assetEvent(asset xdr.Asset, data xdr.ScVal, topics ...xdr.ScVal) xdr.ContractEvent {
	id, err := asset.ContractID(settings.Passphrase)
	if err != nil {
		panic(fmt.Sprintf("contract id of the checked asset %s: %v", asset, err))
	}
	return xdr.ContractEvent{
		ContractId: new(xdr.ContractId(id)),
		Type:       xdr.ContractEventTypeContract,
		Body:       xdr.ContractEventBody{V0: &xdr.ContractEventV0{Topics: topics, Data: data}},
	}
}

// diagnostic explains a refusal in the form of the host's own error events.
func diagnostic(code xdr.ScErrorCode, message string) xdr.DiagnosticEvent {
	fault := xdr.ScVal{Type: xdr.ScValTypeScvError, Error: &xdr.ScError{Type: xdr.ScErrorTypeSceStorage, Code: &code}}
	body := xdr.ContractEventV0{Topics: []xdr.ScVal{symbol("error"), fault}, Data: text(message)}
	return xdr.DiagnosticEvent{Event: xdr.ContractEvent{Type: xdr.ContractEventTypeDiagnostic, Body: xdr.ContractEventBody{V0: &body}}}
}

func symbol(name string) xdr.ScVal {
	return xdr.ScVal{Type: xdr.ScValTypeScvSymbol, Sym: new(xdr.ScSymbol(name))}
}

func text(value string) xdr.ScVal {
	return xdr.ScVal{Type: xdr.ScValTypeScvString, Str: new(xdr.ScString(value))}
}

func address(id xdr.AccountId) xdr.ScVal {
	account := xdr.ScAddress{Type: xdr.ScAddressTypeScAddressTypeAccount, AccountId: &id}
	return xdr.ScVal{Type: xdr.ScValTypeScvAddress, Address: &account}
}

func amount(value int64) xdr.ScVal {
	return xdr.ScVal{Type: xdr.ScValTypeScvI128, I128: &xdr.Int128Parts{Hi: xdr.Int64(value >> 63), Lo: xdr.Uint64(value)}}
}
