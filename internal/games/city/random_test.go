package city

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"souk/internal/games/world"
)

// crowd plays at random: half of the time what a view offers, and otherwise anything at all.
type crowd struct {
	*game
	rand *rand.Rand
}

func newCrowd(tb testing.TB, seed uint64, players int) crowd {
	return crowdIn(newGame(tb, world.Dice(seed)), seed, players)
}

func crowdIn(g *game, seed uint64, players int) crowd {
	c := crowd{g, rand.New(rand.NewPCG(seed, 0))}
	for i := range players {
		c.join(fmt.Sprint("Player ", i))
	}
	return c
}

func pick[T any](c crowd, list ...T) T {
	return list[c.rand.IntN(len(list))]
}

// offered turns a decisionContext into the actions that it promises.
func offered(context DecisionContext) (actions []Action) {
	for _, land := range context.LandOptions {
		for kind, available := range []bool{land.AvailableForCityPurchase, land.AvailableForLease, land.AvailableForAgentPurchase} {
			if available {
				actions = append(actions, Action{Type: []string{BuyLand, LeaseLand, BuyLandFromAgent}[kind], PlotID: land.PlotID})
			}
		}
		if land.AvailableForBusiness {
			actions = append(actions, Action{Type: ApplyForBusiness, PlotID: land.PlotID, BusinessType: "Novelty shop"})
		}
	}
	for _, o := range context.BuyOpportunities {
		actions = append(actions, Action{Type: o.Action, BusinessID: o.BusinessID})
	}
	for _, o := range context.BusinessTakeoverOpportunities {
		actions = append(actions, Action{Type: BuyBusiness, BusinessID: o.BusinessID})
	}
	for _, o := range context.SupplierOpportunities {
		for _, quantity := range []int64{1, o.MaxQuantity} {
			actions = append(actions, Action{
				Type: PlaceSupplierOrder, BusinessID: o.BusinessID, SupplierBusinessID: o.ProviderBusinessID, Product: o.Product, Quantity: quantity,
			})
		}
	}
	for _, o := range context.MarketOpportunities {
		actions = append(actions, Action{Type: AcceptMarketOpportunity, OpportunityID: o.ID})
	}
	for _, worker := range context.AvailableWorkers {
		for _, id := range worker.BusinessIDs {
			actions = append(actions, Action{Type: HireWorker, BusinessID: id, WorkerID: worker.WorkerID})
		}
	}
	for _, piece := range context.RubbishOptions {
		actions = append(actions, Action{Type: PickUpRubbish, RubbishID: piece.ID})
	}
	return append(append(actions, context.OwnerActions...), context.ItemActions...)
}

var someProducts = []string{"wheat", "flour", "bread", "energy", "seeds", "groceries", "water", "scrap", "vehicle", "jam", "plum"}

func (c crowd) anyAction(a *Agent) Action {
	f, plot := pick(c, c.Firms...), pick(c, c.Plots...)
	if own := c.firmsOf(a); own != nil && c.rand.IntN(10) > 0 {
		f = pick(c, own...)
	}
	if own := c.self(a).PlotIDs; len(own) > 0 {
		plot = c.plot(pick(c, own...))
	}
	businessType, crop := pick(c, "Flour mill", "Stone mill", "Bakery", "Courier service", "Delivery", "Shop", "Car dealer", "Jam works"), ""
	if c.rand.IntN(3) == 0 {
		businessType, crop = "Agriculture", pick(c, "wheat", "wheat", "wheat", "plum", "jam")
	}
	product, amount := pick(c, someProducts...), 1+c.rand.Int64N(300)
	if c.rand.IntN(4) > 0 {
		return pick(c,
			Action{Type: ApplyForBusiness, PlotID: plot.ID, BusinessType: businessType, CropType: crop},
			Action{Type: BuyInventory, BusinessID: f.ID, Quantity: 1 + amount/20},
			Action{Type: PlaceSupplierOrder, BusinessID: f.ID, Quantity: 1 + amount/20, Product: product},
			Action{Type: ProduceGoods, BusinessID: f.ID, Quantity: 1 + amount/50},
			Action{Type: TakeLoan, Amount: 4 * amount})
	}
	return pick(c,
		Action{Type: ChangeBusiness, BusinessID: f.ID, BusinessType: businessType, CropType: crop},
		Action{Type: CloseBusiness, BusinessID: f.ID},
		Action{Type: ListBusinessForSale, BusinessID: f.ID, AskingPrice: amount},
		Action{Type: ListLandForSale, PlotID: plot.ID, AskingPrice: amount},
		Action{Type: SellLand, PlotID: plot.ID},
		Action{Type: InspectLand, PlotID: plot.ID},
		Action{Type: SetPrice, BusinessID: f.ID, Price: 1 + amount/10},
		Action{Type: SetProductionPlan, BusinessID: f.ID, ProductionPlan: &ProductionPlan{
			OutputProduct: product, OutputQuantity: 1 + amount/100, Inputs: []Input{{pick(c, someProducts...), 2}}, ProductionSeconds: 3,
		}},
		Action{Type: Wait, Seconds: amount}, Action{Type: Disconnect}, Action{Type: Resume})
}

