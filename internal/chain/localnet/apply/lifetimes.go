package apply

import (
	"context"

	"github.com/stellar/go-stellar-sdk/xdr"

	"souk/internal/chain/localnet/host"
	"souk/internal/chain/localnet/ledger"
	"souk/internal/chain/localnet/settings"
)

// restoredUntil is the end of the lifetime that an entry gets when it leaves the archive.
func restoredUntil(info ledger.Info) uint32 { return info.Sequence + settings.MinPersistentTTL - 1 }

func checkExtend(footprint xdr.LedgerFootprint, op xdr.ExtendFootprintTtlOp) xdr.ExtendFootprintTtlResultCode {
	if len(footprint.ReadWrite) > 0 || op.ExtendTo >= settings.MaxTTL || !all(footprint.ReadOnly, ledger.Key.PaysRent) {
		return xdr.ExtendFootprintTtlResultCodeExtendFootprintTtlMalformed
	}
	return xdr.ExtendFootprintTtlResultCodeExtendFootprintTtlSuccess
}

// extend passes over entries that are absent, archived or already long-lived enough.
func (r *run) extend(ctx context.Context, s *state, op xdr.ExtendFootprintTtlOp) xdr.ExtendFootprintTtlResultCode {
	until := s.ledger.Sequence + uint32(op.ExtendTo)
	var extensions []host.Extension
	for _, decoded := range r.tx.soroban.Resources.Footprint.ReadOnly {
		key := ledger.KeyOf(decoded)
		if entry := s.get(key); entry.Exists() && !entry.Expired(s.ledger.Sequence) && entry.LiveUntil < until {
			extensions = append(extensions, host.Extension{Entry: entry, LiveUntil: until})
			s.Set(key, ledger.Entry{XDR: entry.XDR, LiveUntil: until})
		}
	}
	if !r.payRent(ctx, s, extensions) {
		return xdr.ExtendFootprintTtlResultCodeExtendFootprintTtlInsufficientRefundableFee
	}
	return xdr.ExtendFootprintTtlResultCodeExtendFootprintTtlSuccess
}

func checkRestore(footprint xdr.LedgerFootprint) xdr.RestoreFootprintResultCode {
	if len(footprint.ReadOnly) > 0 || !all(footprint.ReadWrite, ledger.Key.Persistent) {
		return xdr.RestoreFootprintResultCodeRestoreFootprintMalformed
	}
	return xdr.RestoreFootprintResultCodeRestoreFootprintSuccess
}

// restore passes over entries that are absent or live.
func (r *run) restore(ctx context.Context, s *state) xdr.RestoreFootprintResultCode {
	resources, until := r.tx.soroban.Resources, restoredUntil(s.ledger)
	var extensions []host.Extension
	size := 0
	for _, decoded := range resources.Footprint.ReadWrite {
		key := ledger.KeyOf(decoded)
		if entry := s.get(key); entry.Expired(s.ledger.Sequence) {
			size += len(entry.XDR)
			extensions = append(extensions, host.Extension{Entry: ledger.Entry{XDR: entry.XDR}, LiveUntil: until})
			s.Set(key, ledger.Entry{XDR: entry.XDR, LiveUntil: until})
		}
	}
	if r.exceeds(over("bytes read from disk", size, int64(resources.DiskReadBytes))) ||
		r.exceeds(over("bytes written", size, int64(resources.WriteBytes))) {
		return xdr.RestoreFootprintResultCodeRestoreFootprintResourceLimitExceeded
	}
	if !r.payRent(ctx, s, extensions) {
		return xdr.RestoreFootprintResultCodeRestoreFootprintInsufficientRefundableFee
	}
	return xdr.RestoreFootprintResultCodeRestoreFootprintSuccess
}

func (r *run) payRent(ctx context.Context, s *state, extensions []host.Extension) bool {
	rent, err := r.Host.RentFee(ctx, s.ledger.Sequence, extensions)
	s.fail(err)
	return r.payRefundable(rent, 0)
}

func all(keys []xdr.LedgerKey, holds func(ledger.Key) bool) bool {
	for _, key := range keys {
		if !holds(ledger.KeyOf(key)) {
			return false
		}
	}
	return true
}
