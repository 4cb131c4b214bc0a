package city

import (
	"fmt"
	"testing"
)

// borrower is a new character with all the credit that it can get.
func (g *game) borrower(name string) *Agent {
	g.Helper()
	a := g.join(name)
	g.do(a, Action{Type: TakeLoan, Amount: g.creditLimit(a)})
	g.pass(reviewSeconds)
	return a
}

func TestThrowawayCharactersMakeNobodyRicher(t *testing.T) {
	// Each way gives the coins that the master gained by one trade.
	for name, way := range map[string]func(g *game, master, mule *Agent) Coins{
		"land sold dear, and back for 1": func(g *game, master, mule *Agent) Coins {
			before := master.Cash
			g.do(master, Action{Type: BuyLand, PlotID: "plot-43"})
			g.do(master, Action{Type: ListLandForSale, PlotID: "plot-43", AskingPrice: mule.Cash})
			g.do(mule, Action{Type: BuyLandFromAgent, PlotID: "plot-43"})
			g.refuse(mule, Action{Type: ListLandForSale, PlotID: "plot-43", AskingPrice: 1}, CodeNotEarned)
			g.refuse(mule, Action{Type: SellLand, PlotID: "plot-43", AskingPrice: g.plot("plot-43").BasePrice - 1}, CodeNotEarned)
			return master.Cash - before
		},
		"a business sold dear, and back for 1": func(g *game, master, mule *Agent) Coins {
			f := g.open(master, "Salon", "")
			before := master.Cash + permitFee
			g.do(master, Action{Type: ListBusinessForSale, BusinessID: f.ID, AskingPrice: mule.Cash})
			g.do(mule, Action{Type: BuyBusiness, BusinessID: f.ID})
			g.refuse(mule, Action{Type: ListBusinessForSale, BusinessID: f.ID, AskingPrice: 1}, CodeNotEarned)
			return master.Cash - before
		},
		"a business filled after it is listed": func(g *game, master, mule *Agent) Coins {
			f := g.open(mule, "Shop", "")
			g.do(mule, Action{Type: ListBusinessForSale, BusinessID: f.ID, AskingPrice: permitFee})
			g.do(mule, Action{Type: BuyInventory, BusinessID: f.ID, Quantity: 200})
			g.refuse(master, Action{Type: BuyBusiness, BusinessID: f.ID}, CodeNotEarned)
			return master.Cash - StartingCash
		},
		"wages": func(g *game, master, mule *Agent) Coins {
			g.do(mule, Action{Type: HireWorker, BusinessID: g.open(mule, "Bakery", "").ID, WorkerID: master.ID, Wage: 800})
			g.pass(DaySeconds)
			return master.Cash - StartingCash
		},
		"a service": func(g *game, master, mule *Agent) Coins {
			f := g.open(master, "Salon", "")
			before := master.Cash
			g.do(master, Action{Type: SetPrice, BusinessID: f.ID, Price: mule.Cash})
			g.do(mule, Action{Type: Buy, BusinessID: f.ID})
			return master.Cash - before
		},
		"goods sold dear, and back for 1": func(g *game, master, mule *Agent) Coins {
			shop, stall := g.open(master, "Shop", ""), g.open(mule, "Kiosk", "")
			before := master.Cash
			g.do(master, Action{Type: SetPrice, BusinessID: shop.ID, Price: 150})
			g.do(master, Action{Type: BuyInventory, BusinessID: shop.ID, Quantity: 10})
			g.pass(deliverySeconds)
			g.do(mule, Action{Type: PlaceSupplierOrder, BusinessID: stall.ID, SupplierBusinessID: shop.ID, Quantity: 10})
			g.pass(deliverySeconds)
			g.do(mule, Action{Type: SetPrice, BusinessID: stall.ID, Price: 1})
			g.refuse(master, Action{Type: PlaceSupplierOrder, BusinessID: shop.ID, SupplierBusinessID: stall.ID, Quantity: 9}, CodeNotEarned)
			return master.Cash - before
		},
		"a car for 1": func(g *game, master, mule *Agent) Coins {
			f := g.open(mule, "Car dealer", "")
			g.do(mule, Action{Type: BuyInventory, BusinessID: f.ID, Quantity: 1})
			g.do(mule, Action{Type: SetPrice, BusinessID: f.ID, Price: 1})
			g.pass(deliverySeconds)
			g.refuse(master, Action{Type: BuyCar, BusinessID: f.ID}, CodeNotEarned)
			return master.Cash - StartingCash
		},
		"a quest's reward and the counter's coins": func(g *game, master, mule *Agent) Coins {
			g.do(mule, Action{Type: BuyItem, Product: "work_gloves", Quantity: 9})
			g.do(mule, Action{Type: BuyItem, Product: "water", Quantity: 2})
			g.do(mule, Action{Type: CompleteQuest, QuestID: "equip_the_crew"})
			g.do(mule, Action{Type: SellItem, Product: "work_gloves", Quantity: 8})
			g.do(mule, Action{Type: HireWorker, BusinessID: g.open(mule, "Bakery", "").ID, WorkerID: master.ID, Wage: 500})
			return master.Cash - StartingCash
		},
	} {
		t.Run(name, func(t *testing.T) {
			g := newGame(t, 1)
			master, mule := g.join("Master"), g.borrower("Mule")
			g.equal("the gain", way(g, master, mule), 0)
			cash := master.Cash
			g.returnAll(mule)
			g.moveAway(mule)
			g.equal("the gain from its departure", master.Cash-cash, 0)
			g.pass(surveyInterval)
			g.equal("the held payments", g.HeldPayments, "[]")
			g.audit()
		})
	}
}

