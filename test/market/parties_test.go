package market

import (
	"slices"
	"strings"
	"testing"

	"souk/internal/chain/localnet/localnettest"
	"souk/internal/model/session"
	"souk/internal/model/wire"
	"souk/internal/testkit/expect"
	"souk/internal/testkit/souktest"
)

func TestASecondPartyOnTheSameRegistry(t *testing.T) {
	if testing.Short() {
		t.Skip("founds two cities")
	}
	t.Parallel()
	onChain := "SOUK_RPC_URL=" + localnettest.Start(t).RPCURL
	first := souktest.New(t, onChain, souktest.WithCity).Serve("--trials=false")
	onRegistry := "CONTRACT_ID=" + first.ContractID
	party := souktest.New(t, onChain, onRegistry, souktest.WithCity)
	second := party.Serve("--trials=false")
	listings := func(at *souktest.Server, capability string) []wire.Agent {
		all := souktest.Get[wire.Agents](t, second, "/api/agents?capability="+capability).Agents
		return slices.DeleteFunc(all, func(row wire.Agent) bool { return !strings.HasPrefix(row.Endpoint, at.URL+"/") })
	}
	// hiresAt gives the answer to a query, all of whose hires must be paid ones of a node's listings.
	hiresAt := func(at *souktest.Server, args ...string) string {
		t.Helper()
		s := souktest.JSON[session.Session](party, append([]string{"ask"}, args...)...)
		for _, step := range s.Steps {
			for _, hire := range step.Hires {
				isTheirs := slices.ContainsFunc(listings(at, step.Capability), func(row wire.Agent) bool { return row.ID == hire.Agent })
				if !isTheirs || hire.Status != session.HirePaid {
					t.Errorf("%s: %s, where %s was to be paid", args[0], hires(s), at.URL)
				}
			}
		}
		return s.Answer
	}

	for _, capability := range []string{"math", "sentiment", "summarize", "price", "news", "research"} {
		expect.Equal(t, "each party's workers for "+capability, [2]int{len(listings(first, capability)), len(listings(second, capability))}, [2]int{2, 2})
	}
	expect.Equal(t, "the first party's id", listings(first, "math")[0].ID, "mth_exact")
	own := listings(second, "math")[0].ID
	expect.Contains(t, hiresAt(second, "17 * 23"), "391")
	party.Must("agent", "update", own, "--price", "0.0009")
	party.Must("wallet", "fund", own)

	for _, query := range []string{"buy 10 flour", "buy 2 flour from House Mill 1", "city news"} {
		hiresAt(second, query)
	}
	theirMill, ownMills := listings(first, "supply_flour")[0].ID, listings(second, "supply_flour")
	refused := party.Run("ask", "buy 2 flour", "--exclude", ownMills[0].ID+","+ownMills[1].ID)
	expect.Equal(t, "the exit status with only another city's firms left", refused.Status, 3)
	expect.Contains(t, refused.Stdout, "another node's city")
	hiresAt(first, "buy 2 flour", "--pin", theirMill)

	buyer := souktest.New(t, onChain, onRegistry)
	expect.Contains(t, buyer.Run("ask", "buy 2 flour").Stdout, "another node's city", "Nothing was spent")
	expect.Contains(t, buyer.Must("ask", "6 * 7"), "42")
	expect.Equal(t, "listings once a lone ask has run", len(souktest.JSON[wire.Agents](buyer, "agents", "math").Agents), 4)

	first.Kill()
	second.Kill()
	second = party.Serve("--trials=false")
	expect.Equal(t, "the id after a restart", listings(second, "math")[0].ID, own)
	expect.Contains(t, hiresAt(second, "research this: "+minutes), "night market")
	expect.Contains(t, hiresAt(second, "buy 3 flour"), "Bought 3 flour")
	party.Must("audit")
}
