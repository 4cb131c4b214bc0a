package evaluation

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"souk/internal/testkit/expect"
	"souk/manager/internal/plan"
	"souk/manager/internal/planner"
)

func TestListingsMeetTheirTargets(t *testing.T) {
	scores, err := Listings(t.Context(), expect.Data(t))
	if err != nil || len(scores) == 0 {
		t.Fatal(scores, err)
	}
	t.Logf("\n%s", scores)
	for _, s := range scores {
		if 10*(s.Wrong-s.Standard) > s.Right+s.Wrong || 5*s.Right < s.Requests || 5*(s.Right+s.Suggested) < 3*s.Requests {
			t.Errorf("want at most 10%% of hires for a wrong listing, 20%% hired rightly and 60%% hired or suggested, got %+v", s)
		}
	}
}

func TestASmallMarketHiresForFewStrayRequests(t *testing.T) {
	rows, err := readRows[listingRow](os.DirFS(expect.Data(t)), "listings.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	stray, err := readRows[routingRow](os.DirFS(expect.Data(t)), "routing.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	stray = slices.DeleteFunc(stray, func(row routingRow) bool { return row.Expect != "none" || row.isHeldBack() })
	for few := range slices.Chunk(rows[:30], 5) {
		var hired []string
		roles := marketOf(few, false)
		for _, row := range stray {
			if steps := planner.Plan(t.Context(), nil, plan.Request{Query: row.Query, Roles: roles}).Steps; slices.ContainsFunc(steps, isListed) {
				hired = append(hired, steps[0].Capability+": "+row.Query)
			}
		}
		if 100*len(hired) > len(stray) {
			t.Errorf("%d of %d hired: %q", len(hired), len(stray), hired)
		}
	}
}

func TestEvaluateListingsCountsEachOutcome(t *testing.T) {
	path := filepath.Join(t.TempDir(), "listings.jsonl")
	rows := `{"capability": "trails", "description": "Hiking routes and huts", "requests": ["hiking routes", "what is 6 times 7", "are huts warm", "sing"]}`
	if err := os.WriteFile(path, []byte(rows), 0o600); err != nil {
		t.Fatal(err)
	}
	scores, err := Listings(t.Context(), filepath.Dir(path))
	if want := (ListingScore{Listings: 1, Requests: 4, Right: 1, Wrong: 1, Standard: 1, Suggested: 1}); err != nil || scores[0] != want {
		t.Errorf("got %+v, %v", scores, err)
	}
	if err := os.WriteFile(path, []byte(rows+"\n{}"), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := Listings(t.Context(), filepath.Dir(path)); err == nil || !strings.Contains(err.Error(), "line 2") {
		t.Errorf("got %v", err)
	}
}
