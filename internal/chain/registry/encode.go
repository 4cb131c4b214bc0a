package registry

import (
	"encoding/hex"

	"github.com/stellar/go-stellar-sdk/xdr"

	"souk/internal/chain/stellarrpc"
)

// variantOf names the variants of the contract's Outcome.
var variantOf = map[Outcome]string{Success: "Success", Failure: "Failure", Dispute: "Dispute"}

// A contract's struct is a map, and the host takes its fields only in the order of their names.

func listingValue(l Listing) (xdr.ScVal, error) {
	payee, err := addressValue("payee", l.Payee)
	if err != nil {
		return xdr.ScVal{}, err
	}
	return stellarrpc.MapValue(
		field("capability", stringValue(l.Capability)),
		field("description", stringValue(l.Description)),
		field("endpoint", stringValue(l.Endpoint)),
		field("hires_others", boolValue(l.HiresOthers)),
		field("id", stringValue(l.ID)),
		field("payee", payee),
		field("price_micro", i64Value(l.PriceMicro)),
		field("role", stringValue(l.Role)),
	), nil
}

func recordValue(r Record) (xdr.ScVal, error) {
	if err := r.Validate(); err != nil {
		return xdr.ScVal{}, err
	}
	outcome := []xdr.ScVal{stellarrpc.SymbolValue(variantOf[r.Outcome])}
	if r.Outcome == Success {
		tx, _ := hex.DecodeString(r.Tx) // Validate has read it.
		outcome = append(outcome, stellarrpc.BytesValue(tx))
	}
	return stellarrpc.MapValue(
		field("agent", stringValue(r.Agent)),
		field("job", stellarrpc.BytesValue(r.Job[:])),
		field("number", xdr.ScVal{Type: xdr.ScValTypeScvU64, U64: new(xdr.Uint64(r.Number))}),
		field("outcome", stellarrpc.VecValue(outcome...)),
	), nil
}

func addressValue(whose, text string) (xdr.ScVal, error) {
	if err := checkAddress(whose, text); err != nil {
		return xdr.ScVal{}, err
	}
	address, err := stellarrpc.ParseAddress(text)
	return stellarrpc.AddressValue(address), err
}

func field(name string, value xdr.ScVal) xdr.ScMapEntry {
	return xdr.ScMapEntry{Key: stellarrpc.SymbolValue(name), Val: value}
}

func stringValue(s string) xdr.ScVal {
	return xdr.ScVal{Type: xdr.ScValTypeScvString, Str: new(xdr.ScString(s))}
}

func boolValue(b bool) xdr.ScVal {
	return xdr.ScVal{Type: xdr.ScValTypeScvBool, B: &b}
}

func i64Value(n int64) xdr.ScVal {
	return xdr.ScVal{Type: xdr.ScValTypeScvI64, I64: new(xdr.Int64(n))}
}

func u32Value(n uint32) xdr.ScVal {
	return xdr.ScVal{Type: xdr.ScValTypeScvU32, U32: new(xdr.Uint32(n))}
}
