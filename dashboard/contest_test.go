package dashboard

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"souk/internal/chain/registry"
	"souk/internal/market/hire"
	"souk/internal/model/money"
)

var formula = hire.Formula{PriceUnit: money.Micro}

func listed(id string, number, reputation, priceMicro int64) *registry.Agent {
	return &registry.Agent{Listing: registry.Listing{ID: id, PriceMicro: priceMicro}, Number: number, Reputation: reputation}
}

func TestVerdict(t *testing.T) {
	cheap, trusted := listed("cheap", 1, 5000, 1000), listed("trusted", 2, 5400, 3000)
	for _, c := range []struct {
		ours, theirs  *registry.Agent
		unit          money.Amount
		sitsOut, want string
	}{
		{cheap, cheap, money.Micro, "", "both pick cheap"},
		{cheap, trusted, money.Micro, "", "picks trusted for its 400 points more of reputation; the manager picks cheap, which is 0.0020 USDC cheaper"},
		{cheap, trusted, money.Micro, "it is benched", "the manager leaves it out: it is benched"},
		{nil, trusted, money.Micro, "it is benched", "the manager leaves it out"},
		{cheap, nil, money.Micro, "", "could not be asked"},
		{cheap, listed("new", 3, 5000, 500), money.Micro, "", "changed between the two readings"},
		{listed("late", 3, 4999, 1000), listed("early", 1, 5000, 2000), money.Micro, "", "scores early and late the same"},
		{listed("dear", 3, 5001, 9000), cheap, money.Unit, "", "manager picks dear for its 1 point more of reputation; the contract picks cheap, which is 0.0080"},
	} {
		got := verdict(hire.Formula{PriceUnit: c.unit}, contest{ManagerPick: c.ours, ChainPick: c.theirs}, c.sitsOut)
		if !strings.Contains(got, c.want) {
			t.Errorf("got %q, want it to say %q", got, c.want)
		}
	}
}

func TestTheHighestWinningPriceWinsAndOneMoreLoses(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		reputation := rapid.Int64Range(0, 10_000)
		agent := *listed("agent", rapid.SampledFrom([]int64{1, 3}).Draw(t, "number"), reputation.Draw(t, "own"), 0)
		rival := *listed("rival", 2, reputation.Draw(t, "rival's"), rapid.Int64Range(1, 1_000_000).Draw(t, "price"))
		agent.PriceMicro = formula.WinningPrice(agent, rival)
		if agent.PriceMicro > 0 && formula.Compare(agent, rival) > 0 {
			t.Fatalf("%d loses", agent.PriceMicro)
		}
		if agent.PriceMicro++; formula.Compare(agent, rival) < 0 {
			t.Fatalf("%d wins too", agent.PriceMicro)
		}
	})
}
