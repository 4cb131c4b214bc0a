package city

import "testing"

func (g *game) orderFor(key string, f *Firm, quantity int64) OrderReserve {
	return OrderReserve{
		Key: key, Payer: address("buyer"), Nonce: -7, ExpiryLedger: 100, Payee: g.agent(f.OwnerID).Address, Amount: 1000,
		BusinessID: f.ID, Slug: f.Product, Quantity: quantity, UnitPrice: f.Price,
	}
}

// record logs an order event twice, since the second must change nothing.
func (g *game) record(kind string, params any) Order {
	g.Helper()
	first, err := g.send("", kind, params)
	if err != nil {
		g.Fatal(err)
	}
	g.LogPosition++
	before := encode(g, g.State)
	again, _ := g.send("", kind, params)
	g.equal("a repeat's result", encode(g, again), encode(g, first))
	g.equal("whether a repeat changed the state", encode(g, g.State) != before, false)
	g.audit()
	return first.(Order)
}

func (g *game) refuseOrder(kind string, params any, code string) {
	g.Helper()
	_, err := g.send("", kind, params)
	g.rejected(err, code)
}

func TestGoodsAreSoldOutside(t *testing.T) {
	g := newGame(t, 1)
	c := g.chain()
	g.equal("the offers", g.Offers(), []Offer{{
		BusinessID: c.mill.ID, Kind: OfferGoods, Slug: "flour", Name: "Flour mill", ProductName: "Flour", UnitPrice: 28, Available: 30,
		OwnerID: c.miller.ID, OwnerAddress: c.miller.Address,
	}})
	for code, spoil := range map[string]func(*OrderReserve){
		CodeOutOfStock:   func(r *OrderReserve) { r.Quantity = 31 },
		CodePriceChanged: func(r *OrderReserve) { r.UnitPrice-- },
		CodePayeeChanged: func(r *OrderReserve) { r.Payee = c.farmer.Address },
		CodeWrongProduct: func(r *OrderReserve) { r.Slug = "bread" },
		CodeWrongKind:    func(r *OrderReserve) { r.BusinessID = c.farm.ID },
		CodeNotFound:     func(r *OrderReserve) { r.BusinessID = "b99" },
	} {
		request := g.orderFor("bad", c.mill, 1)
		spoil(&request)
		g.refuseOrder(EventOrderReserve, request, code)
	}
	buyer := g.agent(g.record(EventOrderReserve, g.orderFor("all", c.mill, 30)).BuyerID)
	g.equal("the reservation", []any{buyer.HeldGoods, buyer.Inventory, buyer.Parked, g.Offers()}, "[map[flour:30] map[] true []]")
	g.refuseOrder(EventOrderReserve, g.orderFor("last", c.mill, 1), CodeOutOfStock)
	g.refuseOrder(EventOrderReserve, g.orderFor("all", c.mill, 1), CodeOrderConflict)

	g.pass(maxTickSeconds)
	coins := g.Coins.net()
	g.record(EventOrderSettle, OrderSettle{"all", "abc"})
	g.equal("the sale", []any{buyer.HeldGoods, buyer.Inventory, c.mill.UnitsSoldForUSDC, g.Coins.net() - coins}, "[map[] map[flour:30] 30 0]")
	g.refuseOrder(EventOrderRelease, OrderRelease{"all", "late"}, CodeOrderEnded)
	g.refuseOrder(EventOrderSettle, OrderSettle{"all", "other"}, CodeOrderEnded)
	g.refuseOrder(EventOrderSettle, OrderSettle{"none", "abc"}, CodeNotFound)
	claimed := g.join("buyer")
	g.equal("the claimed character", []any{claimed.ID, claimed.Inventory, claimed.Cash}, []any{buyer.ID, "map[flour:30]", StartingCash})
}

func TestAnOrderWithNoProofIsDeliveredAndNotBooked(t *testing.T) {
	g := newGame(t, 1)
	c := g.chain()
	g.record(EventOrderReserve, g.orderFor("unclear", c.mill, 3))
	buyer := g.agent(g.record(EventOrderSettle, OrderSettle{Key: "unclear"}).BuyerID)
	g.equal("the order", []any{buyer.Inventory, g.openOrders(), c.mill.UnitsSold, c.mill.Revenue}, "[map[flour:3] [] 0 0]")
}

func TestOrdersOutliveTheirBusiness(t *testing.T) {
	upheavals := map[string]func(*game, *Agent, *Firm){
		"parked": func(g *game, owner *Agent, _ *Firm) { g.start(owner, Action{Type: Disconnect}) },
		"closed": func(g *game, owner *Agent, f *Firm) { g.start(owner, Action{Type: CloseBusiness, BusinessID: f.ID}) },
		"changed": func(g *game, owner *Agent, f *Firm) {
			g.start(owner, Action{Type: ChangeBusiness, BusinessID: f.ID, BusinessType: "Bakery"})
		},
		"sold": func(g *game, owner *Agent, f *Firm) {
			g.start(owner, Action{Type: ListBusinessForSale, BusinessID: f.ID, AskingPrice: 500})
			g.do(g.join("Heir"), Action{Type: BuyBusiness, BusinessID: f.ID})
		},
	}
	for name, upset := range upheavals {
		t.Run("goods/"+name, func(t *testing.T) {
			g := newGame(t, 1)
			c := g.chain()
			g.record(EventOrderReserve, g.orderFor("paid", c.mill, 10))
			g.record(EventOrderReserve, g.orderFor("void", c.mill, 20))
			upset(g, c.miller, c.mill)
			buyer := g.agent(g.record(EventOrderSettle, OrderSettle{"paid", "abc"}).BuyerID)
			g.equal("the reason", g.record(EventOrderRelease, OrderRelease{"void", "it\nexpired"}).Reason, "it expired")
			g.equal("the flour", []any{buyer.Inventory, c.mill.Stock + c.miller.Inventory["flour"], g.openOrders()}, "[map[flour:10] 20 []]")
		})
		t.Run("service/"+name, func(t *testing.T) {
			g := newGame(t, 1)
			owner := g.join("Cora")
			f := g.open(owner, "Courier service", "")
			g.equal("done at once", g.record(EventOrderReserve, g.orderFor("job", f, 4)).RouteDone, false)
			g.refuseOrder(EventOrderReserve, g.orderFor("more", f, 1), CodeNoCapacity)
			g.equal("what is on the road", []any{len(g.Public().Jobs), g.Offers()[0].Slug}, "[1 courier]")
			upset(g, owner, f)
			g.pass(3)
			order, _ := g.Order("job")
			g.equal("done", order.RouteDone, true)
			g.equal("the status", g.record(EventOrderSettle, OrderSettle{"job", "abc"}).Status, OrderSettled)
		})
	}
}
