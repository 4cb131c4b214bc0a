package registry

import (
	"encoding/hex"
	"fmt"
	"math"

	"github.com/stellar/go-stellar-sdk/xdr"

	"souk/internal/chain/stellarrpc"
)

// decoder reads the contract's values. It keeps the first error and gives zero values after it, so
// that a struct can be read in one expression. Fields that it does not know are ignored, which
// lets an upgraded contract add some.
type decoder struct{ err error }

func (d *decoder) expect(ok bool, what string) {
	if !ok && d.err == nil {
		d.err = fmt.Errorf("expected %s", what)
	}
}

func (d *decoder) page(v xdr.ScVal) page {
	get := d.fields(v)
	var p page
	for _, row := range d.list(get("agents")) {
		p.agents = append(p.agents, d.agent(row))
	}
	if next := get("next"); next.Type != xdr.ScValTypeScvVoid {
		p.next = uint32(d.integer(next))
	}
	return p
}

func (d *decoder) agent(v xdr.ScVal) Agent {
	get := d.fields(v)
	return Agent{
		Listing: Listing{
			ID:          d.text(get("id")),
			Capability:  d.text(get("capability")),
			Role:        d.text(get("role")),
			Description: d.text(get("description")),
			Endpoint:    d.text(get("endpoint")),
			Payee:       d.address(get("payee")),
			PriceMicro:  d.integer(get("price_micro")),
			HiresOthers: d.boolean(get("hires_others")),
		},
		Owner:      d.address(get("owner")),
		Reputation: d.integer(get("reputation")),
		JobsDone:   d.integer(get("jobs_done")),
		JobsFailed: d.integer(get("jobs_failed")),
		Active:     d.boolean(get("active")),
		Number:     d.integer(get("number")),
	}
}

func (d *decoder) record(v xdr.ScVal) Record {
	get := d.fields(v)
	record := Record{Number: d.integer(get("number")), Agent: d.text(get("agent")), Job: d.hash(get("job"))}
	record.Outcome, record.Tx = d.outcome(get("outcome"))
	return record
}

func (d *decoder) outcome(v xdr.ScVal) (outcome Outcome, tx string) {
	parts := d.list(v)
	is := func(o Outcome, length int) bool {
		return len(parts) == length && parts[0].Equals(stellarrpc.SymbolValue(variantOf[o]))
	}
	switch {
	case is(Success, 2):
		hash := d.hash(parts[1])
		return Success, hex.EncodeToString(hash[:])
	case is(Failure, 1):
		return Failure, ""
	}
	d.expect(is(Dispute, 1), "an outcome")
	return Dispute, ""
}

// fields returns a getter for a struct's fields.
func (d *decoder) fields(v xdr.ScVal) func(name string) xdr.ScVal {
	entries, _ := v.GetMap()
	return func(name string) xdr.ScVal {
		if entries != nil {
			for _, entry := range *entries {
				if key, _ := entry.Key.GetSym(); string(key) == name {
					return entry.Val
				}
			}
		}
		d.expect(false, "the field "+name)
		return xdr.ScVal{Type: xdr.ScValTypeScvVoid}
	}
}

func (d *decoder) list(v xdr.ScVal) []xdr.ScVal {
	items, _ := v.GetVec()
	if d.expect(items != nil, "a list"); items == nil {
		return nil
	}
	return *items
}

func (d *decoder) text(v xdr.ScVal) string {
	text, ok := v.GetStr()
	d.expect(ok, "a string")
	return string(text)
}

func (d *decoder) address(v xdr.ScVal) string {
	address, ok := stellarrpc.AddressOf(v)
	d.expect(ok, "an address")
	return address
}

func (d *decoder) boolean(v xdr.ScVal) bool {
	b, ok := v.GetB()
	d.expect(ok, "a boolean")
	return b
}

func (d *decoder) integer(v xdr.ScVal) int64 {
	if n, ok := v.GetU32(); ok {
		return int64(n)
	}
	if n, ok := v.GetU64(); ok && n <= math.MaxInt64 {
		return int64(n)
	}
	n, ok := v.GetI64()
	d.expect(ok, "an integer that fits in 64 signed bits")
	return int64(n)
}

func (d *decoder) hash(v xdr.ScVal) (hash [32]byte) {
	raw, _ := v.GetBytes()
	d.expect(len(raw) == len(hash), "32 bytes")
	copy(hash[:], raw)
	return hash
}
