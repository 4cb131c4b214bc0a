package city

import (
	"slices"
	"strings"
	"testing"
)

func TestTheContentPassesTheGate(t *testing.T) {
	if report := Gate(Content()); !report.Passed {
		t.Fatal(report.Problems)
	}
	s := New(1, Version)
	for _, starter := range content.Starters {
		if err := s.checkRecipe(&Agent{}, &starter.Plan); err != nil {
			t.Errorf("the rules would refuse the recipe of a %s: %v", starter.BusinessType, err)
		}
	}
}

func TestTheGateCatchesBadContent(t *testing.T) {
	item := func(c *Catalog, id string) *Item {
		return &c.Items[slices.IndexFunc(c.Items, func(item Item) bool { return item.ID == id })]
	}
	for want, spoil := range map[string]func(*Catalog){
		"cannot reach the currency coins":                  func(c *Catalog) { c.Labors[0].Needs = []Input{{"work_gloves", 1}} },
		"cannot reach the currency pearls":                 func(c *Catalog) { c.Currencies = append(c.Currencies, "pearls") },
		"cannot reach the consumable trail_mix":            func(c *Catalog) { item(c, "trail_mix").Ask = 0 },
		"cannot reach the consumable bread":                func(c *Catalog) { item(c, "bread").Ask, item(c, "seeds").WorldPrice = 0, 0 },
		"cannot reach the equip_the_crew item work_gloves": func(c *Catalog) { item(c, "work_gloves").Ask = 0 },
		"arbitrage: buy trail_mix at the counter for 12":   func(c *Catalog) { item(c, "trail_mix").Bid = 13 },
		"arbitrage: import water for 2":                    func(c *Catalog) { item(c, "water").Bid = 3 },
		"arbitrage: the counter buys bread":                func(c *Catalog) { item(c, "bread").Bid = 1 },
	} {
		catalog := Content()
		spoil(&catalog)
		if report := Gate(catalog); report.Passed || !strings.Contains(strings.Join(report.Problems, "\n"), want) {
			t.Errorf("got %q, want %q", report.Problems, want)
		}
	}
}

func TestACharacterWithNothingCanDoEveryQuest(t *testing.T) {
	g := newGame(t, 1)
	a := g.join("Ada")
	g.leaveWith(a, 0)
	for _, quest := range content.Quests {
		for _, need := range quest.Needs {
			for a.Inventory[need.Product] < need.Quantity {
				action := Action{Type: BuyItem, Product: need.Product}
				if !g.allows(a, action) {
					action = Action{Type: PickUpRubbish, RubbishID: g.Rubbish[0].ID}
				}
				g.do(a, action)
			}
		}
		g.do(a, Action{Type: CompleteQuest, QuestID: quest.ID})
	}
}
