package chain

import (
	"sync"

	"github.com/stellar/go-stellar-sdk/xdr"

	"souk/internal/chain/localnet/ledger"
	"souk/internal/chain/localnet/ledgerdb"
	"souk/internal/chain/localnet/settings"
	"souk/internal/chain/localnet/sizedlru"
)

const (
	maxCacheBytes      = 8 << 20
	cacheOverheadBytes = 200 // Roughly what the cache spends on an entry.
)

// Snapshot is the chain as of one commit. It never changes, and holding it delays nobody.
//
// Only the latest state is stored. Before a commit overwrites entries, it leaves their old values with the snapshot
// that it follows, so a reader finds the value of its own time by walking forward. Hold a snapshot only briefly: it
// keeps every later one in memory.
type Snapshot struct {
	ledgerdb.Head
	entries    *entryCache
	superseded chan struct{} // Closed once a later snapshot is the latest.

	// Guarded by the cache's lock.
	overwritten map[ledger.Key]ledger.Entry
	next        *Snapshot
}

// entryCache holds recently used entries of the latest state, absent ones included.
type entryCache struct {
	sync.Mutex
	store   ledger.Reader
	entries *sizedlru.Cache[ledger.Key, ledger.Entry]
}

func firstSnapshot(head ledgerdb.Head, stored ledger.Reader) *Snapshot {
	cache := &entryCache{store: stored, entries: sizedlru.New[ledger.Key, ledger.Entry](maxCacheBytes)}
	return &Snapshot{Head: head, entries: cache, superseded: make(chan struct{})}
}

// Entry implements [ledger.Reader].
func (s *Snapshot) Entry(key ledger.Key) (ledger.Entry, error) {
	if key.Type() == xdr.LedgerEntryTypeConfigSetting {
		return settings.Entries{}.Entry(key)
	}
	cache := s.entries
	cache.Lock()
	entry, found := s.oldValue(key)
	if !found {
		entry, found = cache.entries.Get(key)
	}
	cache.Unlock()
	if found {
		return entry, nil
	}

	entry, err := cache.store.Entry(key)
	if err != nil {
		return ledger.Entry{}, err
	}
	cache.Lock()
	defer cache.Unlock()
	if old, found := s.oldValue(key); found { // A commit overwrote it during our read.
		return old, nil
	}
	cache.put(key, entry)
	return entry, nil
}

func (s *Snapshot) oldValue(key ledger.Key) (ledger.Entry, bool) {
	for ; s != nil; s = s.next {
		if entry, ok := s.overwritten[key]; ok {
			return entry, true
		}
	}
	return ledger.Entry{}, false
}

// preserve saves the values that a commit is about to overwrite. Call it only on the latest snapshot.
func (s *Snapshot) preserve(writes *ledger.Overlay) error {
	overwritten := map[ledger.Key]ledger.Entry{}
	for key := range writes.Writes() {
		var err error
		if overwritten[key], err = s.Entry(key); err != nil {
			return err
		}
	}
	s.entries.Lock()
	defer s.entries.Unlock()
	s.overwritten = overwritten
	return nil
}

// follow returns the snapshot after a commit of the writes.
func (s *Snapshot) follow(head ledgerdb.Head, writes *ledger.Overlay) *Snapshot {
	s.entries.Lock()
	defer s.entries.Unlock()
	for key, entry := range writes.Writes() {
		s.entries.put(key, entry)
	}
	s.next = &Snapshot{Head: head, entries: s.entries, superseded: make(chan struct{})}
	return s.next
}

func (c *entryCache) put(key ledger.Key, entry ledger.Entry) {
	c.entries.Add(key, entry, len(key)+len(entry.XDR)+cacheOverheadBytes)
}
