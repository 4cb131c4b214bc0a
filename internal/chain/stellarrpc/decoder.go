package stellarrpc

import (
	"fmt"
	"math"

	"github.com/stellar/go-stellar-sdk/xdr"
)

// Decoder reads a contract's values. It keeps the first error and gives zero values after it, so that a struct can be
// read in one expression. Fields that it is not asked for are ignored, which lets an upgraded contract add some.
type Decoder struct{ Err error }

// Expect fails the decoding unless ok.
func (d *Decoder) Expect(ok bool, what string) {
	if !ok && d.Err == nil {
		d.Err = fmt.Errorf("expected %s", what)
	}
}

// Fields returns a getter for a struct's fields.
func (d *Decoder) Fields(v xdr.ScVal) func(name string) xdr.ScVal {
	entries, _ := v.GetMap()
	return func(name string) xdr.ScVal {
		if entries != nil {
			for _, entry := range *entries {
				if key, _ := entry.Key.GetSym(); string(key) == name {
					return entry.Val
				}
			}
		}
		d.Expect(false, "the field "+name)
		return xdr.ScVal{Type: xdr.ScValTypeScvVoid}
	}
}

// List reads a vector.
func (d *Decoder) List(v xdr.ScVal) []xdr.ScVal {
	items, _ := v.GetVec()
	if d.Expect(items != nil, "a list"); items == nil {
		return nil
	}
	return *items
}

// Text reads a string.
func (d *Decoder) Text(v xdr.ScVal) string {
	text, ok := v.GetStr()
	d.Expect(ok, "a string")
	return string(text)
}

// Address reads an address as text.
func (d *Decoder) Address(v xdr.ScVal) string {
	address, ok := AddressOf(v)
	d.Expect(ok, "an address")
	return address
}

// Boolean reads a boolean.
func (d *Decoder) Boolean(v xdr.ScVal) bool {
	b, ok := v.GetB()
	d.Expect(ok, "a boolean")
	return b
}

// Integer reads a u32, u64 or i64.
func (d *Decoder) Integer(v xdr.ScVal) int64 {
	if n, ok := v.GetU32(); ok {
		return int64(n)
	}
	if n, ok := v.GetU64(); ok && n <= math.MaxInt64 {
		return int64(n)
	}
	n, ok := v.GetI64()
	d.Expect(ok, "an integer that fits in 64 signed bits")
	return int64(n)
}

// Hash reads 32 bytes.
func (d *Decoder) Hash(v xdr.ScVal) (hash [32]byte) {
	raw, _ := v.GetBytes()
	d.Expect(len(raw) == len(hash), "32 bytes")
	copy(hash[:], raw)
	return hash
}

// Amount reads an i128 as [AmountOf] does.
func (d *Decoder) Amount(v xdr.ScVal) int64 {
	amount, ok := AmountOf(v)
	d.Expect(ok, "an amount")
	return amount
}
