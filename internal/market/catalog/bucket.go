package catalog

import (
	"cmp"
	"sync"
	"sync/atomic"

	"github.com/tidwall/btree"

	"souk/internal/chain/registry"
)

// Order sorts agents, and calls no two of them equal. Its values must be comparable, and few: a bucket stays sorted in
// every order that it has been asked for.
type Order interface {
	Compare(a, b registry.Agent) int
}

type byRegistration struct{}

func (byRegistration) Compare(a, b registry.Agent) int { return cmp.Compare(a.Number, b.Number) }

// agentTree is copy-on-write: a copy shares all but the paths to the rows that then change.
type agentTree = btree.BTreeG[*registry.Agent]

func newAgentTree(order Order) *agentTree {
	return btree.NewBTreeG(func(a, b *registry.Agent) bool { return order.Compare(*a, *b) < 0 })
}

// revisions numbers the buckets of all snapshots.
var revisions atomic.Uint64

// bucket is one capability's active agents. Snapshots share it until one of them changes.
type bucket struct {
	revision uint64

	mu    sync.Mutex
	trees map[Order]*agentTree
}

func emptyBucket() *bucket {
	return &bucket{trees: map[Order]*agentTree{byRegistration{}: newAgentTree(byRegistration{})}}
}

// sorted sorts the bucket the first time that an order is asked for. Its successors inherit the result.
func (b *bucket) sorted(order Order) *agentTree {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.trees[order] == nil {
		b.trees[order] = newAgentTree(order)
		b.trees[byRegistration{}].Scan(func(agent *registry.Agent) bool {
			b.trees[order].Set(agent)
			return true
		})
	}
	return b.trees[order]
}

// changed gives the bucket that results from making a change in each order.
func (b *bucket) changed(change func(*agentTree)) *bucket {
	b.mu.Lock()
	defer b.mu.Unlock()
	next := &bucket{revision: revisions.Add(1), trees: make(map[Order]*agentTree, len(b.trees))}
	for order, tree := range b.trees {
		next.trees[order] = tree.Copy()
		change(next.trees[order])
	}
	return next
}
