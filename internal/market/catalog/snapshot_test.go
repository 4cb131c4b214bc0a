package catalog

import (
	"fmt"
	"runtime"
	"slices"
	"testing"

	"souk/internal/chain/registry"
)

func row(number int64, id, capability string, active bool) registry.Agent {
	return registry.Agent{Listing: registry.Listing{ID: id, Capability: capability}, Number: number, Active: active}
}

func ids(agents []registry.Agent) []string {
	var ids []string
	for _, agent := range agents {
		ids = append(ids, agent.ID)
	}
	return ids
}

func TestSnapshotsAreOrderedAndNeverChange(t *testing.T) {
	first := emptySnapshot()
	first.put(row(3, "a", "math", true))
	first.put(row(1, "z", "news", true))
	first.put(row(2, "m", "math", true))
	first.put(row(4, "q", "math_2", true))

	second := first.draft()
	second.put(row(1, "z", "math", true))
	second.put(row(2, "m", "math", false))
	first.Bucket("math")[0].ID = "scribbled"

	for _, c := range []struct {
		name string
		got  []string
		want []string
	}{
		{"first math", ids(first.Bucket("math")), []string{"m", "a"}},
		{"first all", ids(first.All()), []string{"z", "m", "a", "q"}},
		{"first capabilities", first.Capabilities(), []string{"math", "math_2", "news"}},
		{"second math", ids(second.Bucket("math")), []string{"z", "a"}},
		{"second news", ids(second.Bucket("news")), nil},
		{"second all", ids(second.All()), []string{"z", "a", "q"}},
		{"second capabilities", second.Capabilities(), []string{"math", "math_2"}},
	} {
		if !slices.Equal(c.got, c.want) {
			t.Errorf("%s = %v; want %v", c.name, c.got, c.want)
		}
	}
	if retired, found := second.Agent("m"); !found || retired.Active {
		t.Errorf("the retired agent is %+v, found: %t", retired, found)
	}
	if _, found := second.Agent("nobody"); found {
		t.Error("found an agent that was never listed")
	}
}

func TestOneChangeCopiesLittleOfALargeSnapshot(t *testing.T) {
	const rows, changes = 50_000, 100
	snapshot := emptySnapshot()
	for n := range int64(rows) {
		snapshot.put(row(n+1, fmt.Sprint("agent_", n), "math", true))
	}

	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	for n := range int64(changes) {
		snapshot = snapshot.draft()
		snapshot.put(row(n+1, fmt.Sprint("agent_", n), "math", true))
	}
	runtime.ReadMemStats(&after)

	// A copy of just the pointers would take 400 KB.
	if each := (after.TotalAlloc - before.TotalAlloc) / changes; each > 20_000 {
		t.Errorf("one change allocates %d bytes", each)
	}
}

type dearestFirst struct{}

func (dearestFirst) Compare(a, b registry.Agent) int { return int(b.PriceMicro - a.PriceMicro) }

func TestAnOrderFollowsLaterChanges(t *testing.T) {
	priced := func(number int64, id string, price int64, active bool) registry.Agent {
		agent := row(number, id, "math", active)
		agent.PriceMicro = price
		return agent
	}
	wantOrder := func(snapshot *Snapshot, want ...string) {
		t.Helper()
		if got := ids(slices.Collect(snapshot.Sorted("math", dearestFirst{}))); !slices.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	}
	first := emptySnapshot()
	first.put(priced(1, "a", 10, true))
	first.put(priced(2, "b", 20, true))
	first.put(priced(3, "c", 30, true))
	first.put(row(4, "n", "news", true))
	wantOrder(first, "c", "b", "a")

	second := first.draft()
	second.put(priced(1, "a", 40, true))
	second.put(priced(2, "b", 20, false))
	wantOrder(second, "a", "c")
	wantOrder(first, "c", "b", "a")
	if first.Revision("math") == second.Revision("math") || first.Revision("news") != second.Revision("news") {
		t.Error("only the bucket that changed has a new revision")
	}
}
