package hire_test

import (
	"fmt"
	"math"
	"testing"

	"souk/internal/chain/registry"
	"souk/internal/market/hire"
	"souk/internal/model/money"
)

func agent(number, reputation, priceMicro int64) registry.Agent {
	return registry.Agent{
		Listing: registry.Listing{ID: fmt.Sprint("a", number), PriceMicro: priceMicro}, Reputation: reputation, Number: number,
	}
}

func nobodyBarred(registry.Agent) string { return "" }

func TestScores(t *testing.T) {
	for _, c := range []struct {
		unit                   money.Amount
		reputation, priceMicro int64
		want                   string
	}{
		{money.Micro, 5000, 1000, "3200"},
		{money.Micro, 5001, 1000, "3200.7"},
		{money.Micro, 3, 7, "0"},
		{money.Micro, 0, 1, "-0.3"},
		{money.Micro, 10_000, registry.MaxPriceMicro, "-299999993000"},
		{money.Unit, 5000, 1000, "3499.9997"},
		{1, 5000, 1000, "500"},
		{hire.MaxPriceUnit, 10_000, registry.MaxPriceMicro, "6700"},
	} {
		if got := (hire.Formula{PriceUnit: c.unit}).Score(agent(1, c.reputation, c.priceMicro)); string(got) != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestWhoWinsAndWhy(t *testing.T) {
	for _, c := range []struct {
		unit          money.Amount
		winner, loser registry.Agent
		reason        string
	}{
		{money.Micro, agent(2, 5000, 1000), agent(1, 5000, 1001), "dearer, with the same reputation"},
		{money.Micro, agent(2, 5001, 1000), agent(1, 5000, 1000), "lower in reputation, at the same price"},
		{money.Micro, agent(2, 5001, 1000), agent(1, 5000, 1001), "dearer, and lower in reputation"},
		{money.Micro, agent(2, 5000, 1000), agent(1, 6000, 3334), "its higher reputation does not make up for its price"},
		{money.Micro, agent(2, 6000, 3333), agent(1, 5000, 1000), "its lower price does not make up for its reputation"},
		{money.Micro, agent(1, 5003, 1007), agent(2, 5000, 1000), "tied with a1, which registered earlier"},
		{money.Micro, agent(1, 5000, 1000), agent(2, 5003, 1007), "tied with a1, which registered earlier"},
		{money.Unit, agent(2, 5001, 900_000), agent(1, 5000, 1), "its lower price does not make up for its reputation"},
		{money.Unit, agent(2, 5000, 1), agent(1, 5000, 2), "dearer, with the same reputation"},
	} {
		for _, bucket := range [][]registry.Agent{{c.winner, c.loser}, {c.loser, c.winner}} {
			ranking := hire.Formula{PriceUnit: c.unit}.Rank(bucket, nobodyBarred)
			if *ranking.Winner != c.winner || ranking.Candidates[0].Reason != "" || ranking.Candidates[1].Reason != c.reason {
				t.Errorf("want %q, got %+v", c.reason, ranking.Candidates)
			}
		}
	}
}

func TestALargeBucketKeepsItsWinnerFirstAndItsSizeBounded(t *testing.T) {
	var bucket []registry.Agent
	for number := range int64(1000) {
		bucket = append(bucket, agent(number, 5000, 1+number))
	}
	ranking := hire.Formula{PriceUnit: money.Micro}.Rank(bucket, func(a registry.Agent) string {
		if a.Number < 998 {
			return "barred"
		}
		return ""
	})
	got := ranking.Candidates
	if ranking.Winner.ID != "a998" || len(got) != hire.MaxCandidates || got[0].Agent != "a998" || got[1].Agent != "a999" ||
		got[2].Agent != "a0" || got[2].Reason != "barred" || got[2].ChainScore != 4_999_999 {
		t.Errorf("%d candidates, from %+v", len(got), got[:3])
	}
}

func TestCost(t *testing.T) {
	if cost, err := hire.Cost(agent(1, 0, 1000), 3); cost != 30_000 || err != nil {
		t.Errorf("three at 1,000 millionths cost %d units (%v)", cost, err)
	}
	if _, err := hire.Cost(agent(1, 0, 1000), math.MaxInt64/100); err == nil {
		t.Error("an overflow was not noticed")
	}
}
