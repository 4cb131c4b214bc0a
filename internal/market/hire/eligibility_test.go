package hire

import (
	"fmt"
	"slices"
	"testing"

	"souk/internal/chain/registry"
	"souk/internal/model/money"
)

// rankFlood ranks a standard bucket in which the node's own worker has the worst score, after 5,000 strangers.
func rankFlood(terms Terms) func() Ranking {
	bucket := make([]registry.Agent, 5001)
	for i := range bucket {
		bucket[i].ID, bucket[i].PriceMicro = fmt.Sprint("w", i), int64(i+1)
	}
	e := &eligibility{
		Need: Need{Units: 1, Funds: money.Unit, Terms: terms}, standard: true, losses: losses{limit: money.Unit},
		own:     func(agent registry.Agent) bool { return agent.ID == "w5000" },
		vetting: func(registry.Agent) Vetting { return Vetting{} },
	}
	return func() Ranking {
		return Formula{PriceUnit: money.Micro}.rankSorted(e.withoutSurplus(slices.Values(bucket)), e.place)
	}
}

func TestNoFloodHidesAProvenWorker(t *testing.T) {
	for _, terms := range []Terms{{}, {Private: true}} {
		got := rankFlood(terms)().Candidates
		if len(got) != MaxCandidates || got[0].Agent != "w5000" || got[0].Barred || got[1].Agent != "w0" || !got[1].Barred {
			t.Errorf("%+v: %d candidates, from %+v", terms, len(got), got[:2])
		}
	}
}

func BenchmarkRankAFlood(b *testing.B) {
	for rank := rankFlood(Terms{}); b.Loop(); {
		rank()
	}
}
