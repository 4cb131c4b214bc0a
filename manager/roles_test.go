package manager

import (
	"testing"

	"souk/internal/chain/registry"
	"souk/internal/market/trust"
)

func TestABannedAgentDoesNotDescribeItsBucket(t *testing.T) {
	banned := registry.Agent{Listing: registry.Listing{ID: "banned"}, JobsDone: 9}
	newcomer, lists := registry.Agent{Listing: registry.Listing{ID: "new"}}, trust.Lists{"banned": trust.Ban}
	if got := byTrackRecord([]registry.Agent{banned, newcomer}, lists); len(got) != 1 || got[0].ID != "new" {
		t.Errorf("got %+v", got)
	}
	if got := byTrackRecord([]registry.Agent{banned}, lists); len(got) != 1 {
		t.Errorf("alone, got %+v", got)
	}
}