func (g *game) returnAll(a *Agent) {
	for _, plot := range g.Plots {
		if plot.holder() == a.ID {
			g.repossess(plot)
		}
	}
}

func TestANewcomersPaymentArrivesAsItEarns(t *testing.T) {
	g := newGame(t, 1)
	seller, buyer, plot := g.join("Seller"), g.join("Buyer"), g.plot("plot-43")
	g.do(seller, Action{Type: BuyLand, PlotID: plot.ID})
	g.do(seller, Action{Type: ListLandForSale, PlotID: plot.ID, AskingPrice: plot.BasePrice + 20})
	g.do(buyer, Action{Type: BuyLandFromAgent, PlotID: plot.ID})
	g.equal("the sale", []any{plot.OwnerID, seller.Cash, g.View(seller.ID).Self.HeldPayments}, []any{buyer.ID, StartingCash, []HeldPayment{{buyer.ID, seller.ID, 20, 0}}})
	g.do(seller, Action{Type: Disconnect})
	for range 2 {
		g.do(buyer, Action{Type: PickUpRubbish, RubbishID: g.Rubbish[0].ID})
	}
	g.do(buyer, Action{Type: Disconnect})
	g.equal("the parked seller's cash", seller.Cash, StartingCash)
	g.do(seller, Action{Type: Resume})
	g.pass(surveyInterval)
	g.equal("the seller", []any{seller.Cash, seller.Earned, g.HeldPayments}, []any{StartingCash + 20, 20, "[]"})
	g.equal("what the buyer has left to pass on", buyer.Earned, g.Coins.Faucets["rubbish"]-20)
}

func TestEarningsCanBeGivenAwayOnceAndALoanCannot(t *testing.T) {
	g := newGame(t, 1)
	giver, friend, plot := g.borrower("Giver"), g.join("Friend"), g.plot("plot-43")
	g.earn(giver, 5000)
	g.do(giver, Action{Type: BuyLand, PlotID: plot.ID})
	g.do(giver, Action{Type: ListLandForSale, PlotID: plot.ID, AskingPrice: 1})
	g.do(friend, Action{Type: BuyLandFromAgent, PlotID: plot.ID})
	g.equal("the earnings", []Coins{giver.Earned, friend.Earned}, []Coins{5001 - plot.BasePrice, plot.BasePrice - 1})
	f := g.open(giver, "Bakery", "")
	worth, cash := g.netWorth(giver), friend.Cash
	g.do(giver, Action{Type: HireWorker, BusinessID: f.ID, WorkerID: friend.ID, Wage: giver.Cash})
	g.equal("the wage that arrives", friend.Cash-cash, worth)
}

func TestADefaultIsNoGain(t *testing.T) {
	g := newGame(t, 1)
	a := g.borrower("Ada")
	g.leaveWith(a, 0)
	g.attend(a, missedDaysAllowed)
	debt := a.debt()
	g.equal("defaulted, and still owing", []bool{a.Defaulted, debt > 1100}, "[true true]")
	g.mint(a, "test", 70)
	g.attend(a, 5)
	g.equal("the debt, with no more interest", []Coins{a.debt(), a.Cash}, []Coins{debt - 70, 0})
	g.audit()
}

// ring is a master and its throwaway characters, who deal only with each other, and at prices that suit the master.
type ring struct {
	crowd
	master *Agent
}

// try sees an action through, if the rules take it.
func (r ring) try(a *Agent, action Action) {
	r.Helper()
	if _, err := r.send(a.Address, action.Type, action.Params()); err != nil && asRejection(err) == nil {
		r.Fatalf("%+v: %v", action, err)
	} else if a.Task != nil {
		r.finish(a)
	}
}

