package city

import (
	"fmt"
	"slices"
	"strings"
)

// Report is the verdict of the ship gate.
type Report struct {
	Passed bool `json:"passed"`
	// Proofs say how each thing is reached, and Problems why the content must not ship.
	Proofs   []string `json:"proofs"`
	Problems []string `json:"problems"`
}

func (r *Report) prove(format string, args ...any) {
	r.Proofs = append(r.Proofs, fmt.Sprintf(format, args...))
}

func (r *Report) fail(format string, args ...any) {
	r.Problems = append(r.Problems, fmt.Sprintf(format, args...))
}

// edge is a way to turn some things into others.
type edge struct {
	name         string
	needs, gives []Input
	// timed is false for a vendor's trade, which can be repeated without limit.
	timed bool
}

func (c Catalog) graph() (edges []edge) {
	for _, labor := range c.Labors {
		edges = append(edges, edge{labor.Name, labor.Needs, labor.Gives, true})
	}
	for _, item := range c.Items {
		one := []Input{{item.ID, 1}}
		if item.Ask > 0 {
			edges = append(edges, edge{"buy " + item.ID + " at the counter", []Input{{currencyCoins, item.Ask}}, one, false})
		}
		if item.WorldPrice > 0 {
			edges = append(edges, edge{"import " + item.ID, []Input{{currencyCoins, item.WorldPrice}}, one, false})
		}
		if item.Bid > 0 {
			edges = append(edges, edge{"sell " + item.ID + " at the counter", one, []Input{{currencyCoins, item.Bid}}, false})
		}
	}
	for _, starter := range c.Starters {
		plan := starter.Plan
		edges = append(edges, edge{"make " + plan.OutputProduct, plan.Consumes(), []Input{{plan.OutputProduct, plan.OutputQuantity}}, true})
	}
	return edges
}

// Gate proves from a catalog's trade graph that a character with nothing can earn every currency and reach every
// consumable and quest item, and that no cycle through the vendors makes a profit. Starting cash and quests' rewards
// come only once, so they count for nothing.
func Gate(catalog Catalog) Report {
	report, edges := Report{Proofs: []string{}, Problems: []string{}}, catalog.graph()
	paths := reach(edges)
	require := func(role, id string) {
		if path, reached := paths[id]; reached {
			report.prove("%s %s: %s", role, id, strings.Join(path, ", then "))
		} else {
			report.fail("deadlock: a character with nothing cannot reach the %s %s", role, id)
		}
	}
	for _, currency := range catalog.Currencies {
		require("currency", currency)
	}
	for _, item := range catalog.Items {
		if item.Energy > 0 {
			require("consumable", item.ID)
		}
	}
	for _, quest := range catalog.Quests {
		for _, need := range quest.Needs {
			require(quest.ID+" item", need.Product)
		}
	}
	checkArbitrage(catalog, edges, &report)
	report.Passed = len(report.Problems) == 0
	return report
}

// reach gives, for everything that can be had from nothing, the steps that lead to it. Every step can be repeated, so
// quantities do not matter.
func reach(edges []edge) map[string][]string {
	paths := map[string][]string{}
	for grew := true; grew; {
		grew = false
		for _, e := range edges {
			if slices.ContainsFunc(e.needs, func(need Input) bool { return paths[need.Product] == nil }) {
				continue
			}
			var path []string
			for _, need := range e.needs {
				for _, step := range paths[need.Product] {
					if !slices.Contains(path, step) {
						path = append(path, step)
					}
				}
			}
			for _, given := range e.gives {
				if paths[given.Product] == nil {
					paths[given.Product], grew = append(copyOf(path), e.name), true
				}
			}
		}
	}
	return paths
}

// checkArbitrage relies on every vendor's trade being between coins and one item, so that any cycle of them is a
// series of round trips. Players write their own recipes and choose their own crops, so a vendor must not bid for
// anything that those could yield.
func checkArbitrage(catalog Catalog, edges []edge, report *Report) {
	before := len(report.Problems)
	for _, item := range catalog.Items {
		if item.Bid == 0 {
			continue
		}
		if makeable(item.Kind) || item.Kind == ProductCrop {
			report.fail("arbitrage: the counter buys %s without limit, and players can make it from cheaper inputs", item.ID)
		}
		for _, e := range edges {
			if !e.timed && e.gives[0].Product == item.ID && e.needs[0].Quantity < item.Bid {
				report.fail("arbitrage: %s for %d coins, and sell it at the counter for %d", e.name, e.needs[0].Quantity, item.Bid)
			}
		}
	}
	if len(report.Problems) == before {
		report.prove("no arbitrage: no vendor bids more for an item than any vendor asks, or bids for anything that players can make")
	}
}
