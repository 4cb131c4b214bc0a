package manager

import (
	"maps"
	"sync"
	"time"

	"souk/internal/market/catalog"
	"souk/manager/internal/plan"
)

// roleLife is short beside the half minute for which a worker's schema counts as fresh.
const roleLife = 3 * time.Second

// recentRoles spares a query the describing of every bucket that operators have opened.
type recentRoles struct {
	mu    sync.Mutex
	roles map[string]recentRole // By capability.
}

type recentRole struct {
	plan.Role
	revision uint64
	until    time.Time
}

// find gives a bucket's role, unless one of its agents has changed since.
func (r *recentRoles) find(snapshot *catalog.Snapshot, name string, now time.Time) (plan.Role, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	recent := r.roles[name]
	return recent.Role, recent.revision == snapshot.Revision(name) && now.Before(recent.until)
}

func (r *recentRoles) keep(snapshot *catalog.Snapshot, roles []plan.Role) {
	if len(roles) == 0 {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.roles == nil {
		r.roles = map[string]recentRole{}
	}
	now := time.Now()
	maps.DeleteFunc(r.roles, func(_ string, recent recentRole) bool { return now.After(recent.until) })
	for _, role := range roles {
		r.roles[role.Capability] = recentRole{Role: role, revision: snapshot.Revision(role.Capability), until: now.Add(roleLife)}
	}
}
