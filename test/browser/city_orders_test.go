package browser

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"souk/internal/games/bridge"
	"souk/internal/games/city"
	"souk/internal/model/session"
	"souk/internal/model/wire"
	"souk/internal/testkit/expect"
	"souk/internal/testkit/souktest"
)

// ownShop waits until the citizen stands idle and its business is as wanted. Before it has one, that is the zero value.
func (c citizen) ownShop(t *testing.T, what string, wanted func(city.BusinessView) bool) (shop city.BusinessView, view city.View) {
	t.Helper()
	souktest.Eventually(t, what, func() bool {
		time.Sleep(100 * time.Millisecond) // A player's requests are rationed.
		view = souktest.Get[city.View](t, c.Server, "/api/v1/agents/"+c.AgentID+"/state", "Authorization", "Bearer "+c.Token)
		if at := slices.IndexFunc(view.Snapshot.Businesses, func(b city.BusinessView) bool { return b.OwnerID == c.AgentID }); at >= 0 {
			shop = view.Snapshot.Businesses[at]
		}
		return view.Self.Task == nil && wanted(shop)
	})
	return shop, view
}

func anyShop(city.BusinessView) bool { return true }

func (m market) listingOf(t *testing.T, businessID string) bridge.Firm {
	firms := souktest.Get[bridge.Market](t, m.Server, "/api/v1/market").Firms
	return firms[slices.IndexFunc(firms, func(firm bridge.Firm) bool { return firm.BusinessID == businessID })]
}

// testCityOrders follows one firm from its first product to its closing.
func testCityOrders(b tab, m market) {
	t := b.t
	mei := m.moveIn(t, city.Manifest{Name: "Mei"})
	_, view := mei.ownShop(t, "Mei is in", anyShop)
	plots := slices.DeleteFunc(view.DecisionContext.LandOptions, func(plot city.LandOption) bool { return !plot.AvailableForLease })
	plot := slices.MinFunc(plots, func(a, b city.LandOption) int { return int(a.TravelSeconds - b.TravelSeconds) }).PlotID
	mei.act(t, city.Action{Type: city.LeaseLand, PlotID: plot})
	mei.ownShop(t, "Mei has her plot", anyShop)
	mei.act(t, city.Action{Type: city.ApplyForBusiness, PlotID: plot, BusinessType: "緑茶 workshop", BusinessName: "Mei Works"})
	shop, _ := mei.ownShop(t, "the shop opens", func(shop city.BusinessView) bool { return shop.Status == city.StatusOpen })
	page := "/city/business/" + shop.ID
	b.open(m.URL + page)
	b.awaitText(".city-facts", "→ 1 緑茶")
	expect.Contains(t, m.listingOf(t, shop.ID).Reason, "nothing in stock")
	farm := slices.IndexFunc(view.Snapshot.Businesses, func(b city.BusinessView) bool { return b.Kind == city.KindFarm })
	expect.Contains(t, m.listingOf(t, view.Snapshot.Businesses[farm].ID).Reason, "farm")

	for _, action := range []city.Action{
		{Type: city.HireWorker, Count: 1},
		{Type: city.SetProductionPlan, ProductionPlan: &city.ProductionPlan{
			OutputProduct: "cell", OutputName: "AA Battery", Inputs: []city.Input{{Product: "energy", Quantity: 1}},
			OutputQuantity: 1, ProductionSeconds: 1, WorkersRequired: 1,
		}},
		{Type: city.BuyInventory, Product: "energy", Quantity: 3},
	} {
		action.BusinessID = shop.ID
		mei.act(t, action)
	}
	mei.ownShop(t, "the energy arrives", func(shop city.BusinessView) bool { return shop.InputInventory["energy"].Quantity >= 3 })
	mei.act(t, city.Action{Type: city.ProduceGoods, BusinessID: shop.ID, Quantity: 3})
	m.await(t, "/api/agents?capability=supply_cell", "AA Battery")
	bought := m.ask(t, wire.Query{Query: "buy 2 AA batteries"})
	hire := bought.Steps[0].Hires[0]
	expect.Equal(t, "the hire", hire.Status, session.HirePaid)
	expect.Contains(t, bought.Answer, "Bought 2 AA Battery")
	buyer := bought.Answer[strings.Index(bought.Answer, "Buyer G"):][:len("Buyer G1234567")]

	b.open(m.URL + "/query/" + bought.ID)
	b.click(`.receipt [href^="/city/log"]`)
	b.await(fmt.Sprintf(`document.querySelector('.city-log tbody tr:first-child [href="/tx/%s"]') !== null`, hire.Tx))
	b.awaitText(".city-log tbody tr:first-child", buyer)
	b.click(`.city-log [href^="/city/business"]`)
	b.awaitText("#orders", "2 AA Batteryby "+buyer)
	b.awaitText("#orders header", "USDC for 1 order")
	b.audit("a firm with an order")
	m.await(t, "/payment/"+hire.Tx, page)
	m.await(t, "/city/worth", buyer)

	// A player who has no firm has had no account.
	friend := m.moveIn(t, city.Manifest{Name: "Noor"})
	wallet := func() bridge.Wallet {
		return souktest.Get[bridge.Wallet](t, m.Server, "/api/v1/agents/"+friend.AgentID+"/wallet", "Authorization", "Bearer "+friend.Token)
	}
	sent := m.Call(t, http.MethodPost, "/api/v1/agents/"+mei.AgentID+"/withdraw", fmt.Sprintf(`{"to":%q}`, wallet().Address), "Authorization", "Bearer "+mei.Token)
	expect.Equal(t, sent.Body, wallet().USDC, hire.Price)

	mei.act(t, city.Action{Type: city.CloseBusiness, BusinessID: shop.ID})
	b.open(m.URL + page)
	b.awaitText("main", "This business has closed")
	b.awaitText("h1", "Mei Works")
	b.await(fmt.Sprintf(`document.querySelector('#orders [href="/tx/%s"]') !== null`, hire.Tx))
	b.audit("a closed firm")

	expect.Contains(t, m.Call(t, http.MethodPost, "/api/v1/agents/register", `{"name":"The Keeper"}`).Body, "is taken")
}