func (c crowd) move() {
	a := pick(c, c.Agents...)
	switch roll := c.rand.IntN(100); {
	case roll < 20:
		c.pass(1 + c.rand.Int64N(20))
	case roll < 24:
		c.tradeOutside()
	case !a.Registered:
	case roll < 60:
		action := c.anyAction(a)
		if _, err := c.send(a.Address, action.Type, action.Params()); err != nil && asRejection(err) == nil {
			c.Fatalf("%+v: %v", action, err)
		}
	default:
		byType := map[string][]Action{}
		var types []string
		for _, action := range offered(c.decisionContext(a)) {
			if byType[action.Type] = append(byType[action.Type], action); len(byType[action.Type]) == 1 && action.Type != ApplyForBusiness {
				types = append(types, action.Type)
			}
		}
		if types != nil {
			c.start(a, pick(c, byType[pick(c, types...)]...))
		}
	}
}

func (c crowd) tradeOutside() {
	var err error
	if offers := c.Offers(); len(c.Orders) > 0 && c.rand.IntN(3) == 0 {
		key := pick(c, c.Orders...).Key
		if c.rand.IntN(2) == 0 {
			_, err = c.send("", EventOrderSettle, OrderSettle{key, "tx"})
		} else {
			_, err = c.send("", EventOrderRelease, OrderRelease{key, "void"})
		}
	} else if len(offers) > 0 {
		if offer := pick(c, offers...); offer.Available > 0 {
			_, err = c.send("", EventOrderReserve, c.orderFor(fmt.Sprint("order-", len(c.log)), c.firm(offer.BusinessID), 1))
		}
	}
	if err != nil {
		c.Fatal(err)
	}
}

func seeds() uint64 {
	if testing.Short() {
		return 1
	}
	return 2
}

func TestRandomPlayConservesAndReplays(t *testing.T) {
	accepted := map[string]bool{}
	for seed := range seeds() {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			version := Version - int(seed%2) // Every other city is upgraded half way.
			c := crowdIn(&game{TB: t, State: New(world.Dice(seed), version)}, seed, 10)
			for move := range 4000 {
				if move == 2000 && c.v1() {
					c.upgradeRules()
				}
				c.move()
				c.audit()
			}
			plain, resumed, stepped := New(world.Dice(seed), version), New(world.Dice(seed), version), New(world.Dice(seed), version)
			for i, event := range c.log {
				accepted[event.Type] = accepted[event.Type] || event.Rejection == nil
				if i%150 == 0 {
					resumed = restore(t, encode(t, resumed))
				}
				_, _ = plain.Apply(event) // The states are compared below.
				_, _ = resumed.Apply(event)
				applyBySeconds(t, stepped, event)
			}
			for name, replayed := range map[string]*State{"a replay": plain, "one with snapshots": resumed, "one in single seconds": stepped} {
				if encode(t, replayed) != encode(t, c.State) {
					t.Errorf("%s gives another state", name)
				}
			}
		})
	}
	for kind := range actionRules {
		if !accepted[kind] && !testing.Short() {
			t.Errorf("random play never had %s accepted", kind)
		}
	}
}

func applyBySeconds(t *testing.T, s *State, event world.Event) {
	tick := Tick{Seconds: 1}
	if event.Type == EventTick {
		if err := decode(event.Params, &tick); err != nil {
			t.Fatal(err)
		}
		event.Params = []byte(`{"seconds":1}`)
	}
	for range tick.Seconds {
		_, _ = s.Apply(event)
	}
}

