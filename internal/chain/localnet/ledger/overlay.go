package ledger

import "iter"

// Overlay collects writes on top of a state that it leaves untouched.
type Overlay struct {
	base    Reader
	entries map[Key]Entry
	order   []Key
}

// NewOverlay returns an overlay with no writes.
func NewOverlay(base Reader) *Overlay {
	return &Overlay{base: base, entries: map[Key]Entry{}}
}

// Entry implements [Reader].
func (o *Overlay) Entry(key Key) (Entry, error) {
	if entry, ok := o.entries[key]; ok {
		return entry, nil
	}
	return o.base.Entry(key)
}

// Set writes an entry; the zero entry deletes.
func (o *Overlay) Set(key Key, entry Entry) {
	if _, ok := o.entries[key]; !ok {
		o.order = append(o.order, key)
	}
	o.entries[key] = entry
}

// Writes yields the last value of each key that was set, in the order of their first writes.
func (o *Overlay) Writes() iter.Seq2[Key, Entry] {
	return func(yield func(Key, Entry) bool) {
		for _, key := range o.order {
			if !yield(key, o.entries[key]) {
				return
			}
		}
	}
}

// Absorb takes over another overlay's writes.
func (o *Overlay) Absorb(other *Overlay) {
	for key, entry := range other.Writes() {
		o.Set(key, entry)
	}
}
