package apply

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/stellar/go-stellar-sdk/xdr"

	"souk/internal/chain/localnet/host"
	"souk/internal/chain/localnet/ledger"
	"souk/internal/chain/localnet/settings"
)

const (
	invokeSuccess   = xdr.InvokeHostFunctionResultCodeInvokeHostFunctionSuccess
	invokeOverLimit = xdr.InvokeHostFunctionResultCodeInvokeHostFunctionResourceLimitExceeded
)

// invoke runs a host function. With success it returns the hash of the return value and the events.
func (r *run) invoke(ctx context.Context, s *state, source xdr.AccountId, op xdr.InvokeHostFunctionOp) (xdr.InvokeHostFunctionResultCode, xdr.Hash) {
	call := host.Invocation{
		Ledger:    s.ledger,
		Source:    source,
		Operation: op,
		Resources: r.tx.soroban.Resources,
		Seed:      sha256.Sum256(binary.BigEndian.AppendUint32(r.tx.InnerHash[:], s.ledger.Sequence)),
	}
	if code := r.loadFootprint(s, &call); code != invokeSuccess {
		return code, xdr.Hash{}
	}
	effects, err := r.Host.Invoke(ctx, call)
	if err != nil || effects.Failure != "" {
		s.fail(err)
		return r.explainFailure(ctx, s, call), xdr.Hash{}
	}

	eventBytes := len(effects.ReturnValue)
	for _, event := range effects.Events {
		eventBytes += len(event)
	}
	if r.exceeds(r.writeChanges(s, effects.Changes)) ||
		r.exceeds(over("bytes of events and return value", eventBytes, settings.TxMaxEventBytes)) {
		return invokeOverLimit, xdr.Hash{}
	}
	_, eventFee, err := r.Host.ResourceFee(ctx, host.Usage{EventBytes: uint32(eventBytes)})
	s.fail(err)
	if !r.payRefundable(effects.Rent, eventFee) {
		return xdr.InvokeHostFunctionResultCodeInvokeHostFunctionInsufficientRefundableFee, xdr.Hash{}
	}

	success := xdr.InvokeHostFunctionSuccessPreImage{
		ReturnValue: decodeAll[xdr.ScVal](s, effects.ReturnValue)[0],
		Events:      decodeAll[xdr.ContractEvent](s, effects.Events...),
	}
	if *s.err != nil {
		return xdr.InvokeHostFunctionResultCodeInvokeHostFunctionTrapped, xdr.Hash{}
	}
	r.events, r.meta.SorobanMeta.ReturnValue = success.Events, &success.ReturnValue
	return invokeSuccess, sha256.Sum256(ledger.Encode(success))
}

// exceeds reports whether there is a fault, and explains it.
func (r *run) exceeds(fault string) bool {
	if fault != "" {
		r.explain(xdr.ScErrorCodeScecExceededLimit, fault)
	}
	return fault != ""
}

// loadFootprint gives the call its entries, with the archived ones that the transaction lists brought back to life.
func (r *run) loadFootprint(s *state, call *host.Invocation) xdr.InvokeHostFunctionResultCode {
	footprint := call.Resources.Footprint
	diskBytes := 0
	for i, decoded := range footprintKeys(footprint) {
		key := ledger.KeyOf(decoded)
		entry := s.get(key)
		archived := entry.Expired(s.ledger.Sequence)
		if archived {
			index := i - len(footprint.ReadOnly)
			if index < 0 || !slices.Contains(r.tx.archivedIndexes(), xdr.Uint32(index)) {
				r.explain(xdr.ScErrorCodeScecInvalidInput, fmt.Sprintf("footprint entry %d is archived; simulate again to restore it", i))
				return xdr.InvokeHostFunctionResultCodeInvokeHostFunctionEntryArchived
			}
			entry.LiveUntil = restoredUntil(s.ledger)
			call.Restored = append(call.Restored, uint32(index))
		}
		if archived || !key.PaysRent() {
			diskBytes += len(entry.XDR)
		}
		call.Entries = append(call.Entries, entry)
	}
	if r.exceeds(over("bytes read from disk", diskBytes, int64(call.Resources.DiskReadBytes))) {
		return invokeOverLimit
	}
	return invokeSuccess
}

// explainFailure runs a failed call again with diagnostics, which would slow down every call that succeeds.
func (r *run) explainFailure(ctx context.Context, s *state, call host.Invocation) xdr.InvokeHostFunctionResultCode {
	if *s.err == nil {
		call.Diagnostics = true
		effects, err := r.Host.Invoke(ctx, call)
		s.fail(err)
		r.meta.DiagnosticEvents = decodeAll[xdr.DiagnosticEvent](s, effects.Diagnostics...)
		if r.exceeds(over("instructions", effects.Instructions, int64(call.Resources.Instructions))) ||
			r.exceeds(over("bytes of memory", effects.MemoryBytes, settings.TxMaxMemoryBytes)) {
			return invokeOverLimit
		}
		r.explain(xdr.ScErrorCodeScecInvalidAction, "the host function failed with "+effects.Failure)
	}
	return xdr.InvokeHostFunctionResultCodeInvokeHostFunctionTrapped
}

// writeChanges stores what the host changed, and returns the limit that this breaks, if any.
func (r *run) writeChanges(s *state, changes []host.Change) (fault string) {
	written := 0
	for _, change := range changes {
		key, entry := change.Key, change.Entry
		switch {
		case change.ReadOnly:
			if current := s.get(key); current.Exists() && entry.LiveUntil > current.LiveUntil {
				s.Set(key, ledger.Entry{XDR: current.XDR, LiveUntil: entry.LiveUntil})
			}
		case !entry.Exists():
			s.Set(key, ledger.Entry{})
		default:
			if fault := s.sizeFault(key, entry); fault != "" {
				return fault
			}
			written += len(entry.XDR)
			entry.XDR = bytes.Clone(entry.XDR)
			binary.BigEndian.PutUint32(entry.XDR, s.ledger.Sequence) // An entry starts with the ledger that last modified it.
			s.Set(key, entry)
		}
	}
	return over("bytes written", written, int64(r.tx.soroban.Resources.WriteBytes))
}

func (s *state) sizeFault(key ledger.Key, entry ledger.Entry) string {
	if key.Type() == xdr.LedgerEntryTypeContractData {
		return over("bytes in one entry", len(entry.XDR), settings.MaxDataBytes)
	}
	if code := s.decode(entry).Data.ContractCode; code != nil {
		return over("bytes of Wasm", len(code.Code), settings.MaxWasmBytes)
	}
	return ""
}

func decodeAll[T any, P interface {
	*T
	encoding.BinaryUnmarshaler
}](s *state, encoded ...[]byte) []T {
	values := make([]T, len(encoded))
	for i := range encoded {
		s.fail(P(&values[i]).UnmarshalBinary(encoded[i]))
	}
	return values
}
