package city

import (
	"errors"
	"testing"

	"souk/internal/games/world"
)

func (g *game) upgradeRules() {
	g.Helper()
	if _, err := g.send("", EventUpgrade, Upgrade{Version}); err != nil {
		g.Fatal(err)
	}
	g.audit()
}

func TestOnlyTheKeeperUpgradesAndOnlyToTheNextVersion(t *testing.T) {
	g := oldGame(t, 1)
	a := g.join("Ada")
	refuse := func(actor string, version int, want error) {
		t.Helper()
		before := encode(t, g.State)
		if _, err := g.send(actor, EventUpgrade, Upgrade{version}); !errors.Is(err, want) || encode(t, g.State) != before {
			t.Errorf("version %d gave %v, want %v and no change", version, err, want)
		}
	}
	refuse(a.Address, Version, world.ErrStranger)
	refuse("", Version+1, world.ErrUnknownRules)
	g.upgradeRules()
	refuse("", Version, world.ErrMalformed)
	refuse("", 1, world.ErrMalformed)
}

func TestTheUpgradePutsRightWhatVersionOneLeft(t *testing.T) {
	g := oldGame(t, 1)
	c := g.chain()
	cheat, grocer, buyer := g.join("Cheat"), g.join("Grocer"), g.join("Buyer")
	fake, service, workshop := g.open(cheat, "Stone mill", ""), g.open(cheat, "Flour service", ""), g.open(cheat, "Corn workshop", "")
	g.do(cheat, recipe(fake, "flour", 21, Input{ProductEnergy, 100}))
	g.makeOne(cheat, workshop)
	g.do(c.miller, recipe(c.mill, "flour", 2, Input{"wheat", 3}, Input{ProductEnergy, 1}))
	shop := g.stockedShop(grocer)
	g.do(grocer, Action{Type: ChangeBusiness, BusinessID: shop.ID, BusinessType: "Salon"})
	g.do(grocer, Action{Type: ListBusinessForSale, BusinessID: shop.ID, AskingPrice: 200})
	g.start(buyer, Action{Type: BuyBusiness, BusinessID: shop.ID})
	g.mint(c.farmer, "test", 700)
	possessions := func() (all []any) {
		for _, a := range g.Agents {
			all = append(all, a.Cash, g.netWorth(a), encode(t, a.Inventory))
		}
		return append(all, c.mill.goods(), encode(t, c.mill.ProductionPlan), workshop.goods())
	}
	before := possessions()

	g.upgradeRules()
	g.equal("what everybody has", possessions(), before)
	g.equal("the earnings", []Coins{c.farmer.Earned, buyer.Earned}, []Coins{g.netWorth(c.farmer) - StartingCash, 0})
	g.equal("the cheat's trades", []any{fake.ProductionPlan.Inputs, service.Product}, "[[{wheat 2} {energy 1}] flour_service]")
	g.equal("the cost of flour", g.unitCost("flour"), 5)
	g.start(grocer, Action{Type: ChangeBusiness, BusinessID: shop.ID, BusinessType: "Shop"})
	g.equal("the stock that was stranded", shop.Stock, 20)
	g.start(grocer, Action{Type: ListBusinessForSale, BusinessID: shop.ID, AskingPrice: 220})
	g.equal("a purchase that was under way", buyer.Task.Terms.Product, "salon")
	g.equal("the blocked crop", g.open(c.farmer, "Agriculture", "corn").Product, "corn_crop")
}
