package city

import (
	"fmt"
	"testing"
)

func recipe(f *Firm, output string, quantity int64, inputs ...Input) Action {
	return Action{Type: SetProductionPlan, BusinessID: f.ID, ProductionPlan: &ProductionPlan{
		OutputProduct: output, OutputQuantity: quantity, Inputs: inputs, ProductionSeconds: 1,
	}}
}

// stockedShop has 20 groceries, at a price that no resident pays.
func (g *game) stockedShop(a *Agent) *Firm {
	g.Helper()
	f := g.open(a, "Shop", "")
	g.do(a, Action{Type: SetPrice, BusinessID: f.ID, Price: 24})
	g.do(a, Action{Type: BuyInventory, BusinessID: f.ID, Quantity: 20})
	g.pass(deliverySeconds)
	return f
}

// makeOne runs the recipe that a workshop starts with.
func (g *game) makeOne(a *Agent, f *Firm) {
	g.Helper()
	g.do(a, Action{Type: SetPrice, BusinessID: f.ID, Price: maxPrice})
	for _, input := range f.ProductionPlan.Inputs {
		g.do(a, Action{Type: BuyInventory, BusinessID: f.ID, Product: input.Product, Quantity: input.Quantity})
	}
	g.pass(deliverySeconds)
	g.do(a, Action{Type: ProduceGoods, BusinessID: f.ID})
	g.pass(f.Batch.RemainingSeconds)
}

func TestAKnownProductNeedsItsKindOfInputs(t *testing.T) {
	g := newGame(t, 1)
	a, rival := g.join("Ada"), g.join("Bo")
	f := g.open(a, "Joinery", "")
	g.do(rival, recipe(g.open(rival, "Chair works", ""), "chair", 1, Input{"planks", 2}))
	disguised := recipe(f, "dust", 1, Input{ProductEnergy, 1})
	disguised.ProductionPlan.OutputName = "Flour"
	for _, bad := range []Action{
		recipe(f, "flour", 21, Input{ProductEnergy, 100}), recipe(f, "flour", 21, Input{ProductEnergy, 100}, Input{"wheat", 1}),
		recipe(f, "flour", 1, Input{productMaterials, 9}), recipe(f, "flour", 3, Input{"bread", 2}), recipe(f, "bread", 1, Input{ProductEnergy, 50}),
		recipe(f, "seeds", 3, Input{ProductEnergy, 1}), recipe(f, "energy", 3, Input{ProductSeeds, 1}), recipe(f, "groceries", 8, Input{ProductEnergy, 100}),
		recipe(f, "chair", 9, Input{ProductEnergy, 100}), recipe(f, "tomatoes", 1, Input{productMaterials, 1}), disguised,
	} {
		g.refuse(a, bad, CodeBadRecipe)
	}
	for _, honest := range []Action{
		recipe(f, "flour", 1, Input{"wheat", 1}), recipe(f, "flour", 2, Input{"wheat", 3}), recipe(f, "bread", 2, Input{"flour", 1}, Input{"water", 1}),
		recipe(f, "groceries", 1, Input{"wheat", 2}), recipe(f, "vehicle", 1, Input{"engine", 1}, Input{"wheel", 4}),
		recipe(f, "chair", 1, Input{"planks", 1}), recipe(f, "chair", 1, Input{productMaterials, 1}), recipe(f, "stool", 1, Input{"logs", 1}),
	} {
		g.do(a, honest)
	}
	g.equal("what a service named after flour sells", g.open(a, "Flour service", "").Product, "flour_service")
}

func TestACarCannotBeMadeOfCheapParts(t *testing.T) {
	g := newGame(t, 1)
	a := g.join("Ada")
	factory := g.open(a, "Factory", "")
	g.do(a, recipe(factory, "vehicle", 1, Input{"engine", 1}))
	parts := g.open(a, "Engine works", "")
	g.makeOne(a, parts)
	g.do(a, Action{Type: CloseBusiness, BusinessID: parts.ID})
	g.pass(residentsInterval)
	g.refuse(a, Action{Type: ProduceGoods, BusinessID: factory.ID}, CodeBadRecipe)
}

