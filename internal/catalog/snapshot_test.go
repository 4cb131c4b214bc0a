package catalog

import (
	"fmt"
	"runtime"
	"slices"
	"testing"

	"souk/internal/registry"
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
