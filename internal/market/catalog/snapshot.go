package catalog

import (
	"iter"
	"slices"
	"time"

	"github.com/tidwall/btree"

	"souk/internal/chain/registry"
)

// Snapshot is the whole registry at one moment. It never changes, and the slices that it returns
// are the caller's own.
type Snapshot struct {
	// Ledger is the latest ledger that it reflects, and SyncedAt when that was known to be the
	// latest. Both are zero until the first sync.
	Ledger   uint32
	SyncedAt time.Time

	// The trees are copy-on-write: a snapshot shares with the one before it all but the paths to
	// the rows that changed.
	byID    *agentTree
	buckets *btree.BTreeG[namedBucket] // Those that have an active agent.
}

type namedBucket struct {
	capability string
	*bucket
}

func emptySnapshot() *Snapshot {
	return &Snapshot{
		byID:    btree.NewBTreeG(func(a, b *registry.Agent) bool { return a.ID < b.ID }),
		buckets: btree.NewBTreeG(func(a, b namedBucket) bool { return a.capability < b.capability }),
	}
}

// Agent finds a row, active or retired.
func (s *Snapshot) Agent(id string) (registry.Agent, bool) {
	agent, ok := s.byID.Get(&registry.Agent{Listing: registry.Listing{ID: id}})
	if !ok {
		return registry.Agent{}, false
	}
	return *agent, true
}

// Bucket lists a capability's active agents, in the order of registration.
func (s *Snapshot) Bucket(capability string) []registry.Agent {
	return slices.Collect(s.Sorted(capability, byRegistration{}))
}

// Sorted goes through a capability's active agents in an order. Taking the first few costs little however many there are.
func (s *Snapshot) Sorted(capability string, order Order) iter.Seq[registry.Agent] {
	return func(yield func(registry.Agent) bool) {
		if found, ok := s.buckets.Get(namedBucket{capability: capability}); ok {
			found.sorted(order).Scan(func(agent *registry.Agent) bool { return yield(*agent) })
		}
	}
}

// Revision is the same in two snapshots only if the capability's active agents are. It is 0 if there are none.
func (s *Snapshot) Revision(capability string) uint64 {
	if found, ok := s.buckets.Get(namedBucket{capability: capability}); ok {
		return found.revision
	}
	return 0
}

// Capabilities lists those that have an active agent, sorted.
func (s *Snapshot) Capabilities() []string {
	var capabilities []string
	s.buckets.Scan(func(b namedBucket) bool {
		capabilities = append(capabilities, b.capability)
		return true
	})
	return capabilities
}

// OwnedBy lists an owner's agents, active or retired. It goes through every row.
func (s *Snapshot) OwnedBy(owner string) (agents []registry.Agent) {
	s.byID.Scan(func(agent *registry.Agent) bool {
		if agent.Owner == owner {
			agents = append(agents, *agent)
		}
		return true
	})
	return agents
}

// All lists the active agents, in the order of registration.
func (s *Snapshot) All() []registry.Agent {
	return slices.DeleteFunc(s.Rows(), func(agent registry.Agent) bool { return !agent.Active })
}

// Rows lists the agents, retired ones too, in the order of registration.
func (s *Snapshot) Rows() []registry.Agent {
	agents := make([]registry.Agent, 0, s.byID.Len())
	s.byID.Scan(func(agent *registry.Agent) bool {
		agents = append(agents, *agent)
		return true
	})
	slices.SortFunc(agents, byRegistration{}.Compare)
	return agents
}

// draft starts the next snapshot from this one.
func (s *Snapshot) draft() *Snapshot {
	return &Snapshot{byID: s.byID.Copy(), buckets: s.buckets.Copy()}
}

// put adds or replaces a row, in a snapshot that no reader has yet.
func (s *Snapshot) put(agent registry.Agent) {
	if old, replaced := s.byID.Set(&agent); replaced && old.Active {
		s.changeBucket(old.Capability, func(tree *agentTree) { tree.Delete(old) })
	}
	if agent.Active {
		s.changeBucket(agent.Capability, func(tree *agentTree) { tree.Set(&agent) })
	}
}

func (s *Snapshot) changeBucket(capability string, change func(*agentTree)) {
	named, ok := s.buckets.Delete(namedBucket{capability: capability})
	if !ok {
		named = namedBucket{capability, emptyBucket()}
	}
	if named.bucket = named.changed(change); named.sorted(byRegistration{}).Len() > 0 {
		s.buckets.Set(named)
	}
}