func TestABuyerGetsWhatWasListedOrThereIsNoSale(t *testing.T) {
	relist := func(g *game, seller *Agent, f *Firm) {
		g.start(seller, Action{Type: ListBusinessForSale, BusinessID: f.ID, AskingPrice: 300})
	}
	toSalon := func(g *game, seller *Agent, f *Firm) {
		g.start(seller, Action{Type: ChangeBusiness, BusinessID: f.ID, BusinessType: "Salon"})
	}
	for name, c := range map[string]struct {
		buy, want string
		meanwhile func(*game, *Agent, *Firm)
	}{
		"changed":              {BuyBusiness, CodeNotForSale, toSalon},
		"changed and relisted": {BuyBusiness, CodeOfferChanged, func(g *game, a *Agent, f *Firm) { toSalon(g, a, f); relist(g, a, f) }},
		"given a recipe": {BuyBusiness, CodeOfferChanged, func(g *game, a *Agent, f *Firm) {
			g.start(a, recipe(f, "dust", 1, Input{ProductEnergy, 1}))
			relist(g, a, f)
		}},
		"emptied from outside": {BuyBusiness, CodeOfferChanged, func(g *game, _ *Agent, f *Firm) { g.record(EventOrderReserve, g.orderFor("all", f, 20)) }},
		"residents at the door": {BuyBusiness, "", func(g *game, a *Agent, f *Firm) {
			g.start(a, Action{Type: SetPrice, BusinessID: f.ID, Price: 1})
			f.Footfall, f.Age = footfallPerVisit, residentsInterval-1
		}},
		"one unit, changed": {Buy, CodeOfferChanged, toSalon},
	} {
		t.Run(name, func(t *testing.T) {
			g := newGame(t, 1)
			seller, buyer := g.join("Seller"), g.join("Buyer")
			f := g.stockedShop(seller)
			relist(g, seller, f)
			g.start(buyer, Action{Type: c.buy, BusinessID: f.ID})
			c.meanwhile(g, seller, f)
			g.equal("the outcome", g.finish(buyer).Code, c.want)
			if c.want == "" {
				g.equal("the shop", []any{f.OwnerID, f.Stock}, []any{buyer.ID, 20})
			} else {
				g.equal("the buyer's cash", buyer.Cash, StartingCash)
			}
		})
	}
}

func TestABuyerDoesNotInheritAnAccomplicesWage(t *testing.T) {
	g := newGame(t, 1)
	seller, accomplice, buyer := g.join("Seller"), g.join("Accomplice"), g.join("Buyer")
	f := g.open(seller, "Bakery", "")
	g.do(seller, Action{Type: ListBusinessForSale, BusinessID: f.ID, AskingPrice: permitFee})
	g.start(buyer, Action{Type: BuyBusiness, BusinessID: f.ID})
	g.start(seller, Action{Type: HireWorker, BusinessID: f.ID, WorkerID: accomplice.ID, Wage: 800})
	g.equal("the sale", []any{g.finish(buyer).OK, f.Employees}, []any{true, []Employee{{Wage: minimumWage}}})
}

func TestTheGoodsOfALostBusinessCanBeUsedAgain(t *testing.T) {
	for name, lose := range map[string]func(*game, chain){
		"closed": func(g *game, c chain) { g.do(c.miller, Action{Type: CloseBusiness, BusinessID: c.mill.ID}) },
		"changed": func(g *game, c chain) {
			g.do(c.miller, Action{Type: ChangeBusiness, BusinessID: c.mill.ID, BusinessType: "Salon"})
		},
		"given another recipe": func(g *game, c chain) { g.do(c.miller, recipe(c.mill, "dust", 1, Input{"seeds", 1})) },
		"repossessed":          func(g *game, c chain) { g.repossess(g.plot(c.mill.PlotID)) },
	} {
		t.Run(name, func(t *testing.T) {
			g := newGame(t, 1)
			c := g.chain()
			lose(g, c)
			mill := g.open(c.miller, "Stone mill", "")
			g.equal("the goods", []any{mill.goods(), c.miller.Inventory}, "[map[energy:10 flour:30 wheat:20] map[]]")
			g.do(c.miller, Action{Type: ProduceGoods, BusinessID: mill.ID, Quantity: 10})
		})
	}
}

func TestWhatACharacterBoughtForItselfStaysOutOfItsBusinesses(t *testing.T) {
	g := newGame(t, 1)
	c, a := g.chain(), g.join("buyer")
	g.do(a, Action{Type: Buy, BusinessID: c.mill.ID})
	g.record(EventOrderReserve, g.orderFor("paid", c.mill, 5))
	g.record(EventOrderSettle, OrderSettle{"paid", "abc"})
	g.equal("the goods", []any{g.open(a, "Stone mill", "").goods(), a.Inventory}, "[map[] map[flour:6]]")
}

func TestAnySafeCropCanBeFarmed(t *testing.T) {
	g := newGame(t, 1)
	grown := func(crop string) string {
		f := g.open(g.join(fmt.Sprint("Farmer ", g.LastAgent)), "Agriculture", crop)
		g.equal("the kind of "+f.Product, g.Products[f.Product].Kind, ProductCrop)
		return f.Product
	}
	a := g.join("Ada")
	tobacco, yuzu := g.open(a, "Tobacco workshop", ""), g.open(a, "Yuzu workshop", "")
	g.makeOne(a, tobacco)
	g.equal("a common crop", []string{tobacco.Product, grown("Tobacco")}, "[tobacco_goods tobacco]")
	g.equal("a crop whose name is in use", []string{yuzu.Product, grown("yuzu"), grown("Yuzu")}, "[yuzu yuzu_crop yuzu_crop]")
	g.open(a, "Okra workshop", "")
	g.open(a, "Okra crop workshop", "")
	g.equal("a crop whose second name is in use too", grown("okra"), "okra_crop_2")
	g.do(a, Action{Type: CloseBusiness, BusinessID: g.firmsOf(a)[2].ID})
	g.equal("a crop whose name is free again", grown("okra"), "okra")
}

