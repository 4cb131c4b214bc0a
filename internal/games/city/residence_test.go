package city

import (
	"fmt"
	"testing"
	"time"
)

const absence = AbsenceDays * 24 * time.Hour

// later logs a tick that the keeper's clock puts this long after the last.
func (g *game) later(after time.Duration, seconds int64) {
	g.Helper()
	if _, err := g.send("", EventTick, Tick{Seconds: seconds, At: g.TickedAt + after.Milliseconds()}); err != nil {
		g.Fatal(err)
	}
}

// fill adds parked players with this much cash until there is no room.
func (g *game) fill(cash Coins) {
	for range maxPlayers - g.players() {
		a := g.newAgent(fmt.Sprint(g.LastAgent))
		a.Registered = true
		g.mint(a, "test", cash)
	}
}

func (g *game) refuseToJoin(name string) {
	g.Helper()
	_, err := g.send(address(name), EventRegister, Manifest{Name: name})
	g.rejected(err, CodeCityFull)
}

func TestAFullCityReplacesThePoorestOfThoseLongGone(t *testing.T) {
	inEachVersion(t, aFullCityReplacesThePoorestOfThoseLongGone)
}

func aFullCityReplacesThePoorestOfThoseLongGone(g *game) {
	c := g.chain()
	returner, waiting := g.join("Returner"), g.join("Waiting")
	unpaid := g.orderFor("open", c.mill, 1)
	unpaid.Payer = waiting.Address
	g.record(EventOrderReserve, unpaid)
	g.record(EventOrderReserve, g.orderFor("paid", c.mill, 5))
	g.record(EventOrderSettle, OrderSettle{"paid", "abc"})

	// The one to go has a hand in all that a character with no land can.
	leaver := g.join("buyer")
	farm := g.harvest(leaver)
	g.do(leaver, Action{Type: DeliverFarmProduce, BusinessID: farm.ID})
	g.do(leaver, Action{Type: CloseBusiness, BusinessID: farm.ID})
	g.do(leaver, Action{Type: SellLand, PlotID: farm.PlotID})
	g.do(leaver, Action{Type: BuyCar, BusinessID: g.plot(dealerPlot).BusinessID})
	g.do(leaver, Action{Type: Buy, BusinessID: c.mill.ID})
	g.do(leaver, Action{Type: TakeLoan, Amount: 100})
	g.do(c.miller, Action{Type: HireWorker, BusinessID: c.mill.ID, WorkerID: leaver.ID})
	g.pass(reviewSeconds)
	claimed := Action{Type: LeaseLand, PlotID: g.freePlot().ID}
	g.start(leaver, claimed)
	for _, a := range g.Agents {
		if g.start(a, Action{Type: Disconnect}); a != leaver {
			g.leaveWith(a, 0)
		}
	}
	g.fill(StartingCash)

	g.later(10*absence, 1) // The clock had stood, which is no absence of theirs.
	g.later(absence-time.Millisecond, 1)
	g.refuseToJoin("Newcomer")
	g.start(returner, Action{Type: Disconnect})
	g.later(time.Millisecond, 1)
	newcomer := g.join("Newcomer")
	g.equal("the players", []any{g.players(), g.agent(leaver.ID) == nil, newcomer.ID}, []any{maxPlayers, true, "agent_1001"})
	g.equal("what it left behind", []any{len(c.mill.Employees), g.consigned("wheat", nil)}, "[1 0]")
	g.do(newcomer, claimed)

	g.State = restore(g, encode(g, g.State))
	back := g.join("buyer")
	g.equal("the leaver, back", []any{back.Inventory, back.Cash, len(g.Lockers)}, []any{"map[flour:5]", StartingCash, 0})
	g.audit()
	g.pinned("9abacb50d74686d1c9cf0314")
}

func TestThereIsAlwaysRoomForABuyer(t *testing.T) {
	inEachVersion(t, thereIsAlwaysRoomForABuyer)
}

func thereIsAlwaysRoomForABuyer(g *game) {
	c := g.chain()
	buy := func(key, payer string) *Agent {
		request := g.orderFor(key, c.mill, 2)
		request.Payer = address(payer)
		return g.agent(g.record(EventOrderReserve, request).BuyerID)
	}
	waiting, served := buy("open", "waiting"), buy("first", "served")
	g.record(EventOrderSettle, OrderSettle{"first", "abc"})
	g.later(time.Second, 1)
	for i := range maxBuyers - 2 {
		g.newAgent(fmt.Sprint(i))
	}
	buy("second", "new")
	g.equal("who is left", []any{len(g.Agents) - g.players(), g.agent(waiting.ID) != nil, g.agent(served.ID) != nil}, []any{maxBuyers, true, false})
	g.equal("the goods of one who comes back", buy("third", "served").Inventory, "map[flour:2]")
	g.equal("a new player's cash", g.join("Ada").Cash, StartingCash)
	g.pinned("5d50d5c28f370b83422466e4")
}

func TestTheLargestMapTakesBackTheLandOfThoseLongGone(t *testing.T) {
	inEachVersion(t, theLargestMapTakesBackTheLandOfThoseLongGone)
}

func theLargestMapTakesBackTheLandOfThoseLongGone(g *game) {
	c := g.chain()
	mill := g.plot(c.mill.PlotID)
	g.convey(mill, c.miller, false)
	g.start(c.miller, Action{Type: Disconnect})
	g.later(time.Second, 1)
	g.Plots = layOutPlots(g.Plots, maxPlots)
	for plot := g.freePlot(); plot != nil; plot = g.freePlot() {
		g.convey(plot, g.newAgent(plot.ID), true)
	}
	cash := c.miller.Cash
	g.later(absence-time.Second, surveyInterval)
	g.equal("the plot's owner, a second early", mill.OwnerID, c.miller.ID)
	g.later(time.Second, surveyInterval)
	g.equal("the miller", []any{g.freePlot() == mill, c.miller.Cash - cash, c.miller.Inventory["flour"]}, []any{true, mill.buyBack(), 30})
	g.audit()
	g.pinned("349896f47474077728676310")
}

// The city need not be full for this: it takes whoever the rules would take, in the middle of whatever they were doing.
func TestDeparturesLeaveNothingDangling(t *testing.T) {
	for seed := range seeds() {
		c := newCrowd(t, 300+seed, 10)
		c.chain()
		for round := range 25 {
			for range 100 {
				c.move()
			}
			if a := pick(c, c.Agents...); a.Registered {
				c.start(a, Action{Type: Disconnect})
			}
			c.later(time.Second, 1)
			c.later(absence, 1)
			c.reclaimLand()
			if leaver := c.playerToReplace(); leaver != nil {
				c.moveAway(leaver)
				c.join(fmt.Sprint("Newcomer ", round))
			}
			c.audit()
			encode(t, []any{c.View(pick(c, c.Agents...).ID), c.Public(), c.Offers()})
			for _, plot := range c.Plots {
				c.equal("a claim by someone who has gone", plot.ClaimedBy != "" && c.agent(plot.ClaimedBy) == nil, false)
			}
		}
		if c.LastAgent-int64(len(c.Agents)) < 10 || c.Coins.Faucets["land_buy_backs"] == 0 {
			t.Errorf("seed %d: too few left the city for this to show anything", seed)
		}
	}
}
