package custody

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"time"

	"github.com/stellar/go-stellar-sdk/xdr"

	"souk/internal/chain/stellarrpc"
)

// encoder writes a contract's values, and keeps the first error.
type encoder struct{ err error }

func (e *encoder) address(whose, text string) xdr.ScVal {
	address, err := stellarrpc.ParseAddress(text)
	if (err != nil || address.MuxedAccount != nil) && e.err == nil {
		e.err = fmt.Errorf("%w: the %s %.70q is not an account (G…) or a contract (C…)", ErrInvalidTerms, whose, text)
	}
	return stellarrpc.AddressValue(address)
}

func (e *encoder) seconds(what string, period, least, most time.Duration) xdr.ScVal {
	if (period < least || period > most || period%time.Second != 0) && e.err == nil {
		e.err = fmt.Errorf("%w: the %s must be whole seconds from %s to %s, not %s", ErrInvalidTerms, what, least, most, period)
	}
	return stellarrpc.U32Value(uint32(period / time.Second))
}

func seconds(d *stellarrpc.Decoder, v xdr.ScVal) time.Duration {
	return time.Duration(d.Integer(v)) * time.Second
}

// variant reads a numbered enum, whose names are in the order of their numbers.
func variant[T any](d *stellarrpc.Decoder, v xdr.ScVal, names []T) T {
	number := d.Integer(v)
	known := number >= 0 && number < int64(len(names))
	if d.Expect(known, "a known state"); !known {
		number = 0
	}
	return names[number]
}

// Hash is an id or a SHA-256. It is hex in text and JSON.
type Hash [32]byte

func (h Hash) String() string { return hex.EncodeToString(h[:]) }

// MarshalText implements encoding.TextMarshaler.
func (h Hash) MarshalText() ([]byte, error) { return []byte(h.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (h *Hash) UnmarshalText(text []byte) error {
	raw, err := hex.DecodeString(string(text))
	if err != nil || len(raw) != len(h) {
		return fmt.Errorf("%.70q is not 64 hex digits", text)
	}
	*h = Hash(raw)
	return nil
}

func (h Hash) value() xdr.ScVal { return stellarrpc.BytesValue(h[:]) }

// idOf is the id under which a contract keeps these terms.
func idOf(terms xdr.ScVal) (Hash, error) {
	encoded, err := terms.MarshalBinary()
	return sha256.Sum256(encoded), err
}

// tuple is Decoder.Fields for a list, whose items have these names.
func tuple(d *stellarrpc.Decoder, v xdr.ScVal, names ...string) func(name string) xdr.ScVal {
	items := d.List(v)
	d.Expect(len(items) == len(names), fmt.Sprintf("a list of %d", len(names)))
	fields := make([]xdr.ScMapEntry, min(len(items), len(names)))
	for i := range fields {
		fields[i] = stellarrpc.Field(names[i], items[i])
	}
	return d.Fields(stellarrpc.MapValue(fields...))
}
