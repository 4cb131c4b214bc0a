package apply

import (
	"bytes"
	"crypto/sha256"

	"github.com/stellar/go-stellar-sdk/xdr"

	"souk/internal/chain/localnet/ledger"
)

// changes describes the layer's writes as a transaction's meta does, where a lifetime is an entry of its own.
func (s *state) changes() xdr.LedgerEntryChanges {
	var changes xdr.LedgerEntryChanges
	for key, after := range s.Writes() {
		before := s.getFrom(s.base, key)
		if before.Expired(s.ledger.Sequence) {
			before.LiveUntil = restoredUntil(s.ledger)
			changes = append(changes,
				xdr.LedgerEntryChange{Type: xdr.LedgerEntryChangeTypeLedgerEntryRestored, Restored: s.entryOrNil(before)},
				xdr.LedgerEntryChange{Type: xdr.LedgerEntryChangeTypeLedgerEntryRestored, Restored: s.lifetimeOrNil(key, before)},
			)
		}
		if !bytes.Equal(before.XDR, after.XDR) {
			changes = append(changes, s.transition(s.entryOrNil(before), s.entryOrNil(after))...)
		}
		if before.LiveUntil != after.LiveUntil {
			changes = append(changes, s.transition(s.lifetimeOrNil(key, before), s.lifetimeOrNil(key, after))...)
		}
	}
	return changes
}

func (s *state) transition(before, after *xdr.LedgerEntry) xdr.LedgerEntryChanges {
	if *s.err != nil {
		return nil
	}
	if before == nil {
		return xdr.LedgerEntryChanges{{Type: xdr.LedgerEntryChangeTypeLedgerEntryCreated, Created: after}}
	}
	was := xdr.LedgerEntryChange{Type: xdr.LedgerEntryChangeTypeLedgerEntryState, State: before}
	if after == nil {
		key, err := before.LedgerKey()
		s.fail(err)
		return xdr.LedgerEntryChanges{was, {Type: xdr.LedgerEntryChangeTypeLedgerEntryRemoved, Removed: &key}}
	}
	return xdr.LedgerEntryChanges{was, {Type: xdr.LedgerEntryChangeTypeLedgerEntryUpdated, Updated: after}}
}

func (s *state) entryOrNil(entry ledger.Entry) *xdr.LedgerEntry {
	if !entry.Exists() {
		return nil
	}
	return new(s.decode(entry))
}

func (s *state) lifetimeOrNil(key ledger.Key, entry ledger.Entry) *xdr.LedgerEntry {
	if !entry.Exists() {
		return nil
	}
	ttl := xdr.TtlEntry{KeyHash: sha256.Sum256([]byte(key)), LiveUntilLedgerSeq: xdr.Uint32(entry.LiveUntil)}
	return &xdr.LedgerEntry{
		LastModifiedLedgerSeq: xdr.Uint32(s.ledger.Sequence),
		Data:                  xdr.LedgerEntryData{Type: xdr.LedgerEntryTypeTtl, Ttl: &ttl},
	}
}
