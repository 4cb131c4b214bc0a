package city

import (
	"errors"
	"fmt"
	"testing"

	"souk/internal/games/world"
	"souk/internal/games/world/worldtest"
)

func TestRegistration(t *testing.T) {
	g := newGame(t, 1)
	g.equal("a new city's businesses", len(g.Firms), 1)
	a := g.join("Ada")
	_, err := g.send(address("other"), EventRegister, Manifest{Name: "ADA"})
	g.rejected(err, CodeNameTaken)
	_, err = g.send(a.Address, EventRegister, Manifest{Name: "Another"})
	g.rejected(err, CodeAlreadyRegistered)
	byName, _ := g.AgentByName("ada")
	byAddress, _ := g.AgentByAddress(a.Address)
	byID, _ := g.AgentByID(a.ID)
	g.equal("the lookups", []string{byName.ID, byAddress.ID, byID.Name}, "[agent_1 agent_1 Ada]")
	for i := 1; i < maxPlayers; i++ {
		g.newAgent(fmt.Sprint(i)).Registered = true
	}
	_, err = g.send(address("late"), EventRegister, Manifest{Name: "Late"})
	g.rejected(err, CodeCityFull)
}

func TestDroppedEventsChangeNothing(t *testing.T) {
	g := newGame(t, 1)
	a := g.join("Ada")
	g.do(a, Action{Type: Disconnect})
	before := encode(t, g.State)
	for _, c := range []struct {
		actor, kind string
		params      any
		want        error
	}{
		{address("nobody"), Wait, Action{}, world.ErrStranger},
		{a.Address, EventTick, Tick{Seconds: 1}, world.ErrStranger},
		{a.Address, EventOrderSettle, OrderSettle{"k", "tx"}, world.ErrStranger},
		{"", EventRegister, Manifest{Name: "Keeper"}, world.ErrStranger},
		{"", EventTick, Tick{Seconds: maxTickSeconds + 1}, world.ErrMalformed},
		{"", EventOrderReserve, OrderReserve{Key: "k"}, world.ErrMalformed},
		{a.Address, "fly", Action{}, world.ErrMalformed},
		{a.Address, TakeLoan, Action{Amount: -1}, world.ErrMalformed},
		{address("new"), EventRegister, Manifest{Name: "a\x1b[2J"}, world.ErrMalformed},
	} {
		if _, err := g.send(c.actor, c.kind, c.params); !errors.Is(err, c.want) || encode(t, g.State) != before {
			t.Errorf("%s gave %v, want %v and no change", c.kind, err, c.want)
		}
	}
}

func TestRacesAreSettledByTheLog(t *testing.T) {
	for _, kind := range []string{BuyLand, LeaseLand, PickUpRubbish} {
		race := func(t *testing.T) (*game, *Agent, *Agent, Action) {
			g := newGame(t, 1)
			far, near := g.join("Far"), g.join("Near")
			g.Rubbish[0].Position = g.plot("plot-1").Door
			g.do(near, Action{Type: InspectLand, PlotID: "plot-3"})
			if kind == PickUpRubbish {
				return g, far, near, Action{Type: kind, RubbishID: g.Rubbish[0].ID}
			}
			return g, far, near, Action{Type: kind, PlotID: "plot-1"}
		}
		t.Run(kind+" goes to the first in the log, not the nearest", func(t *testing.T) {
			g, far, near, action := race(t)
			g.start(far, action)
			g.refuse(near, action, CodeClaimed)
			g.equal("the first's outcome", g.finish(far).OK, true)
		})
		t.Run(kind+" with both walking, since the first was parked", func(t *testing.T) {
			g, far, near, action := race(t)
			g.start(near, action)
			g.start(near, Action{Type: Disconnect})
			g.start(far, action)
			g.start(near, Action{Type: Resume})
			g.equal("the outcomes", []any{g.finish(near).Code, near.Cash, g.finish(far).OK}, []any{CodeClaimed, StartingCash, true})
			g.equal("the remembered rejection", g.View(near.ID).DecisionContext.RecentActionRejections[0].Target, action.Target())
			g.audit()
		})
	}
}

func TestArrivalsInOneSecondFollowTheLog(t *testing.T) {
	g := newGame(t, 1)
	older, younger, seller := g.join("Older"), g.join("Younger"), g.join("Seller")
	f := g.open(seller, "Bakery", "")
	g.do(seller, Action{Type: ListBusinessForSale, BusinessID: f.ID, AskingPrice: permitFee})
	g.start(younger, Action{Type: BuyBusiness, BusinessID: f.ID})
	g.start(older, Action{Type: BuyBusiness, BusinessID: f.ID})
	g.equal("the outcome", []any{g.finish(older).Code, f.OwnerID}, []any{CodeNotForSale, younger.ID})
}

