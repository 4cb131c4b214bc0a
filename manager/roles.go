package manager

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"sync"
	"time"

	"souk/internal/chain/registry"
	"souk/internal/market/catalog"
	"souk/internal/market/schemas"
	"souk/internal/market/trust"
	"souk/internal/model/capability"
	"souk/manager/internal/plan"
)

// maxSampled bounds how many of a bucket's agents are asked what input they take.
const maxSampled = 4

// rolesOf describes buckets that have agents: one of souk's own in our words, any other in those of its best-proven agents.
func (m *Manager) rolesOf(ctx context.Context, snapshot *catalog.Snapshot, names []string) []plan.Role {
	all, now := make([]plan.Role, 0, len(names)), time.Now()
	var asked []registry.Agent
	sampled := map[string][]registry.Agent{}
	lists := sync.OnceValue(func() trust.Lists {
		read, _ := trust.Read(m.cfg.DB.Read(ctx)) // Hiring reads them too, and reports a failure.
		return read
	})
	for _, name := range names {
		if spec, ok := capability.Lookup(name); ok {
			all = append(all, plan.Role{Capability: name, Name: spec.Role, Description: spec.Description, InputSchema: spec.InputSchema})
			continue
		}
		if capability.IsCityTrade(name) {
			all = append(all, m.cityTrade(name, snapshot.Bucket(name)))
			continue
		}
		if role, ok := m.roleCache.get(snapshot, name, now); ok {
			all = append(all, role)
			continue
		}
		bucket := byTrackRecord(snapshot.Bucket(name), lists())
		all = append(all, plan.Role{Capability: name, Name: bucket[0].Role, Description: bucket[0].Description})
		sampled[name] = bucket[:min(len(bucket), maxSampled)]
		asked = append(asked, sampled[name]...)
	}
	published, err := schemas.Cache{DB: m.cfg.DB, HTTP: m.cfg.Pages}.For(ctx, asked)
	if err != nil && ctx.Err() == nil {
		m.cfg.Log.Warn("the workers' input schemas could not be kept", "error", err)
	}
	var known []plan.Role
	for i, role := range all {
		if sampled[role.Capability] == nil {
			continue
		}
		all[i].InputSchema = agreedSchema(sampled[role.Capability], published)
		all[i].Examples = published[sampled[role.Capability][0].ID].Examples // Those of the agent whose description it has.
		// One that is just starting is asked again sooner.
		if allAnswered(sampled[role.Capability], published) {
			known = append(known, all[i])
		}
	}
	m.roleCache.put(snapshot, known)
	return all
}

func allAnswered(sampled []registry.Agent, published map[string]schemas.Described) bool {
	return !slices.ContainsFunc(sampled, func(agent registry.Agent) bool {
		_, answered := published[agent.ID]
		return !answered
	})
}

// cityTrade describes a bucket in our own words, since a model reads the description and players name their firms.
func (m *Manager) cityTrade(name string, bucket []registry.Agent) plan.Role {
	role := plan.Role{Capability: name, Name: capability.SupplierRole, Description: "goods of the simulated city, by the unit"}
	if strings.HasPrefix(name, capability.ServicePrefix) {
		role.Name, role.Description = capability.ServiceRole, "a service of the simulated city, by the job"
	}
	if slices.ContainsFunc(bucket, m.cfg.Hirer.Hosts) { // Another node's city has firms of the same names.
		bucket = slices.DeleteFunc(bucket, func(agent registry.Agent) bool { return !m.cfg.Hirer.Hosts(agent) })
	}
	for _, agent := range bucket {
		if listing, named := capability.ParseCityListing(agent.Description); named {
			role.Sellers = append(role.Sellers, plan.Seller{Agent: agent.ID, Name: listing.Firm})
			role.Product = cmp.Or(role.Product, listing.Product)
		}
	}
	return role
}

// byTrackRecord puts first those who have done a job, so that a newcomer cannot redefine a bucket that works.
// A banned agent is left out, unless the bucket has no other.
func byTrackRecord(bucket []registry.Agent, lists trust.Lists) []registry.Agent {
	if allowed := slices.DeleteFunc(slices.Clone(bucket), lists.Bans); len(allowed) > 0 {
		bucket = allowed
	}
	slices.SortStableFunc(bucket, func(a, b registry.Agent) int {
		return cmp.Or(cmp.Compare(min(b.JobsDone, 1), min(a.JobsDone, 1)), cmp.Compare(b.Reputation, a.Reputation))
	})
	return bucket
}

// agreedSchema is that of the first sampled agent that has done a job. Until there is one, it accepts what any of them
// does, so that one cannot shut out the others by demanding a field that no request gives.
func agreedSchema(sampled []registry.Agent, published map[string]schemas.Described) json.RawMessage {
	var differing []json.RawMessage
	for _, agent := range sampled {
		described, answered := published[agent.ID]
		schema := described.Schema
		if answered && agent.JobsDone > 0 {
			return schema
		}
		if answered && !slices.ContainsFunc(differing, func(other json.RawMessage) bool { return bytes.Equal(schema, other) }) {
			differing = append(differing, schema)
		}
	}
	switch len(differing) {
	case 0:
		return nil
	case 1:
		return differing[0]
	}
	return schemas.Either(differing...)
}
