package city

import (
	"fmt"
	"testing"
)

// These tests are of what all players share. No few of them, active or parked, may use it up for the rest.

func TestAnUnwantedCropLeavesRoomAtTheExchange(t *testing.T) {
	g := newGame(t, 1)
	hog := g.join("Hog")
	for range maxPlotsPerAgent {
		farm := g.open(hog, "Agriculture", "dragon fruit")
		g.create("test", farm.Product, farmStorage)
		farm.Stock = farmStorage
	}
	farmer := g.join("Fern")
	wheat := g.harvest(farmer)
	for _, farm := range g.firmsOf(hog) {
		if deliver := (Action{Type: DeliverFarmProduce, BusinessID: farm.ID}); g.allows(hog, deliver) {
			g.do(hog, deliver)
		}
	}
	g.do(farmer, Action{Type: DeliverFarmProduce, BusinessID: wheat.ID})
	g.equal("the Exchange's crops", []int64{g.consigned("dragon_fruit", nil), g.consigned("wheat", nil)}, []int64{exchangeStorage / 2, 120})
}

func TestParkedFarmsKeepNobodyFromTheirCrop(t *testing.T) {
	g := newGame(t, 1)
	for i := range maxFarmsPerCrop {
		farmer := g.join(fmt.Sprint("Farmer ", i))
		g.open(farmer, "Agriculture", "corn")
		g.do(farmer, Action{Type: Disconnect})
	}
	g.equal("the next farm", g.open(g.join("Ada"), "Agriculture", "corn").Status, StatusOpen)
}

func TestInventorsCannotFillTheRegistryForOthers(t *testing.T) {
	g := newGame(t, 1)
	for i := range keptProducts / maxInventions {
		hoarder := g.join(fmt.Sprint("Hoarder ", i))
		f := g.open(hoarder, fmt.Sprint("Workshop ", i), "")
		invent := func(product string) Action {
			return Action{Type: SetProductionPlan, BusinessID: f.ID, ProductionPlan: workshopPlan(product)}
		}
		for n := 1; n <= maxInventions; n++ {
			g.create("test", f.Product, 1) // One unit keeps a product in the registry for good.
			f.Stock++
			if next := invent(fmt.Sprint("thing_", i, "_", n)); n < maxInventions {
				g.do(hoarder, next)
			} else {
				g.refuse(hoarder, next, CodeLimitReached)
			}
		}
		g.do(hoarder, invent("thing_0_1"))
	}
	a := g.join("Ada")
	g.open(a, "Kite workshop", "")
	shown := g.View(a.ID).ProductRegistry
	g.equal("the products", []int{len(g.Products), len(shown)}, []int{len(content.Items) + keptProducts + 1, len(content.Items) + 2})
	g.equal("the kite's inventor", shown["kite"].InventorID, a.ID)
}

func TestTheMayorReplacesTheLandOfParkedCharacters(t *testing.T) {
	g := newGame(t, 1)
	a := g.join("Ada")
	takeAllLand := func() (tenants []*Agent) {
		for plot := g.freePlot(); plot != nil; plot = g.freePlot() {
			tenants = append(tenants, g.join(fmt.Sprint("Tenant of ", plot.ID)))
			g.convey(plot, tenants[len(tenants)-1], true)
		}
		return tenants
	}
	tenants := takeAllLand()
	g.pass(surveyInterval)
	g.equal("the plots, while their tenants play", len(g.Plots), foundingPlots)
	for range maxPlots / plotsPerStreet {
		for _, tenant := range tenants {
			g.start(tenant, Action{Type: Disconnect})
		}
		if g.pass(surveyInterval); len(g.Plots) == foundingPlots+plotsPerStreet {
			g.equal("a business on the new street", g.open(a, "Bakery", "").PlotID, "plot-97")
		}
		tenants = takeAllLand()
	}
	last, public := g.Plots[len(g.Plots)-1], g.Public()
	g.equal("the largest map", []any{len(g.Plots), public.Map.Height, last.BasePrice}, []any{maxPlots, last.Door.Y, leastLandPrice})
	g.audit()
}
