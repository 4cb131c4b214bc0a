package catalog

import (
	"cmp"
	"slices"
	"time"

	"github.com/tidwall/btree"

	"souk/internal/registry"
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
	byID   *btree.BTreeG[*registry.Agent]
	active *btree.BTreeG[*registry.Agent] // By capability, then in the order of registration.
}

func emptySnapshot() *Snapshot {
	return &Snapshot{
		byID: btree.NewBTreeG(func(a, b *registry.Agent) bool { return a.ID < b.ID }),
		active: btree.NewBTreeG(func(a, b *registry.Agent) bool {
			return cmp.Or(cmp.Compare(a.Capability, b.Capability), cmp.Compare(a.Number, b.Number)) < 0
		}),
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
	var agents []registry.Agent
	s.active.Ascend(&registry.Agent{Listing: registry.Listing{Capability: capability}}, func(agent *registry.Agent) bool {
		if agent.Capability != capability {
			return false
		}
		agents = append(agents, *agent)
		return true
	})
	return agents
}

// Capabilities lists those that have an active agent, sorted.
func (s *Snapshot) Capabilities() []string {
	var capabilities []string
	s.active.Scan(func(agent *registry.Agent) bool {
		if len(capabilities) == 0 || capabilities[len(capabilities)-1] != agent.Capability {
			capabilities = append(capabilities, agent.Capability)
		}
		return true
	})
	return capabilities
}

// All lists the active agents, in the order of registration.
func (s *Snapshot) All() []registry.Agent {
	agents := make([]registry.Agent, 0, s.active.Len())
	s.active.Scan(func(agent *registry.Agent) bool {
		agents = append(agents, *agent)
		return true
	})
	slices.SortFunc(agents, func(a, b registry.Agent) int { return cmp.Compare(a.Number, b.Number) })
	return agents
}

// draft starts the next snapshot from this one.
func (s *Snapshot) draft() *Snapshot {
	return &Snapshot{byID: s.byID.Copy(), active: s.active.Copy()}
}

// put adds or replaces a row, in a snapshot that no reader has yet.
func (s *Snapshot) put(agent registry.Agent) {
	if old, replaced := s.byID.Set(&agent); replaced {
		s.active.Delete(old)
	}
	if agent.Active {
		s.active.Set(&agent)
	}
}
