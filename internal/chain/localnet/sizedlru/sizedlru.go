// Package sizedlru bounds a least-recently-used cache by bytes, for values whose sizes differ widely.
package sizedlru

import (
	"math"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

// Cache is not safe for concurrent use.
type Cache[K comparable, V any] struct {
	items           *simplelru.LRU[K, sized[V]]
	bytes, maxBytes int
}

type sized[V any] struct {
	value V
	bytes int
}

// New makes a cache whose values' sizes add up to at most maxBytes.
func New[K comparable, V any](maxBytes int) *Cache[K, V] {
	c := &Cache[K, V]{maxBytes: maxBytes}
	// NewLRU fails only for a size below 1.
	c.items, _ = simplelru.NewLRU(math.MaxInt, func(_ K, evicted sized[V]) { c.bytes -= evicted.bytes })
	return c
}

// Get finds a value, and marks it as recently used.
func (c *Cache[K, V]) Get(key K) (V, bool) {
	item, found := c.items.Get(key)
	return item.value, found
}

// Add stores or replaces a value, and evicts the least recently used until the rest fit.
func (c *Cache[K, V]) Add(key K, value V, bytes int) {
	c.items.Remove(key)
	c.items.Add(key, sized[V]{value, bytes})
	for c.bytes += bytes; c.bytes > c.maxBytes; {
		c.items.RemoveOldest()
	}
}
