package city

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"
)

// busyCity has one of nearly everything that a view can show to the miller.
func busyCity(t *testing.T) (*game, chain) {
	g := newGame(t, 1)
	c := g.chain()
	g.do(c.miller, Action{Type: BuyCar, BusinessID: g.plot(dealerPlot).BusinessID})
	g.do(c.miller, Action{Type: TakeLoan, Amount: 500})
	g.do(c.farmer, Action{Type: ListBusinessForSale, BusinessID: c.farm.ID, AskingPrice: 10})
	g.awaitContract(g.open(c.miller, "Courier service", ""))
	g.refuse(c.miller, Action{Type: BuyLand, PlotID: townHallPlot}, CodePlotUnavailable)
	return g, c
}

func TestTheViewHasEveryPromisedField(t *testing.T) {
	g, c := busyCity(t)
	var view any
	if err := json.Unmarshal([]byte(encode(t, g.View(c.miller.ID))), &view); err != nil {
		t.Fatal(err)
	}
	for parent, fields := range map[string]string{
		"": `self snapshot decisionContext economicProfiles economicNetwork supplierOpportunities marketOpportunities
			marketOpportunityHistory businessHistory productRegistry productionOpportunities businessRecommendations wholesaleMarket
			consignments wholesaleAvailableProducts wholesaleStorage buyOpportunities businessTakeoverOpportunities
			agricultureDeliveryCooldowns rubbish townHall mayor`,
		"self":     "task vehicle cash inventory",
		"snapshot": "agents businesses demandMetrics land suppliers loans mayor rubbish cityDump recentEvents",
		"decisionContext": `landOptions buyOpportunities businessTakeoverOpportunities availableWorkers supplierPrices cashReserve
			cooldowns recentActionRejections actionRules mobility`,
		"decisionContext.landOptions.*": `plotId effectivePrice availableForCityPurchase availableForAgentPurchase availableForLease
			availableForBusiness`,
		"decisionContext.mobility": "walkingSpeed vehicleSpeed vehicleMultiplier",
		"economicProfiles.b2":      "produces needs buyers residentDemand serviceCapacity",
		"economicNetwork":          "relationships",
		"supplierOpportunities.*":  "providerBusinessId product",
		"marketOpportunities.*":    "id status",
		"businessHistory.b2":       "ownerHistory eventHistory customerHistory dailyProfitHistory dailyRevenue dailyCosts wages unitsSold",
		"snapshot.businesses.*": `employees revenue stock tax profit price forSale economicProfile productionPlan inputInventory
			productionReadiness salesLastWorldDay salesLast7WorldDays averageUnitsPerWorldDay stockCoverageDays recommendedOrderQuantity
			storageUnits storageCapacity storageFillRatio inputStock growthSeconds outputPerCycle readyForDelivery deliveryAvailable
			deliveryCooldownRemaining nextDeliveryAt`,
		"snapshot.businesses.*.productionPlan":       "outputProduct outputQuantity inputs productionSeconds workersRequired",
		"snapshot.businesses.*.productionReadiness":  "missingInputs availableWorkers canProduce",
		"snapshot.businesses.*.inputInventory.wheat": "quantity weightedUnitCost",
		"townHall":          "deliveryPoint",
		"mayor":             "decisions carDealerRestockPolicy",
		"mayor.worldMarket": "vehicles",
	} {
		for field := range strings.FieldsSeq(fields) {
			if !hasPath(view, strings.Split(strings.TrimPrefix(parent+"."+field, "."), ".")) {
				t.Errorf("the view has no %s in %q", field, parent)
			}
		}
	}
}

func hasPath(value any, path []string) bool {
	if len(path) == 0 {
		return true
	}
	switch value := value.(type) {
	case map[string]any:
		child, found := value[path[0]]
		return found && hasPath(child, path[1:])
	case []any:
		for _, child := range value {
			if hasPath(child, path[1:]) {
				return true
			}
		}
	}
	return false
}

func TestViewsShareNothingWithTheState(t *testing.T) {
	g, c := busyCity(t)
	g.record(EventOrderReserve, g.orderFor("job", g.Firms[len(g.Firms)-1], 1))
	g.start(c.miller, Action{Type: ProduceGoods, BusinessID: c.mill.ID})
	result := g.start(c.miller, Action{Type: PickUpRubbish, RubbishID: g.Rubbish[0].ID})
	before := encode(t, []any{g.State, content})
	for _, view := range []any{g.View(c.miller.ID), g.View(c.farmer.ID), g.Public(), g.openOrders(), result} {
		scribble(reflect.ValueOf(view))
	}
	if encode(t, []any{g.State, content}) != before {
		t.Error("writing to a view changed the state")
	}
}

// scribble overwrites everything that can be reached from a value.
func scribble(v reflect.Value) {
	switch v.Kind() {
	case reflect.Pointer:
		scribble(v.Elem())
	case reflect.Struct:
		for i := range v.NumField() {
			scribble(v.Field(i))
		}
	case reflect.Slice, reflect.Array:
		for i := range v.Len() {
			scribble(v.Index(i))
		}
	case reflect.Map:
		for _, key := range v.MapKeys() {
			scribble(v.MapIndex(key))
		}
		if !v.IsNil() {
			v.SetMapIndex(reflect.ValueOf("scribble"), reflect.Zero(v.Type().Elem()))
		}
	default:
		if v.CanSet() {
			v.SetZero()
		}
	}
}

func TestAViewSurvivesJSON(t *testing.T) {
	g, c := busyCity(t)
	sent := encode(t, g.View(c.miller.ID))
	var received View
	if err := json.Unmarshal([]byte(sent), &received); err != nil || encode(t, received) != sent {
		t.Fatal("the view came back changed", err)
	}
}

// fullCity has 200 characters who have played for a while, and a business on most plots.
func fullCity(b *testing.B) crowd {
	c := newCrowd(b, 1, 200)
	for i, a := range c.Agents[:80] {
		c.open(a, fmt.Sprint(pick(c, "Mill ", "Bakery ", "Courier ", "Shop "), i), "")
	}
	for range 20_000 {
		c.move()
	}
	return c
}

func BenchmarkViewWith200Agents(b *testing.B) {
	c := fullCity(b)
	a := find(c.Agents, func(a *Agent) bool { return a.Task == nil && c.firmsOf(a) != nil })
	size := 0
	for b.Loop() {
		size = len(encode(b, c.View(a.ID)))
	}
	b.ReportMetric(float64(size), "bytes")
}

func BenchmarkFoldWith200Agents(b *testing.B) {
	log := fullCity(b).log
	for b.Loop() {
		s := New(1, Version)
		for _, event := range log {
			_, _ = s.Apply(event)
		}
	}
	b.ReportMetric(float64(b.N*len(log))/b.Elapsed().Seconds(), "events/s")
}
