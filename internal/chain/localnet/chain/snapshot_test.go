package chain

import (
	"testing"

	"github.com/stellar/go-stellar-sdk/keypair"
	"github.com/stellar/go-stellar-sdk/xdr"

	"souk/internal/chain/localnet/ledger"
	"souk/internal/chain/localnet/ledgerdb"
)

// disk is a store that can have something happen just before or after a read.
type disk struct {
	entries       map[ledger.Key]ledger.Entry
	before, after func()
}

func (d *disk) Entry(key ledger.Key) (ledger.Entry, error) {
	before, after := d.before, d.after
	d.before, d.after = nil, nil
	if before != nil {
		before()
	}
	entry := d.entries[key]
	if after != nil {
		after()
	}
	return entry, nil
}

func (d *disk) commit(t *testing.T, s *Snapshot, key ledger.Key, value string) *Snapshot {
	writes := ledger.NewOverlay(s)
	writes.Set(key, ledger.Entry{XDR: []byte(value)})
	if err := s.preserve(writes); err != nil {
		t.Fatal(err)
	}
	d.entries[key] = ledger.Entry{XDR: []byte(value)}
	return s.follow(ledgerdb.Head{}, writes)
}

func newKey() ledger.Key { return ledger.AccountKey(xdr.MustAddress(keypair.MustRandom().Address())) }

func sees(t *testing.T, s *Snapshot, key ledger.Key, want string) {
	t.Helper()
	if got, err := s.Entry(key); err != nil || string(got.XDR) != want {
		t.Errorf("the snapshot sees %q (%v), want %q", got.XDR, err, want)
	}
}

func TestSnapshotsKeepTheirValues(t *testing.T) {
	d, key := &disk{entries: map[ledger.Key]ledger.Entry{}}, newKey()
	absent := firstSnapshot(ledgerdb.Head{}, d)
	created := d.commit(t, absent, key, "one")
	huge := newKey()
	overflowed := d.commit(t, created, huge, string(make([]byte, maxCacheBytes)))
	emptied := d.commit(t, overflowed, newKey(), "other")
	changed := d.commit(t, emptied, key, "two")
	deleted := d.commit(t, changed, key, "")
	for s, want := range map[*Snapshot]string{absent: "", created: "one", emptied: "one", changed: "two", deleted: ""} {
		sees(t, s, key, want)
	}
	if _, cached := deleted.entries.entries.Get(huge); cached {
		t.Error("the cache holds an entry beyond its bound")
	}
}

func TestCommitDuringARead(t *testing.T) {
	for _, commitsFirst := range []bool{true, false} {
		key := newKey()
		d := &disk{entries: map[ledger.Key]ledger.Entry{key: {XDR: []byte("old")}}}
		var later *Snapshot
		earlier := firstSnapshot(ledgerdb.Head{}, d)
		if commit := func() { later = d.commit(t, earlier, key, "new") }; commitsFirst {
			d.before = commit
		} else {
			d.after = commit
		}
		sees(t, earlier, key, "old")
		sees(t, later, key, "new")
	}
}
