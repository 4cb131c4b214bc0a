// Package ledger holds the types for ledger state that the parts of the local network share.
package ledger

import (
	"encoding"
	"encoding/binary"
	"fmt"

	"github.com/stellar/go-stellar-sdk/xdr"
)

// Info is what a transaction can see of the ledger that it runs in.
type Info struct {
	Sequence  uint32
	CloseTime int64 // Unix seconds.
}

// Key is the XDR of a LedgerKey.
type Key string

// KeyOf encodes a key.
func KeyOf(key xdr.LedgerKey) Key { return Key(Encode(key)) }

// AccountKey names an account.
func AccountKey(id xdr.AccountId) Key {
	return KeyOf(xdr.LedgerKey{Type: xdr.LedgerEntryTypeAccount, Account: &xdr.LedgerKeyAccount{AccountId: id}})
}

// TrustlineKey names an account's trustline to an asset.
func TrustlineKey(id xdr.AccountId, asset xdr.Asset) Key {
	line := xdr.LedgerKeyTrustLine{AccountId: id, Asset: asset.ToTrustLineAsset()}
	return KeyOf(xdr.LedgerKey{Type: xdr.LedgerEntryTypeTrustline, TrustLine: &line})
}

// Type is the kind of entry that the key names.
func (k Key) Type() xdr.LedgerEntryType {
	return xdr.LedgerEntryType(binary.BigEndian.Uint32([]byte(k[:4])))
}

// PaysRent reports whether the key names contract data or code, the entries that have a lifetime.
func (k Key) PaysRent() bool {
	return k.Type() == xdr.LedgerEntryTypeContractData || k.Type() == xdr.LedgerEntryTypeContractCode
}

// Temporary reports whether the entry vanishes at the end of its lifetime, where others are archived.
func (k Key) Temporary() bool {
	durability := xdr.ContractDataDurability(binary.BigEndian.Uint32([]byte(k[len(k)-4:])))
	return k.Type() == xdr.LedgerEntryTypeContractData && durability == xdr.ContractDataDurabilityTemporary
}

// Persistent reports whether the entry is archived at the end of its lifetime.
func (k Key) Persistent() bool { return k.PaysRent() && !k.Temporary() }

// Entry is a stored ledger entry. The zero value is an absent one. Its bytes are shared, and never changed.
type Entry struct {
	XDR       []byte // A LedgerEntry.
	LiveUntil uint32 // The last ledger of its lifetime; 0 if it pays no rent.
}

// Exists reports whether there is an entry, live or not.
func (e Entry) Exists() bool { return len(e.XDR) > 0 }

// Expired reports whether the entry's lifetime ended before the given ledger.
func (e Entry) Expired(sequence uint32) bool { return e.LiveUntil != 0 && e.LiveUntil < sequence }

// Decode parses an entry that exists.
func (e Entry) Decode() (xdr.LedgerEntry, error) {
	var entry xdr.LedgerEntry
	if err := entry.UnmarshalBinary(e.XDR); err != nil {
		return entry, fmt.Errorf("decode a ledger entry: %w", err)
	}
	return entry, nil
}

// Reader reads one consistent state of the ledger, expired entries included.
type Reader interface {
	Entry(Key) (Entry, error)
}

// Encode returns the XDR of a value that was decoded from XDR or built by us, so that only a bug can make it fail.
func Encode(value encoding.BinaryMarshaler) []byte {
	encoded, err := value.MarshalBinary()
	if err != nil {
		panic(fmt.Sprintf("encode %T: %v", value, err))
	}
	return encoded
}
