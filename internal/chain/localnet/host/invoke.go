package host

import (
	"context"

	"github.com/stellar/go-stellar-sdk/xdr"

	"souk/internal/chain/localnet/ledger"
)

// Invocation is a host function to run for real, within its declared resources.
type Invocation struct {
	Ledger      ledger.Info
	Source      xdr.AccountId
	Operation   xdr.InvokeHostFunctionOp
	Resources   xdr.SorobanResources
	Entries     []ledger.Entry // One live or absent entry for each footprint key, read-only keys first.
	Restored    []uint32       // Indexes of the read-write keys whose entries have just left the archive.
	Seed        [32]byte
	Diagnostics bool
}

// Effects is what an invocation did. Its values are XDR. Those after Diagnostics are empty if it failed.
type Effects struct {
	Failure      string
	Instructions int64
	MemoryBytes  int64
	Diagnostics  [][]byte
	ReturnValue  []byte
	Events       [][]byte
	Rent         int64
	Changes      []Change
}

// Change is the final state of a footprint entry. Of a read-only one, only the lifetime is given.
type Change struct {
	Key      ledger.Key
	ReadOnly bool
	Entry    ledger.Entry
}

// Invoke runs a host function. The host limits instructions and memory; every other limit is the caller's to check.
func (p *Pool) Invoke(ctx context.Context, call Invocation) (Effects, error) {
	var request writer
	request.ledger(call.Ledger)
	request.xdr(call.Operation.HostFunction)
	request.xdr(call.Resources)
	request.uint32(uint32(call.Resources.Instructions))
	request.count(len(call.Restored))
	for _, index := range call.Restored {
		request.uint32(index)
	}
	request.xdr(call.Source)
	request.count(len(call.Operation.Auth))
	for _, entry := range call.Operation.Auth {
		request.xdr(entry)
	}
	request.count(len(call.Entries))
	for _, entry := range call.Entries {
		request.opaque(entry.XDR)
		request.uint32(entry.LiveUntil)
	}
	request.hash(call.Seed)
	request.bool(call.Diagnostics)
	reply, err := p.call(ctx, "invoke", &request, nil)
	if err != nil {
		return Effects{}, err
	}

	effects := Effects{
		Failure:      string(reply.bytes()),
		Instructions: reply.int64(),
		MemoryBytes:  reply.int64(),
		Diagnostics:  list(reply, reply.bytes),
	}
	if effects.Failure == "" {
		effects.ReturnValue = reply.bytes()
		effects.Events = list(reply, reply.bytes)
		effects.Rent = reply.int64()
		effects.Changes = list(reply, func() Change {
			return Change{
				Key:      ledger.Key(reply.bytes()),
				ReadOnly: reply.uint32() != 0,
				Entry:    ledger.Entry{XDR: reply.bytes(), LiveUntil: reply.uint32()},
			}
		})
	}
	return effects, reply.finish()
}
