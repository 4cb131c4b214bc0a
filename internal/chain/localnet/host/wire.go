package host

import (
	"encoding"
	"encoding/binary"
	"errors"

	"github.com/stellar/go-stellar-sdk/network"

	"souk/internal/chain/localnet/ledger"
	"souk/internal/chain/localnet/settings"
)

var networkID = network.ID(settings.Passphrase)

// writer builds a request from XDR primitives.
type writer struct{ encoded []byte }

func (w *writer) uint32(value uint32) { w.encoded = binary.BigEndian.AppendUint32(w.encoded, value) }
func (w *writer) count(n int)         { w.uint32(uint32(n)) }
func (w *writer) hash(hash [32]byte)  { w.encoded = append(w.encoded, hash[:]...) }

func (w *writer) bool(value bool) {
	if value {
		w.uint32(1)
	} else {
		w.uint32(0)
	}
}

// opaque writes XDR, which needs no padding.
func (w *writer) opaque(encoded []byte) {
	w.count(len(encoded))
	w.encoded = append(w.encoded, encoded...)
}

func (w *writer) xdr(value encoding.BinaryMarshaler) { w.opaque(ledger.Encode(value)) }

func (w *writer) ledger(info ledger.Info) {
	w.uint32(settings.Protocol)
	w.uint32(info.Sequence)
	w.encoded = binary.BigEndian.AppendUint64(w.encoded, uint64(info.CloseTime))
	w.hash(networkID)
	w.uint32(settings.BaseReserve)
}

// reader takes a reply apart. Past its end it returns zeros, and finish reports that.
type reader struct {
	rest  []byte
	short bool
}

func (r *reader) take(n int) []byte {
	if n < 0 || n > len(r.rest) {
		r.rest, r.short = nil, true
		return nil
	}
	taken := r.rest[:n:n]
	r.rest = r.rest[n:]
	return taken
}

func (r *reader) uint32() uint32 {
	if word := r.take(4); word != nil {
		return binary.BigEndian.Uint32(word)
	}
	return 0
}

func (r *reader) int64() int64 { return int64(r.uint32())<<32 | int64(r.uint32()) }

func (r *reader) bytes() []byte {
	value := r.take(int(r.uint32()))
	r.take(-len(value) & 3)
	return value
}

func (r *reader) finish() error {
	if r.short || len(r.rest) > 0 {
		return errors.New("the Soroban host's reply is malformed")
	}
	return nil
}

func list[T any](r *reader, item func() T) []T {
	var items []T
	for n := r.uint32(); n > 0 && !r.short; n-- {
		items = append(items, item())
	}
	return items
}
