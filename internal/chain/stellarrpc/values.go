package stellarrpc

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"math"

	"github.com/stellar/go-stellar-sdk/strkey"
	"github.com/stellar/go-stellar-sdk/xdr"
	xdr3 "github.com/stellar/go-xdr/xdr3"
)

// ParseAddress reads an account (G…), a contract (C…) or a muxed account (M…).
func ParseAddress(text string) (xdr.ScAddress, error) {
	if raw, err := strkey.Decode(strkey.VersionByteContract, text); err == nil && len(raw) == len(xdr.ContractId{}) {
		return xdr.ScAddress{Type: xdr.ScAddressTypeScAddressTypeContract, ContractId: new(xdr.ContractId(raw))}, nil
	}
	account, err := xdr.AddressToMuxedAccount(text)
	if err != nil {
		return xdr.ScAddress{}, fmt.Errorf("%.70q is not a Stellar address", text)
	}
	if muxed, ok := account.GetMed25519(); ok {
		return xdr.ScAddress{
			Type:         xdr.ScAddressTypeScAddressTypeMuxedAccount,
			MuxedAccount: &xdr.MuxedEd25519Account{Id: muxed.Id, Ed25519: muxed.Ed25519},
		}, nil
	}
	return xdr.ScAddress{Type: xdr.ScAddressTypeScAddressTypeAccount, AccountId: new(account.ToAccountId())}, nil
}

// AddressValue wraps an address as a contract value.
func AddressValue(address xdr.ScAddress) xdr.ScVal {
	return xdr.ScVal{Type: xdr.ScValTypeScvAddress, Address: &address}
}

// SymbolValue wraps a symbol as a contract value.
func SymbolValue(symbol string) xdr.ScVal {
	return xdr.ScVal{Type: xdr.ScValTypeScvSymbol, Sym: new(xdr.ScSymbol(symbol))}
}

// BytesValue wraps bytes as a contract value.
func BytesValue(data []byte) xdr.ScVal {
	return xdr.ScVal{Type: xdr.ScValTypeScvBytes, Bytes: new(xdr.ScBytes(data))}
}

// VecValue wraps a list as a contract value.
func VecValue(items ...xdr.ScVal) xdr.ScVal {
	return xdr.ScVal{Type: xdr.ScValTypeScvVec, Vec: new(new(xdr.ScVec(items)))}
}

// MapValue wraps entries, which must be sorted by key, as a contract value.
func MapValue(entries ...xdr.ScMapEntry) xdr.ScVal {
	return xdr.ScVal{Type: xdr.ScValTypeScvMap, Map: new(new(xdr.ScMap(entries)))}
}

// Field is one field of a contract's struct, for [MapValue].
func Field(name string, value xdr.ScVal) xdr.ScMapEntry {
	return xdr.ScMapEntry{Key: SymbolValue(name), Val: value}
}

// U32Value wraps a number as a u32.
func U32Value(n uint32) xdr.ScVal {
	return xdr.ScVal{Type: xdr.ScValTypeScvU32, U32: new(xdr.Uint32(n))}
}

// AmountValue wraps an amount, which is never negative, as an i128.
func AmountValue(amount int64) xdr.ScVal {
	return xdr.ScVal{Type: xdr.ScValTypeScvI128, I128: &xdr.Int128Parts{Lo: xdr.Uint64(amount)}}
}

// AmountOf reads an i128 that is neither negative nor beyond 64 bits.
func AmountOf(value xdr.ScVal) (int64, bool) {
	parts, ok := value.GetI128()
	if !ok || parts.Hi != 0 || parts.Lo > math.MaxInt64 {
		return 0, false
	}
	return int64(parts.Lo), true
}

// AddressOf reads an address as text.
func AddressOf(value xdr.ScVal) (string, bool) {
	address, ok := value.GetAddress()
	if !ok {
		return "", false
	}
	text, err := address.String()
	return text, err == nil
}

// Call is the host function that invokes a contract.
func Call(contract xdr.ScAddress, function string, args ...xdr.ScVal) xdr.HostFunction {
	return xdr.HostFunction{
		Type:           xdr.HostFunctionTypeHostFunctionTypeInvokeContract,
		InvokeContract: &xdr.InvokeContractArgs{ContractAddress: contract, FunctionName: xdr.ScSymbol(function), Args: args},
	}
}

// DecodeXDR reads exactly one value in base64, as the SDK's SafeUnmarshalBase64 does but without its layers of readers.
func DecodeXDR(text string, into xdr.DecoderFrom) error {
	encoded, err := base64.StdEncoding.DecodeString(text)
	if err != nil {
		return err
	}
	// The input's length keeps a claimed length from choosing how much we allocate.
	limits := xdr.DecodeOptions{MaxDepth: xdr3.DecodeDefaultMaxDepth, MaxInputLen: len(encoded)}
	read, err := xdr.UnmarshalWithOptions(bytes.NewReader(encoded), into, limits)
	if err == nil && read != len(encoded) {
		return fmt.Errorf("%d bytes follow the value", len(encoded)-read)
	}
	return err
}
