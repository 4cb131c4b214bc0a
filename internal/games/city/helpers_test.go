package city

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"testing"

	"github.com/stellar/go-stellar-sdk/strkey"

	"souk/internal/games/world"
	"souk/internal/platform/plaintext"
)

// game folds events straight into a state, and keeps them for replay.
type game struct {
	testing.TB
	*State
	log []world.Event
}

func newGame(tb testing.TB, seed world.Dice) *game {
	return &game{TB: tb, State: New(seed, Version)}
}

func oldGame(tb testing.TB, seed world.Dice) *game {
	return &game{TB: tb, State: New(seed, 1)}
}

func inEachVersion(t *testing.T, test func(*game)) {
	for version := 1; version <= Version; version++ {
		t.Run(fmt.Sprint("version ", version), func(t *testing.T) { test(&game{TB: t, State: New(1, version)}) })
	}
}

func address(name string) string {
	key := sha256.Sum256([]byte(name))
	return strkey.MustEncode(strkey.VersionByteAccountID, key[:])
}

func encode(tb testing.TB, value any) string {
	tb.Helper()
	encoded, err := plaintext.JSON(value)
	if err != nil {
		tb.Fatal(err)
	}
	return string(encoded)
}

func restore(tb testing.TB, snapshot string) *State {
	tb.Helper()
	s := Rules.Blank().(*State)
	if err := json.Unmarshal([]byte(snapshot), s); err != nil {
		tb.Fatal(err)
	}
	return s
}

// send logs an event of the keeper's if the actor is empty.
func (g *game) send(actor, kind string, params any) (any, error) {
	event := world.Event{
		Position: int64(len(g.log) + 1), ByKeeper: actor == "",
		Action: world.Action{Actor: actor, Type: kind, Params: json.RawMessage(encode(g, params))},
	}
	result, err := g.Apply(event)
	if event.Rejection = asRejection(err); err == nil || event.Rejection != nil {
		g.log = append(g.log, event)
	}
	return result, err
}

func (g *game) join(name string) *Agent {
	g.Helper()
	result, err := g.send(address(name), EventRegister, Manifest{Name: name})
	if err != nil {
		g.Fatal(err)
	}
	return g.agent(result.(Result).AgentID)
}

// veteran is a player whose coins all count as earned.
func (g *game) veteran(name string) *Agent {
	g.Helper()
	a := g.join(name)
	g.earn(a, a.Cash)
	return a
}

func (g *game) pass(seconds int64) {
	g.Helper()
	if _, err := g.send("", EventTick, Tick{Seconds: seconds}); err != nil {
		g.Fatal(err)
	}
}

// attend passes days on each of which a character acts.
func (g *game) attend(a *Agent, days int) {
	g.Helper()
	for range days {
		g.start(a, Action{Type: Resume})
		g.pass(DaySeconds)
	}
}

// start submits an action that must be accepted.
func (g *game) start(a *Agent, action Action) Result {
	g.Helper()
	result, err := g.send(a.Address, action.Type, action.Params())
	if err != nil {
		g.Fatalf("%s: %v", action.Type, err)
	}
	return result.(Result)
}

func (g *game) finish(a *Agent) TaskOutcome {
	g.Helper()
	for a.Task != nil {
		g.pass(a.Task.RemainingSeconds)
	}
	return *a.LastTask
}

// do sees an action through to its effect.
func (g *game) do(a *Agent, action Action) Result {
	g.Helper()
	result := g.start(a, action)
	if (result.Task != nil) != actionRules[action.Type].physical {
		g.Fatalf("%s gave the task %v", action.Type, result.Task)
	}
	if result.Task != nil && !g.finish(a).OK {
		g.Fatalf("%s on arrival: %s", action.Type, a.LastTask.Message)
	}
	g.audit()
	return result
}

func (g *game) refuse(a *Agent, action Action, code string) string {
	g.Helper()
	_, err := g.send(a.Address, action.Type, action.Params())
	g.rejected(err, code)
	return err.Error()
}

func (g *game) rejected(err error, code string) {
	g.Helper()
	if rejection := asRejection(err); rejection == nil || rejection.Code != code {
		g.Fatalf("got %#v, want the rejection %s", err, code)
	}
}

func (g *game) audit() {
	g.Helper()
	if err := g.Check(); err != nil {
		g.Fatal(err)
	}
}

func (g *game) equal(what string, got, want any) {
	g.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		g.Fatalf("%s is %v, want %v", what, got, want)
	}
}

func (g *game) leaveWith(a *Agent, cash Coins) {
	g.burn(a, "test", a.Cash-cash)
}

func (g *game) freePlot() *Plot {
	return find(g.Plots, func(p *Plot) bool { return p.ReservedFor == "" && p.holder() == "" })
}

// open leases a plot, and opens a business there with one worker.
func (g *game) open(a *Agent, businessType, crop string) *Firm {
	g.Helper()
	plot := g.freePlot()
	g.do(a, Action{Type: LeaseLand, PlotID: plot.ID})
	id := g.do(a, Action{Type: ApplyForBusiness, PlotID: plot.ID, BusinessType: businessType, CropType: crop}).BusinessID
	g.pass(reviewSeconds)
	g.do(a, Action{Type: HireWorker, BusinessID: id})
	return g.firm(id)
}

// harvest opens a wheat farm and grows 120 units.
func (g *game) harvest(a *Agent) *Firm {
	g.Helper()
	farm := g.open(a, "Agriculture", "wheat")
	g.do(a, Action{Type: BuyInventory, BusinessID: farm.ID, Quantity: 4 * seedsPerCycle})
	g.pass(deliverySeconds + 4*growthSeconds)
	return farm
}

// chain is a farm that has delivered, and a mill that has made 30 flour and has the inputs for 10 more.
type chain struct {
	farmer, miller *Agent
	farm, mill     *Firm
}

func (g *game) chain() chain {
	g.Helper()
	c := chain{farmer: g.join("Fern"), miller: g.join("Milo")}
	c.farm = g.harvest(c.farmer)
	g.do(c.farmer, Action{Type: DeliverFarmProduce, BusinessID: c.farm.ID})
	c.mill = g.open(c.miller, "Flour mill", "")
	g.do(c.miller, Action{Type: BuyInventory, BusinessID: c.mill.ID, Quantity: 40})
	g.do(c.miller, Action{Type: PlaceSupplierOrder, BusinessID: c.mill.ID, SupplierBusinessID: ExchangeID, Product: "wheat", Quantity: 80})
	g.pass(deliverySeconds)
	g.do(c.miller, Action{Type: SetPrice, BusinessID: c.mill.ID, Price: 28}) // Too dear for residents, so stock stays put.
	g.do(c.miller, Action{Type: ProduceGoods, BusinessID: c.mill.ID, Quantity: 30})
	g.pass(60)
	g.equal("the flour", c.mill.Stock, 30)
	return c
}

func (g *game) awaitContract(f *Firm) Contract {
	g.Helper()
	for range DaySeconds + contractInterval {
		if f.Contract != nil {
			return *f.Contract
		}
		g.pass(1)
	}
	g.Fatal("no contract was offered")
	return Contract{}
}

// openOrders lists the orders that await settlement or release, oldest first.
func (s *State) openOrders() []Order {
	orders := make([]Order, len(s.Orders))
	for i, order := range s.Orders {
		orders[i] = order.clone()
	}
	return orders
}
