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
		stellarrpc.Field("capability", stringValue(l.Capability)),
		stellarrpc.Field("description", stringValue(l.Description)),
		stellarrpc.Field("endpoint", stringValue(l.Endpoint)),
		stellarrpc.Field("hires_others", boolValue(l.HiresOthers)),
		stellarrpc.Field("id", stringValue(l.ID)),
		stellarrpc.Field("payee", payee),
		stellarrpc.Field("price_micro", i64Value(l.PriceMicro)),
		stellarrpc.Field("role", stringValue(l.Role)),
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
		stellarrpc.Field("agent", stringValue(r.Agent)),
		stellarrpc.Field("job", stellarrpc.BytesValue(r.Job[:])),
		stellarrpc.Field("number", u64Value(r.Number)),
		stellarrpc.Field("outcome", stellarrpc.VecValue(outcome...)),
	), nil
}

func summaryValue(s Summary) xdr.ScVal {
	runs := make([]xdr.ScVal, len(s.Runs))
	for i, jobs := range s.Runs {
		runs[i] = stellarrpc.U32Value(jobs)
	}
	return stellarrpc.MapValue(
		stellarrpc.Field("agent", stringValue(s.Agent)),
		stellarrpc.Field("first", u64Value(s.First)),
		stellarrpc.Field("root", stellarrpc.BytesValue(s.Root[:])),
		stellarrpc.Field("runs", stellarrpc.VecValue(runs...)),
	)
}

func addressValue(whose, text string) (xdr.ScVal, error) {
	if err := checkAddress(whose, text); err != nil {
		return xdr.ScVal{}, err
	}
	address, err := stellarrpc.ParseAddress(text)
	return stellarrpc.AddressValue(address), err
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

func u64Value(n int64) xdr.ScVal {
	return xdr.ScVal{Type: xdr.ScValTypeScvU64, U64: new(xdr.Uint64(n))}
}
