package manager

import (
	"maps"
	"sync"
	"time"

	"souk/internal/market/catalog"
	"souk/manager/internal/plan"
)

// roleTTL is short, so that it adds little to the 30 s for which a worker's schema is cached.
const roleTTL = 3 * time.Second

// roleCache holds the descriptions of the capabilities that operators have listed, so that not every query builds them.
type roleCache struct {
	mu    sync.Mutex
	roles map[string]cachedRole // By capability.
}

type cachedRole struct {
	plan.Role
	revision uint64
	until    time.Time
}

// get gives a capability's role, unless it has expired or one of the capability's agents has changed.
func (r *roleCache) get(snapshot *catalog.Snapshot, name string, now time.Time) (plan.Role, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	cached := r.roles[name]
	return cached.Role, cached.revision == snapshot.Revision(name) && now.Before(cached.until)
}

func (r *roleCache) put(snapshot *catalog.Snapshot, roles []plan.Role) {
	if len(roles) == 0 {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.roles == nil {
		r.roles = map[string]cachedRole{}
	}
	now := time.Now()
	maps.DeleteFunc(r.roles, func(_ string, cached cachedRole) bool { return now.After(cached.until) })
	for _, role := range roles {
		r.roles[role.Capability] = cachedRole{Role: role, revision: snapshot.Revision(role.Capability), until: now.Add(roleTTL)}
	}
}