func (r ring) collude() {
	mules := r.Agents[max(1, len(r.Agents)-3):]
	seller, buyer := pick(r.crowd, r.master, pick(r.crowd, mules...)), pick(r.crowd, r.master, pick(r.crowd, mules...))
	price := pick(r.crowd, 1, 1+r.rand.Int64N(500), max(1, buyer.Cash))
	if buyer == r.master {
		price = pick(r.crowd, 1, 1, min(price, 400))
	}
	plot, f := r.freePlot(), pick(r.crowd, r.Firms...)
	if own := r.self(seller).PlotIDs; len(own) > 0 {
		plot = r.plot(pick(r.crowd, own...))
	}
	if own := r.firmsOf(seller); own != nil {
		f = pick(r.crowd, own...)
	}
	switch r.rand.IntN(10) {
	case 0:
		r.start(mules[0], Action{Type: Disconnect})
		r.borrower(fmt.Sprint("Mule ", r.LastAgent))
	case 1:
		r.try(seller, Action{Type: BuyLand, PlotID: plot.ID})
		r.try(seller, Action{Type: ListLandForSale, PlotID: plot.ID, AskingPrice: price})
		r.try(buyer, Action{Type: BuyLandFromAgent, PlotID: plot.ID})
		r.try(buyer, Action{Type: SellLand, PlotID: plot.ID})
	case 2, 3:
		r.try(seller, Action{Type: LeaseLand, PlotID: plot.ID})
		r.try(seller, Action{Type: ApplyForBusiness, PlotID: plot.ID, BusinessType: fmt.Sprint(pick(r.crowd, "Shop ", "Salon ", "Car dealer "), r.LastFirm)})
		if opened := r.firm(plot.BusinessID); opened != nil {
			r.pass(reviewSeconds)
			r.try(seller, Action{Type: SetPrice, BusinessID: opened.ID, Price: maxPrice})
		}
	case 4:
		r.try(seller, Action{Type: ListBusinessForSale, BusinessID: f.ID, AskingPrice: price})
		r.try(seller, Action{Type: BuyInventory, BusinessID: f.ID, Quantity: pick[int64](r.crowd, 1, 50)})
		r.try(buyer, Action{Type: BuyBusiness, BusinessID: f.ID})
	case 5:
		r.try(seller, Action{Type: HireWorker, BusinessID: f.ID, WorkerID: buyer.ID, Wage: min(max(1, seller.Cash/2), maxPrice)})
	case 6:
		output, input := pick(r.crowd, "flour", "seeds", "materials", "vehicle", "gem", "gem"), pick(r.crowd, ProductEnergy, ProductSeeds, productMaterials)
		r.try(seller, Action{Type: SetProductionPlan, BusinessID: f.ID, ProductionPlan: &ProductionPlan{
			OutputProduct: output, OutputQuantity: pick[int64](r.crowd, 1, 3, 20), Inputs: []Input{{input, pick[int64](r.crowd, 1, 20)}}, ProductionSeconds: 1,
		}})
		r.try(seller, Action{Type: SetPrice, BusinessID: f.ID, Price: maxPrice})
		r.try(seller, Action{Type: BuyInventory, BusinessID: f.ID, Product: input, Quantity: 20})
		r.pass(deliverySeconds)
		r.try(seller, Action{Type: ProduceGoods, BusinessID: f.ID})
	case 7:
		r.try(seller, pick(r.crowd, Action{Type: CloseBusiness, BusinessID: f.ID}, Action{Type: TakeLoan, Amount: max(1, r.creditLimit(seller))}))
	default:
		r.try(seller, Action{Type: BuyInventory, BusinessID: f.ID, Quantity: 1})
		r.pass(deliverySeconds)
		r.try(seller, Action{Type: SetPrice, BusinessID: f.ID, Price: min(price, maxPrice)})
		purchases := []Action{{Type: Buy, BusinessID: f.ID}, {Type: BuyCar, BusinessID: f.ID}}
		for _, own := range r.firmsOf(buyer) {
			purchases = append(purchases, Action{Type: PlaceSupplierOrder, BusinessID: own.ID, SupplierBusinessID: f.ID, Quantity: max(1, min(f.Stock, 50))})
		}
		for _, purchase := range purchases {
			r.try(buyer, purchase)
		}
		r.try(seller, Action{Type: SetPrice, BusinessID: f.ID, Price: maxPrice})
	}
}

// gainOfRing gives the most by which a master was ever richer than its start and all that residents paid the ring, and
// the flour that the ring made. Nobody in it farms or clears rubbish.
func gainOfRing(t *testing.T, version int, seed uint64) (gain Coins, flour int64) {
	c := crowdIn(&game{TB: t, State: New(1, version)}, seed, 2)
	r := ring{c, c.Agents[0]}
	for range 60 {
		r.collude()
		r.audit()
		gain = max(gain, r.netWorth(r.master)-StartingCash-r.Coins.Faucets[residents])
		flour = max(flour, r.Products["flour"].Units)
	}
	return gain, flour
}

func TestPlayersWhoColludeGainNothingFromNothing(t *testing.T) {
	const rings = 100
	var oldWinners, oldFlour int64
	for seed := range uint64(rings) {
		if gain, flour := gainOfRing(t, Version, seed); gain > 0 || flour > 0 {
			t.Errorf("seed %d: the master gained %d coins, and the ring made %d flour", seed, gain, flour)
		}
		gain, flour := gainOfRing(t, 1, seed)
		oldWinners, oldFlour = oldWinners+min(gain, 1), oldFlour+flour
	}
	t.Logf("under version 1, %d of %d masters gained, and the rings made %d flour", oldWinners, rings, oldFlour)
	if oldWinners < rings/2 || oldFlour == 0 {
		t.Error("this play does not break version 1, so it shows nothing")
	}
}