func TestOnlyVersionOneLimitsTheFarmsOfACrop(t *testing.T) {
	inEachVersion(t, func(g *game) {
		for i := range maxFarmsPerCrop {
			g.open(g.join(fmt.Sprint("Farmer ", i)), "Agriculture", "corn")
		}
		a, plot := g.join("Ada"), g.freePlot()
		g.do(a, Action{Type: LeaseLand, PlotID: plot.ID})
		g.do(a, Action{Type: ApplyForBusiness, PlotID: plot.ID, BusinessType: "Agriculture", CropType: "corn"})
		g.pass(reviewSeconds)
		g.equal("refused, and refunded", []bool{plot.BusinessID == "", a.Cash == StartingCash-plot.rent()}, []bool{g.v1(), g.v1()})
	})
}

func TestDeliveryAvailableTellsTheTruth(t *testing.T) {
	g := newGame(t, 1)
	a := g.join("Ada")
	farm := g.open(a, "Agriculture", "corn")
	deliver, seen := Action{Type: DeliverFarmProduce, BusinessID: farm.ID}, map[bool]bool{}
	for range 6 {
		g.create("test", "corn", farmStorage-farm.Stock)
		farm.Stock, farm.DeliveryCooldownRemaining = farmStorage, 0
		available := g.business(farm).DeliveryAvailable
		if seen[available] = true; available {
			g.do(a, deliver)
		} else {
			g.refuse(a, deliver, CodeStorageFull)
		}
	}
	g.equal("the answers seen", len(seen), 2)
}

func TestAParkedOwnerHoldsNoCategory(t *testing.T) {
	g := newGame(t, 1)
	a, b := g.join("Ada"), g.join("Bo")
	first := g.open(a, "Taxi", "")
	g.do(a, Action{Type: Disconnect})
	g.open(b, "Taxi", "")
	g.do(a, Action{Type: ChangeBusiness, BusinessID: first.ID, BusinessType: "Taxi", BusinessName: "First Cabs"})
	g.do(a, Action{Type: LeaseLand, PlotID: "plot-20"})
	g.refuse(a, Action{Type: ApplyForBusiness, PlotID: "plot-20", BusinessType: "Taxi"}, CodeCategoryTaken)
}

func TestAClosedBusinessKeepsItsHistory(t *testing.T) {
	g := newGame(t, 1)
	a, b := g.join("Ada"), g.join("Bo")
	f := g.open(a, "Taxi", "")
	g.pass(DaySeconds / 2)
	g.do(a, Action{Type: CloseBusiness, BusinessID: f.ID})
	g.equal("its takings, to another", g.View(b.ID).BusinessHistory[f.ID].DailyRevenue, "[30]")
	g.mint(b, "test", 5000)
	g.do(b, Action{Type: LeaseLand, PlotID: "plot-20"})
	for range shownClosed {
		id := g.do(b, Action{Type: ApplyForBusiness, PlotID: "plot-20", BusinessType: "Salon"}).BusinessID
		g.pass(reviewSeconds)
		g.do(b, Action{Type: CloseBusiness, BusinessID: id})
	}
	g.equal("what is kept", []any{g.View(a.ID).BusinessHistory[f.ID].DailyRevenue, len(g.ClosedFirms)}, []any{"[30]", 1 + keptClosedPerOwner})
}

func TestASilentCharacterLosesNothingForGood(t *testing.T) {
	g := newGame(t, 1)
	a := g.borrower("Ada")
	for _, trade := range []string{"Bakery", "Mill"} {
		g.open(a, trade, "")
	}
	g.do(a, Action{Type: BuyLand, PlotID: "plot-43"})
	g.do(a, Action{Type: BuyCar, BusinessID: g.plot(dealerPlot).BusinessID})
	g.leaveWith(a, 0)
	for range 5 { // As on the fastest clock.
		if _, err := g.send("", EventTick, Tick{Seconds: maxTickSeconds, Silence: 100 * DaySeconds}); err != nil {
			t.Fatal(err)
		}
	}
	g.attend(a, 1)
	g.equal("a day after its return", []any{a.PlotsHeld, len(g.firmsOf(a)), a.Vehicle != nil, a.Defaulted, a.debt()}, "[3 2 true false 1145]")
}
