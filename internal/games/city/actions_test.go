package city

import (
	"strings"
	"testing"
)

// Each case starts in a new city with two players, and must see its action both accepted and rejected.
var actionCases = map[string]func(g *game, a, b *Agent){
	BuyLand: func(g *game, a, b *Agent) {
		plot := g.plot("plot-43")
		g.start(a, Action{Type: BuyLand, PlotID: plot.ID})
		g.equal("the owner before arrival", plot.OwnerID, "")
		g.refuse(a, Action{Type: BuyLand, PlotID: "plot-1"}, CodeBusy)
		g.finish(a)
		g.equal("the deed", []any{plot.OwnerID, a.Cash, a.Position}, []any{a.ID, StartingCash - plot.BasePrice, plot.Door})
		g.equal("a second plot's price", landPrice(a, g.plot("plot-1")), g.plot("plot-1").BasePrice*125/100)
		g.refuse(b, Action{Type: BuyLand, PlotID: plot.ID}, CodePlotUnavailable)
		g.refuse(b, Action{Type: BuyLand, PlotID: townHallPlot}, CodePlotUnavailable)
		g.refuse(b, Action{Type: BuyLand, PlotID: "plot-043"}, CodeNotFound)
		g.leaveWith(b, 10)
		g.refuse(b, Action{Type: BuyLand, PlotID: "plot-1"}, CodeInsufficientCash)
	},
	LeaseLand: func(g *game, a, b *Agent) {
		g.do(a, Action{Type: LeaseLand, PlotID: "plot-43"})
		g.equal("the reason", g.refuse(b, Action{Type: LeaseLand, PlotID: "plot-43"}, CodePlotUnavailable), "Plot plot-43 is already leased by Ada")
		g.pass(DaySeconds)
		g.equal("the cash after two rents", a.Cash, StartingCash-2*g.plot("plot-43").rent())
		for range maxPlotsPerAgent - 1 {
			g.do(a, Action{Type: LeaseLand, PlotID: g.freePlot().ID})
		}
		g.refuse(a, Action{Type: LeaseLand, PlotID: g.freePlot().ID}, CodeLimitReached)
	},
	ListLandForSale: func(g *game, a, b *Agent) {
		g.do(a, Action{Type: BuyLand, PlotID: "plot-12"})
		g.do(b, Action{Type: LeaseLand, PlotID: "plot-11"})
		g.refuse(b, Action{Type: ListLandForSale, PlotID: "plot-12", AskingPrice: 600}, CodeNotOwner)
		g.refuse(b, Action{Type: ListLandForSale, PlotID: "plot-11", AskingPrice: 600}, CodeNotOwner)
		g.do(a, Action{Type: ListLandForSale, PlotID: "plot-12", AskingPrice: 600})
		g.equal("the asking price", g.plot("plot-12").AskingPrice, 600)
	},
	BuyLandFromAgent: func(g *game, a, b *Agent) {
		g.do(a, Action{Type: BuyLand, PlotID: "plot-12"})
		g.refuse(b, Action{Type: BuyLandFromAgent, PlotID: "plot-12"}, CodeNotForSale)
		g.do(a, Action{Type: ListLandForSale, PlotID: "plot-12", AskingPrice: 500})
		g.start(b, Action{Type: BuyLandFromAgent, PlotID: "plot-12"})
		g.start(a, Action{Type: ListLandForSale, PlotID: "plot-12", AskingPrice: 600})
		g.equal("the end of a walk during which the price rose", g.finish(b).Code, CodePriceChanged)
		before := a.Cash
		g.do(b, Action{Type: BuyLandFromAgent, PlotID: "plot-12"})
		g.equal("the sale", []any{g.plot("plot-12").OwnerID, a.Cash - before, b.Cash}, []any{b.ID, 600, 400})
	},
	SellLand: func(g *game, a, b *Agent) {
		plot := g.plot("plot-12")
		g.do(a, Action{Type: BuyLand, PlotID: plot.ID})
		g.refuse(b, Action{Type: SellLand, PlotID: plot.ID}, CodeNotOwner)
		g.do(a, Action{Type: SellLand, PlotID: plot.ID, AskingPrice: 600})
		g.equal("a plot that the city finds too dear", []any{plot.OwnerID, plot.AskingPrice}, []any{a.ID, 600})
		g.do(a, Action{Type: SellLand, PlotID: plot.ID})
		g.equal("the sale", []any{plot.OwnerID, plot.AskingPrice, a.Cash}, []any{"", 0, StartingCash - plot.BasePrice + plot.BasePrice*80/100})
	},
	InspectLand: func(g *game, a, _ *Agent) {
		g.refuse(a, Action{Type: InspectLand, PlotID: "plot-97"}, CodeNotFound)
		g.do(a, Action{Type: InspectLand, PlotID: "plot-20"})
		g.equal("the report", strings.HasPrefix(a.LastTask.Message, "Plot plot-20 belongs to the city"), true)
	},
	ApplyForBusiness: func(g *game, a, b *Agent) {
		g.refuse(a, Action{Type: ApplyForBusiness, PlotID: "plot-1", BusinessType: "Bakery"}, CodeNotOwner)
		g.do(a, Action{Type: LeaseLand, PlotID: "plot-1"})
		g.do(b, Action{Type: LeaseLand, PlotID: "plot-2"})
		f := g.firm(g.do(a, Action{Type: ApplyForBusiness, PlotID: "plot-1", BusinessType: "Solar lantern atelier", BusinessName: "Glow"}).BusinessID)
		g.refuse(a, Action{Type: HireWorker, BusinessID: f.ID}, CodeAwaitingReview)
		g.refuse(a, Action{Type: ApplyForBusiness, PlotID: "plot-1", BusinessType: "Bakery"}, CodePlotUnavailable)
		g.refuse(b, Action{Type: ApplyForBusiness, PlotID: "plot-2", BusinessType: " SOLAR-lantern  atelier"}, CodeCategoryTaken)
		g.refuse(b, Action{Type: ApplyForBusiness, PlotID: "plot-2", BusinessType: "Agriculture", CropType: "vehicle"}, CodeWrongProduct)
		g.pass(reviewSeconds)
		g.equal("the business", []any{f.Status, f.Kind, f.Product, f.Price}, []any{StatusOpen, KindProducer, "solar_lantern", 12})
		g.equal("two crops", []any{g.open(a, "Agriculture", "dragon fruit").Product, g.open(b, "agriculture", "Dragon Fruit").Product}, "[dragon_fruit dragon_fruit]")
	},
	DeliverFarmProduce: func(g *game, a, b *Agent) {
		g.refuse(b, Action{Type: DeliverFarmProduce, BusinessID: g.open(b, "Agriculture", "corn").ID}, CodeOutOfStock)
		farm := g.harvest(a)
		deliver := Action{Type: DeliverFarmProduce, BusinessID: farm.ID}
		g.refuse(b, deliver, CodeNotOwner)
		g.do(a, deliver)
		g.equal("the consignment", []any{farm.Stock, g.consigned("wheat", nil), farm.Revenue, a.Position}, []any{0, 120, 0, g.plot(exchangePlot).Door})
		g.do(a, Action{Type: BuyInventory, BusinessID: farm.ID, Quantity: seedsPerCycle})
		g.pass(359)
		g.refuse(a, deliver, CodeCooldown)
		g.equal("the cooldown", g.View(a.ID).AgricultureDeliveryCooldowns, []Cooldown{{farm.ID, DeliverFarmProduce, 1, g.Now + 1}})
		g.pass(1)
		extra := exchangeStorage/2 - g.consigned("", nil)
		g.create("test", "wheat", extra)
		g.Consignments[0].Quantity += extra
		g.refuse(a, deliver, CodeStorageFull)
		g.pass(DaySeconds) // City Hall buys from the old lot.
		g.do(a, deliver)
		g.equal("what did not fit", farm.Stock, outputPerCycle-procurementUnits)
	},
	ListBusinessForSale: func(g *game, a, b *Agent) {
		f := g.open(a, "Bakery", "")
		g.refuse(b, Action{Type: ListBusinessForSale, BusinessID: f.ID, AskingPrice: 1}, CodeNotOwner)
		g.do(a, Action{Type: ListBusinessForSale, BusinessID: f.ID, AskingPrice: 700})
		g.equal("the takeovers", g.View(b.ID).BusinessTakeoverOpportunities, []Takeover{{f.ID, "Bakery", 700}})
	},
	BuyBusiness: func(g *game, a, b *Agent) {
		f := g.open(a, "Bakery", "")
		g.refuse(b, Action{Type: BuyBusiness, BusinessID: f.ID}, CodeNotForSale)
		g.do(a, Action{Type: ListBusinessForSale, BusinessID: f.ID, AskingPrice: 700})
		g.refuse(a, Action{Type: BuyBusiness, BusinessID: f.ID}, CodeOwnProperty)
		before := a.Cash
		g.do(b, Action{Type: BuyBusiness, BusinessID: f.ID})
		g.equal("the takeover", []any{f.OwnerID, g.plot(f.PlotID).TenantID, a.Cash - before, len(f.History.OwnerHistory)}, []any{b.ID, b.ID, 700, 2})
	},
	ChangeBusiness: func(g *game, a, _ *Agent) {
		c := g.chain()
		g.open(a, "Bakery", "")
		g.refuse(c.miller, Action{Type: ChangeBusiness, BusinessID: c.mill.ID, BusinessType: "bakery"}, CodeCategoryTaken)
		g.do(c.miller, Action{Type: ChangeBusiness, BusinessID: c.mill.ID, BusinessType: "Courier service", BusinessName: "Dash"})
		g.equal("the firm", []any{c.mill.Name, c.mill.Kind, c.mill.Product, c.miller.Inventory}, "[Dash service courier map[energy:10 flour:30 wheat:20]]")
	},
	CloseBusiness: func(g *game, a, _ *Agent) {
		c := g.chain()
		g.refuse(a, Action{Type: CloseBusiness, BusinessID: c.mill.ID}, CodeNotOwner)
		g.refuse(a, Action{Type: CloseBusiness, BusinessID: ExchangeID}, CodeNotOwner)
		g.do(c.miller, Action{Type: CloseBusiness, BusinessID: c.mill.ID})
		g.equal("what is left", []any{g.firm(c.mill.ID) == nil, g.plot(c.mill.PlotID).BusinessID, c.miller.Inventory["flour"]}, []any{true, "", 30})
		g.open(a, "Flour mill", "")
	},
	Buy: func(g *game, a, _ *Agent) {
		c := g.chain()
		g.refuse(a, Action{Type: Buy, BusinessID: c.farm.ID}, CodeWrongKind)
		g.refuse(a, Action{Type: Buy, BusinessID: ExchangeID}, CodeWrongKind)
		g.do(a, Action{Type: Buy, BusinessID: c.mill.ID})
		g.equal("the sale", []any{a.Inventory, a.Cash, c.mill.Stock, c.mill.Revenue, c.mill.Tax}, "[map[flour:1] 972 29 28 2]")
	},
	BuyCar: func(g *game, a, b *Agent) {
		g.pass(dealerOpensAt)
		dealer := g.firm(g.plot(dealerPlot).BusinessID)
		buy := Action{Type: BuyCar, BusinessID: dealer.ID}
		g.refuse(a, buy, CodeOutOfStock)
		g.pass(deliverySeconds)
		g.refuse(a, Action{Type: Buy, BusinessID: dealer.ID}, CodeWrongKind)
		g.leaveWith(b, 499)
		g.refuse(b, buy, CodeInsufficientCash)
		g.do(a, buy)
		g.refuse(a, buy, CodeAlreadyDone)
		g.do(g.join("Cy"), buy)
		g.equal("the stock", dealer.Stock, 1)
		g.pass(2 * deliverySeconds)
		g.equal("the stock after the Mayor's order", dealer.Stock, 3)
		far := Action{Type: InspectLand, PlotID: "plot-1"}
		g.equal("the seconds by car and on foot", []any{g.start(a, far).Task.TotalSeconds, g.start(b, far).Task.TotalSeconds}, "[4 12]")
	},
	PlaceSupplierOrder: func(g *game, a, _ *Agent) {
		c := g.chain()
		g.equal("the farm's takings from 80 wheat", []any{c.farm.Revenue, g.Coins.Sinks["commission"], c.farm.Tax}, "[240 24 21]")
		bakery := g.open(a, "Bakery", "")
		order := func(f *Firm, supplier, product string, quantity int64) Action {
			return Action{Type: PlaceSupplierOrder, BusinessID: f.ID, SupplierBusinessID: supplier, Product: product, Quantity: quantity}
		}
		g.refuse(c.miller, order(c.mill, c.farm.ID, "wheat", 1), CodeWrongKind)
		g.refuse(c.miller, order(c.mill, c.mill.ID, "flour", 1), CodeWrongProduct)
		g.refuse(a, order(bakery, c.mill.ID, "flour", 31), CodeOutOfStock)
		g.do(a, order(bakery, c.mill.ID, "flour", 10))
		g.pass(deliverySeconds - 1)
		g.equal("the flour before delivery", bakery.holds("flour"), 0)
		g.pass(1)
		g.equal("the flour", bakery.InputInventory["flour"], Lot{10, 280, 28})
	},
	BuyInventory: func(g *game, a, b *Agent) {
		shop, mill := g.open(a, "Corner shop", ""), g.open(b, "Mill", "")
		g.refuse(b, Action{Type: BuyInventory, BusinessID: mill.ID, Product: "wheat", Quantity: 1}, CodeWrongProduct)
		g.refuse(b, Action{Type: BuyInventory, BusinessID: shop.ID, Quantity: 1}, CodeNotOwner)
		g.refuse(a, Action{Type: BuyInventory, BusinessID: shop.ID, Quantity: 1000}, CodeInsufficientCash)
		before := a.Cash
		g.do(a, Action{Type: BuyInventory, BusinessID: shop.ID, Quantity: 10})
		g.equal("the order", []any{before - a.Cash, shop.Stock}, "[60 0]")
		g.pass(deliverySeconds)
		g.equal("the units delivered", shop.Stock+shop.UnitsSold, 10)
		g.pass(3 * DaySeconds)
		g.equal("a shop that nobody restocks", []any{shop.Stock, shop.UnitsSold, shop.Revenue}, "[0 10 120]")
	},
	SetPrice: func(g *game, _, _ *Agent) {
		c := g.chain()
		g.refuse(c.farmer, Action{Type: SetPrice, BusinessID: c.farm.ID, Price: 18}, CodeWrongKind)
		g.refuse(c.farmer, Action{Type: SetPrice, BusinessID: c.mill.ID, Price: 18}, CodeNotOwner)
		g.do(c.miller, Action{Type: SetPrice, BusinessID: c.mill.ID, Price: 7})
		g.pass(DaySeconds)
		g.equal("a day's sales at half the value", c.mill.UnitsSold, 9)
	},
	ProduceGoods: func(g *game, _, _ *Agent) {
		c := g.chain()
		g.refuse(c.miller, Action{Type: ProduceGoods, BusinessID: c.mill.ID, Quantity: 11}, CodeMissingInputs)
		g.refuse(c.farmer, Action{Type: ProduceGoods, BusinessID: c.farm.ID}, CodeWrongKind)
		g.do(c.miller, Action{Type: ProduceGoods, BusinessID: c.mill.ID})
		g.equal("the start", []any{c.mill.holds("wheat"), c.mill.holds("energy"), c.mill.Stock}, "[18 9 30]")
		g.refuse(c.miller, Action{Type: ProduceGoods, BusinessID: c.mill.ID}, CodeCooldown)
		g.pass(2)
		g.equal("the flour", c.mill.Stock, 31)
		c.mill.Employees = nil
		g.refuse(c.miller, Action{Type: ProduceGoods, BusinessID: c.mill.ID}, CodeNeedsWorkers)
	},
	SetProductionPlan: func(g *game, a, b *Agent) {
		f := g.open(a, "Joinery", "")
		plan := func(output string, quantity int64, inputs ...Input) Action {
			return Action{Type: SetProductionPlan, BusinessID: f.ID, ProductionPlan: &ProductionPlan{
				OutputProduct: output, OutputQuantity: quantity, Inputs: inputs, ProductionSeconds: 10, WorkersRequired: 1, EnergyRequired: 1,
			}}
		}
		for _, bad := range []Action{
			plan("vehicle", 1, Input{"seeds", 1}), plan("dust", 100, Input{"seeds", 1}), plan("flour", 2, Input{"flour", 1}),
			plan("wheat", 1, Input{"seeds", 9}), plan("scrap", 1, Input{"seeds", 9}),
		} {
			g.refuse(a, bad, CodeBadRecipe)
		}
		g.do(a, plan("Oak Table", 1, Input{"Planks", 2}))
		view := g.View(b.ID)
		g.equal("the new product's value", view.ProductRegistry["oak_table"].Value, 26)
		g.equal("the gaps", view.ProductionOpportunities, []ProductionOpportunity{{"planks", []string{f.ID}}})
		g.equal("what is missing", f.missingInputs(1), "[{planks 2} {energy 1}]")
		g.equal("what the recommended business makes", g.open(b, view.BusinessRecommendations[0].BusinessType, "").Product, "planks")
		g.equal("the gaps", g.View(b.ID).ProductionOpportunities, "[]")
	},
	HireWorker: func(g *game, a, b *Agent) {
		f := g.open(a, "Bakery", "")
		hire := Action{Type: HireWorker, BusinessID: f.ID, Count: 1, WorkerID: b.ID, Wage: 12}
		g.refuse(a, Action{Type: HireWorker, BusinessID: f.ID, Wage: 7}, CodeWorkerRefuses)
		g.refuse(a, Action{Type: HireWorker, BusinessID: f.ID, Count: 5}, CodeLimitReached)
		g.do(a, hire)
		g.refuse(a, hire, CodeWorkerRefuses)
		g.pass(DaySeconds)
		g.equal("the wages", []any{b.Cash, f.History.Wages}, "[1024 [40]]")
		g.leaveWith(a, 0)
		g.pass(DaySeconds)
		g.equal("the staff of an owner who cannot pay", []any{len(f.Employees), g.View(b.ID).Self.EmployerID}, []any{0, ""})
	},
	AcceptMarketOpportunity: func(g *game, a, b *Agent) {
		bakery, courier := g.open(b, "Bakery", ""), g.open(a, "Courier service", "")
		g.do(a, Action{Type: SetPrice, BusinessID: courier.ID, Price: 500})
		accept := Action{Type: AcceptMarketOpportunity, OpportunityID: g.awaitContract(courier).ID}
		g.refuse(b, accept, CodeNotOwner)
		costs := bakery.Costs
		g.start(a, accept)
		g.equal("the revenue before arrival", courier.Revenue, 0)
		g.finish(a)
		g.equal("the capped payment", []any{courier.Revenue, bakery.Costs - costs}, "[20 20]")
		g.refuse(a, accept, CodeNotFound)
		g.awaitContract(courier)
		g.pass(contractSeconds)
		g.awaitContract(courier)
		g.do(b, Action{Type: CloseBusiness, BusinessID: bakery.ID})
		var statuses []string
		for _, contract := range g.View(a.ID).MarketOpportunityHistory {
			statuses = append(statuses, contract.Status)
		}
		g.equal("the history", statuses, "[open accepted completed open expired open closed]")
	},
	TakeLoan: func(g *game, a, b *Agent) {
		g.do(a, Action{Type: TakeLoan, Amount: 600})
		g.do(b, Action{Type: TakeLoan, Amount: 1101})
		g.refuse(a, Action{Type: TakeLoan, Amount: 1}, CodeLimitReached)
		g.equal("the cash before the review", a.Cash, 1000)
		g.pass(reviewSeconds)
		g.equal("the reviews", []any{a.Cash, b.Cash, g.Decisions[0].Approved, g.Decisions[1].Approved}, "[1600 1000 true false]")
		g.pass(DaySeconds)
		g.equal("a day later", []any{a.Cash, a.debt()}, "[1558 570]")
	},
	PickUpRubbish: func(g *game, a, b *Agent) {
		g.leaveWith(a, 0)
		piece := g.Rubbish[0]
		g.pass(g.start(a, Action{Type: PickUpRubbish, RubbishID: piece.ID}).Task.TotalSeconds)
		g.equal("the pay before the dump", []any{a.Cash, a.Position}, []any{0, piece.Position})
		g.refuse(b, Action{Type: PickUpRubbish, RubbishID: piece.ID}, CodeNotFound)
		g.finish(a)
		g.equal("the pay", []any{a.Cash, a.Inventory, a.Position}, []any{piece.Reward, Goods{"scrap": 1}, g.plot(dumpPlot).Door})
	},
	Wait: func(g *game, a, _ *Agent) {
		a.Energy = 0
		g.equal("the speed when exhausted", g.start(a, Action{Type: InspectLand, PlotID: "plot-1"}).Task.Speed, exhaustedSpeed)
		g.refuse(a, Action{Type: Wait, Seconds: 3}, CodeBusy)
		g.finish(a)
		g.do(a, Action{Type: Wait, Seconds: 200})
		g.pass(200)
		g.equal("the energy after a rest", a.Energy, maxEnergy)
		g.pass(DaySeconds)
		g.equal("the energy a day later", a.Energy, 90)
	},
	BuyItem: func(g *game, a, _ *Agent) {
		g.refuse(a, Action{Type: BuyItem, Product: "scrap"}, CodeWrongProduct)
		g.do(a, Action{Type: BuyItem, Product: "water", Quantity: 3})
		g.equal("the purchase", []any{a.Cash, a.Inventory}, "[988 map[water:3]]")
	},
	SellItem: func(g *game, a, _ *Agent) {
		g.refuse(a, Action{Type: SellItem, Product: "water"}, CodeOutOfStock)
		g.do(a, Action{Type: BuyItem, Product: "water"})
		g.do(a, Action{Type: SellItem, Product: "water"})
		g.equal("a round trip", []any{a.Cash, a.Inventory}, "[998 map[]]")
	},
	Consume: func(g *game, a, _ *Agent) {
		g.refuse(a, Action{Type: Consume, Product: "bread"}, CodeOutOfStock)
		g.do(a, Action{Type: BuyItem, Product: "bread"})
		a.Energy = 20
		g.do(a, Action{Type: Consume, Product: "bread"})
		g.equal("the meal", []any{a.Energy, a.Inventory}, "[70 map[]]")
	},
	CompleteQuest: func(g *game, a, _ *Agent) {
		quest := Action{Type: CompleteQuest, QuestID: "clean_streets"}
		for range 3 {
			g.refuse(a, quest, CodeOutOfStock)
			g.do(a, Action{Type: PickUpRubbish, RubbishID: g.Rubbish[0].ID})
		}
		before := a.Cash
		g.do(a, quest)
		g.equal("the reward", a.Cash-before, 40)
		g.refuse(a, quest, CodeAlreadyDone)
	},
}

func TestEachAction(t *testing.T) {
	for kind := range actionRules {
		if kind == Disconnect || kind == Resume { // They are never rejected; see the tests of parking.
			continue
		}
		t.Run(kind, func(t *testing.T) {
			inEachVersion(t, func(g *game) {
				actionCases[kind](g, g.veteran("Ada"), g.veteran("Bo"))
				g.audit()
				outcomes := map[bool]bool{}
				for _, event := range g.log {
					if event.Type == kind {
						outcomes[event.Rejection == nil] = true
					}
				}
				g.equal("the number of outcomes seen", len(outcomes), 2)
			})
		})
	}
}