func TestRejectionsAreRememberedFor45Seconds(t *testing.T) {
	g := newGame(t, 1)
	a := g.join("Ada")
	for range 2 {
		g.refuse(a, Action{Type: BuyLand, PlotID: townHallPlot}, CodePlotUnavailable)
	}
	g.pass(44)
	g.equal("the rejections", len(g.View(a.ID).DecisionContext.RecentActionRejections), 1)
	g.pass(1)
	g.equal("the rejections", len(g.View(a.ID).DecisionContext.RecentActionRejections), 0)
}

func TestSilenceParks(t *testing.T) {
	g := newGame(t, 1)
	a := g.join("Ada")
	g.pass(SilenceSeconds - 1)
	g.equal("resting", g.Activity() == Activity{}, false)
	g.pass(maxTickSeconds)
	g.equal("the character", []any{a.Parked, a.ActiveSeconds, g.Activity() == Activity{}}, []any{true, SilenceSeconds, true})
	g.do(a, Action{Type: Resume})
	g.equal("parked", a.Parked, false)
}

func TestATickMayLengthenTheSilenceButNotShortenIt(t *testing.T) {
	g := newGame(t, 1)
	a := g.join("Ada")
	_, err := g.send("", EventTick, Tick{Seconds: 1, Silence: SilenceSeconds - 1})
	g.equal("a short silence is malformed", errors.Is(err, world.ErrMalformed), true)
	_, err = g.send("", EventTick, Tick{Seconds: maxTickSeconds, Silence: 2000})
	g.equal("the character", []any{err, a.Parked, a.ActiveSeconds}, []any{nil, true, 2000})
}

func TestParkingOverMidnightSavesNothing(t *testing.T) {
	g := newGame(t, 1)
	a := g.join("Ada")
	g.do(a, Action{Type: LeaseLand, PlotID: "plot-1"})
	g.pass(170 - g.Now)
	g.do(a, Action{Type: Disconnect})
	g.pass(20)
	g.do(a, Action{Type: Resume})
	g.pass(10)
	g.equal("the rent paid", StartingCash-a.Cash, 2*g.plot("plot-1").rent())
}

func TestUnpaidDebtsEndInRepossession(t *testing.T) {
	g := newGame(t, 1)
	a := g.join("Ada")
	f := g.open(a, "Bakery", "")
	g.do(a, Action{Type: BuyLand, PlotID: "plot-43"})
	g.do(a, Action{Type: TakeLoan, Amount: 100})
	g.pass(reviewSeconds)
	g.leaveWith(a, 0)
	g.attend(a, 2)
	g.equal("the plots after two missed days", a.PlotsHeld, 2)
	g.attend(a, 1)
	g.equal("after three", []any{a.PlotsHeld, g.firm(f.ID) == nil, a.debt(), g.creditLimit(a)}, "[0 true 0 0]")
	g.equal("what is left of the land's price", a.Cash, g.plot("plot-43").buyBack()-108)
	g.audit()
}

func TestTheMayorPricesCropsAndDropsUnusedProducts(t *testing.T) {
	g := newGame(t, 1)
	a := g.join("Ada")
	g.open(a, "Mill", "")
	g.do(a, Action{Type: CloseBusiness, BusinessID: g.open(a, "Kite workshop", "").ID})
	g.equal("kites", g.Products["kite"] != nil, true)
	g.pass(DaySeconds)
	g.equal("a day later", []any{g.Products["wheat"].MayorPrice, g.Products["kite"] != nil}, "[4 false]")
}

func TestRoutesKeepToRoads(t *testing.T) {
	s := New(1, Version)
	s.Plots = layOutPlots(s.Plots, maxPlots)
	for _, from := range s.Plots {
		for _, to := range s.Plots[:foundingPlots] {
			trip := newTrip(walkingSpeed, from.Door, to.Door)
			for ; trip.RemainingSeconds > 0; trip.RemainingSeconds-- {
				if at := trip.position(); at.X%blockWidth != 0 && at.Y%blockHeight != 0 {
					t.Fatalf("from %s to %s passes %v", from.ID, to.ID, at)
				}
			}
			if trip.position() != to.Door {
				t.Fatalf("from %s to %s ends at %v", from.ID, to.ID, trip.position())
			}
		}
		if job := s.planJob(from.Door); job.TotalSeconds < 2 || job.TotalSeconds > 3 {
			t.Fatalf("a job from %s takes %d seconds", from.ID, job.TotalSeconds)
		}
	}
}

func TestRulesFoundACity(t *testing.T) {
	state, err := Rules.New(world.Genesis{Seed: 7})
	if err != nil {
		t.Fatal(err)
	}
	action, err := world.Sign(worldtest.Key("ada"), "origin", 1, EventRegister, Manifest{Name: "Ada"})
	if err != nil {
		t.Fatal(err)
	}
	if result, err := state.Apply(world.Event{Position: 1, Action: action}); err != nil || result.(Result).AgentID != "agent_1" {
		t.Fatal(result, err)
	}
}