// candidates is every action of the kinds that decisionContext lists, against every target, legal or not.
func (c crowd) candidates(context DecisionContext) (actions []Action) {
	for _, plot := range c.Plots {
		for _, kind := range []string{BuyLand, LeaseLand, BuyLandFromAgent} {
			actions = append(actions, Action{Type: kind, PlotID: plot.ID})
		}
		actions = append(actions, Action{Type: ApplyForBusiness, PlotID: plot.ID, BusinessType: "Novelty shop"})
	}
	for _, f := range c.Firms {
		for _, kind := range []string{Buy, BuyCar, BuyBusiness, ProduceGoods, DeliverFarmProduce, HireWorker} {
			actions = append(actions, Action{Type: kind, BusinessID: f.ID})
		}
		for _, worker := range c.Agents {
			actions = append(actions, Action{Type: HireWorker, BusinessID: f.ID, WorkerID: worker.ID})
		}
		for _, supplier := range c.Firms {
			for _, product := range append(f.needs(), "jam") {
				actions = append(actions, Action{Type: PlaceSupplierOrder, BusinessID: f.ID, SupplierBusinessID: supplier.ID, Product: product, Quantity: 1})
			}
		}
	}
	for _, o := range context.SupplierOpportunities {
		actions = append(actions, Action{
			Type: PlaceSupplierOrder, BusinessID: o.BusinessID, SupplierBusinessID: o.ProviderBusinessID, Product: o.Product, Quantity: o.MaxQuantity + 1,
		})
	}
	for _, contract := range c.Contracts {
		actions = append(actions, Action{Type: AcceptMarketOpportunity, OpportunityID: contract.ID})
	}
	for _, piece := range c.Rubbish {
		actions = append(actions, Action{Type: PickUpRubbish, RubbishID: piece.ID})
	}
	for _, item := range content.Items {
		actions = append(actions, Action{Type: BuyItem, Product: item.ID}, Action{Type: SellItem, Product: item.ID}, Action{Type: Consume, Product: item.ID})
	}
	for _, quest := range content.Quests {
		actions = append(actions, Action{Type: CompleteQuest, QuestID: quest.ID})
	}
	return actions
}

func TestTheContextOffersExactlyWhatTheRulesAccept(t *testing.T) {
	for seed := range seeds() {
		c := newCrowd(t, 100+seed, 8)
		for range 12 {
			for range 150 {
				c.move()
			}
			a, snapshot := pick(c, c.Agents[:8]...), encode(t, c.State)
			context := c.View(a.ID).DecisionContext
			isOffered, trial := map[Action]bool{}, &game{TB: t, State: restore(t, snapshot)}
			for _, action := range offered(context) {
				isOffered[action] = true
				// Nearly every city plot is on offer twice, and each trial takes a copy of the state.
				if (action.Type != BuyLand && action.Type != LeaseLand) || c.rand.IntN(30) == 0 {
					(&game{TB: t, State: restore(t, snapshot)}).start(a, action)
				}
			}
			for _, action := range c.candidates(context) {
				if isOffered[action] {
					continue
				}
				if _, err := trial.send(a.Address, action.Type, action.Params()); err == nil {
					t.Fatalf("seed %d: %+v is accepted and was not offered", seed, action)
				}
			}
		}
	}
}

// belongings is all that is one character's. Others' claims and offers of work are not its own.
func (s *State) belongings(tb testing.TB, a *Agent) string {
	all := []any{a, s.netWorth(a)}
	for _, plot := range s.Plots {
		if own := *plot; own.holder() == a.ID {
			own.ClaimedBy = ""
			all = append(all, own)
		}
	}
	for _, f := range s.firmsOf(a) {
		own := *f
		own.Contract = nil
		all = append(all, own)
	}
	for _, lot := range s.Consignments {
		if lot.FarmerID == a.ID {
			all = append(all, lot)
		}
	}
	return encode(tb, all)
}

func TestParkedCharactersAreFrozen(t *testing.T) {
	for seed := range seeds() {
		c := newCrowd(t, 200+seed, 10)
		c.chain()
		for range 600 {
			c.move()
		}
		for _, order := range c.openOrders() {
			c.record(EventOrderRelease, OrderRelease{order.Key, "void"})
		}
		sleepers, before := c.Agents[6:12], map[*Agent]string{}
		for _, a := range sleepers {
			c.start(a, Action{Type: Disconnect})
			before[a] = c.belongings(t, a)
			a.Registered = false // Keeps the crowd from playing it.
		}
		for range 1500 {
			c.move()
		}
		c.pass(maxTickSeconds)
		for _, a := range sleepers {
			a.Registered = true
			c.equal("parked "+a.Name, c.belongings(t, a), before[a])
		}
	}
}
