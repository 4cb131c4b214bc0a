package bridge

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"souk/internal/audit"
	"souk/internal/chain/localnet/localnettest"
	"souk/internal/games/bridge"
	"souk/internal/games/city"
	"souk/internal/games/cityhost"
	"souk/internal/games/world"
	"souk/internal/model/capability"
	"souk/internal/model/money"
	"souk/internal/model/session"
	"souk/internal/model/wire"
	"souk/internal/testkit/expect"
	"souk/internal/testkit/souktest"
)

func TestTheCityOnTheMarket(t *testing.T) {
	if testing.Short() {
		t.Skip("founds a city, and starts souk several times")
	}
	user := souktest.New(t, souktest.WithCity)
	quote := souktest.JSON[session.Session](user, "plan", "buy 10 flour")
	if quote.Status != session.Planned || len(quote.Steps[0].Candidates) < 2 {
		t.Fatalf("a fresh folder has no rival suppliers: %+v", quote)
	}
	flour := souktest.JSON[session.Session](user, "ask", "buy 10 flour")
	expect.Contains(t, flour.Answer, "Bought 10 flour from", flour.Spent.String()+" USDC")

	server := user.Serve()
	checkPurchase(t, server, flour)
	checkSources(t, server)

	_, from := orderEvents(t, server, 0)
	id := server.Submit(t, souktest.Query("hire a courier in the city"))
	souktest.Eventually(t, "the courier sets out", func() bool {
		time.Sleep(100 * time.Millisecond) // Reads of the log are rationed.
		events, _ := orderEvents(t, server, from)
		return len(events) > 0
	})
	server.Kill()
	server = user.Serve("--city-speed", "30")
	courier := server.Ended(t, id)
	expect.Contains(t, courier.Answer, "1 courier job", "completed the route")
	checkPurchase(t, server, courier)

	checkNewProduct(t, server)

	receipt := filepath.Join(t.TempDir(), "receipt.json")
	if err := os.WriteFile(receipt, []byte(user.Must("receipt", flour.ID)), 0o600); err != nil {
		t.Fatal(err)
	}
	user.Must("receipt", "verify", receipt)
	if orders := souktest.JSON[audit.Report](user, "audit").Orders; orders.Checked < 3 {
		t.Errorf("three orders were settled, and the audit has %+v", orders)
	}

	server.Kill()
	for _, row := range souktest.JSON[wire.Agents](user, "agents", "--city=false").Agents {
		expect.Equal(t, row.ID+" is the city's", capability.IsCity(row.Capability), false)
	}
}

// checkPurchase holds a session against the chain and the city's log. It must be its firm's only sale.
func checkPurchase(t *testing.T, server *souktest.Server, s session.Session) {
	t.Helper()
	delivery, hire := souktest.Decode[bridge.Delivery](t, string(s.Steps[0].Output)), paidHire(s)
	events, _ := orderEvents(t, server, delivery.LogPosition)
	events = slices.DeleteFunc(events, func(e world.Event) bool { return !strings.Contains(string(e.Params), delivery.Order) })
	if len(events) != 2 || events[0].Position != delivery.LogPosition || events[1].Type != city.EventOrderSettle {
		t.Fatalf("the log has %+v", events)
	}
	reserved := souktest.Decode[city.OrderReserve](t, string(events[0].Params))
	expect.Equal(t, "the logged hash", souktest.Decode[city.OrderSettle](t, string(events[1].Params)).TxHash, hire.Tx)
	expect.Equal(t, "the owner's USDC", server.Balance(t, reserved.Payee), s.Spent)
	expect.Equal(t, "the price", s.Spent, money.Amount(delivery.Quantity*delivery.UnitPriceCoins)*bridge.MicroPerCoin*money.Micro)
	if delivery.Kind == city.OfferGoods {
		expect.Equal(t, "the buyer's goods", souktest.Get[cityhost.Sight](t, server, "/api/v1/city/buyer").Self.Inventory[delivery.Product], delivery.Quantity)
	}
	souktest.Eventually(t, "the job is in the registry", func() bool {
		rows := souktest.Get[wire.Agents](t, server, "/api/agents?capability="+hire.Capability).Agents
		return slices.ContainsFunc(rows, func(row wire.Agent) bool { return row.ID == hire.Agent && row.JobsDone == 1 && row.Reputation > 5000 })
	})
}

func checkSources(t *testing.T, server *souktest.Server) {
	price := ask(t, server, "price of bread in the city")
	expect.Contains(t, price.Answer, "In the city, bread costs", "Source: the city")
	expect.Contains(t, string(price.Steps[0].Output), `"source":"the city"`)
	expect.Contains(t, ask(t, server, "city news").Answer, "The news from the city:", "1. ", "(day ", "Source: the city")
	expect.Contains(t, ask(t, server, "research flour in the city").Answer, "Flour in the city", "Sellers:", "2 wheat", "for bread", "The city's own records")

	unknown := server.Ended(t, server.Submit(t, souktest.Query("price of saffron in the city")))
	expect.Contains(t, unknown.Answer, `no one in the city sells "saffron"`)
	expect.Equal(t, "spent on what the city lacks", unknown.Spent, 0)
}

// checkNewProduct has a token holder invent a product, sell it, and take the money out.
func checkNewProduct(t *testing.T, server *souktest.Server) {
	ada := register(t, server, "Ada")
	var shop city.BusinessView
	await := func(what string, happened func() bool) {
		souktest.Eventually(t, what, func() bool {
			time.Sleep(100 * time.Millisecond) // A player's requests are rationed.
			view := ada.view(t)
			if at := slices.IndexFunc(view.Snapshot.Businesses, func(b city.BusinessView) bool { return b.OwnerID == ada.AgentID }); at >= 0 {
				shop = view.Snapshot.Businesses[at]
			}
			return view.Self.Task == nil && happened()
		})
	}
	plots := slices.DeleteFunc(ada.view(t).DecisionContext.LandOptions, func(plot city.LandOption) bool { return !plot.AvailableForLease })
	plot := slices.MinFunc(plots, func(a, b city.LandOption) int { return int(a.TravelSeconds - b.TravelSeconds) }).PlotID
	ada.act(t, city.Action{Type: city.LeaseLand, PlotID: plot})
	await("Ada has her plot", func() bool { return true })
	ada.act(t, city.Action{Type: city.ApplyForBusiness, PlotID: plot, BusinessType: "Knife atelier", BusinessName: "Ada Glow"})
	await("the shop opens", func() bool { return shop.Status == city.StatusOpen })
	for _, action := range []city.Action{
		{Type: city.HireWorker, Count: 1},
		{Type: city.SetProductionPlan, ProductionPlan: &city.ProductionPlan{
			OutputProduct: "pocket knife", Inputs: []city.Input{{Product: "energy", Quantity: 1}}, OutputQuantity: 1, ProductionSeconds: 1, WorkersRequired: 1,
		}},
		{Type: city.SetPrice, Price: 100},
		{Type: city.BuyInventory, Product: "energy", Quantity: 3},
	} {
		action.BusinessID = shop.ID
		ada.act(t, action)
	}
	await("the energy arrives", func() bool { return shop.InputInventory["energy"].Quantity == 3 })
	ada.act(t, city.Action{Type: city.ProduceGoods, BusinessID: shop.ID, Quantity: 3})
	await("the knives are listed", func() bool {
		return len(souktest.Get[wire.Agents](t, server, "/api/agents?capability=supply_pocket_knife").Agents) == 1
	})
	expect.Contains(t, ask(t, server, "how much is a pocket knife in the city?").Answer, `100 coins (0.01 USDC) at "Ada Glow"`)
	checkPurchase(t, server, ask(t, server, "buy 2 pocket knives"))
	checkWithdrawal(t, ada)
}

func checkWithdrawal(t *testing.T, ada player) {
	net := localnettest.Dial(t, ada.server.URL)
	home := net.AccountWithoutTrustline(t)
	request := fmt.Sprintf(`{"to": %q}`, home.Address())
	expect.Contains(t, ada.call(t, http.MethodGet, "/wallet", "").Body, `"usdc":"0.02"`)
	expect.Equal(t, "to an account with no trustline", ada.call(t, http.MethodPost, "/withdraw", request).Status, http.StatusConflict)
	net.Trust(t, home)
	expect.Equal(t, "with an amount", ada.call(t, http.MethodPost, "/withdraw", strings.Replace(request, "{", `{"amount": "0.01", `, 1)).Status, http.StatusBadRequest)
	thief := register(t, ada.server, "Bea")
	thief.AgentID = ada.AgentID
	expect.Equal(t, "with another's token", thief.call(t, http.MethodPost, "/withdraw", request).Status, http.StatusUnauthorized)
	expect.Contains(t, ada.call(t, http.MethodPost, "/withdraw", request).Body, `"amount":"0.02"`)
	expect.Equal(t, "a second time", ada.call(t, http.MethodPost, "/withdraw", request).Status, http.StatusConflict)
	expect.Equal(t, "withdrawn", ada.server.Balance(t, home.Address()).String(), "0.02")
}

// BenchmarkFirstCityQuery founds the chain, the market and the city, and buys from it. The goal is 6 s on 2 cores.
func BenchmarkFirstCityQuery(b *testing.B) {
	binary := souktest.Build(b)
	// The compiled Soroban host is kept in the cache folder.
	run := func(b *testing.B, query, cache string) {
		cmd := exec.Command(binary, "ask", query, "--offline", "--data", b.TempDir())
		cmd.Env = append(os.Environ(), "XDG_CACHE_HOME="+cache)
		if output, err := cmd.CombinedOutput(); err != nil {
			b.Fatalf("%v\n%s", err, output)
		}
	}
	cache := b.TempDir()
	run(b, "city news", cache)
	for _, query := range []string{"buy 10 flour", "hire a courier in the city"} {
		b.Run(query, func(b *testing.B) {
			for b.Loop() {
				run(b, query, cache)
			}
		})
	}
	b.Run("buy 10 flour, first on a machine", func(b *testing.B) {
		for b.Loop() {
			run(b, "buy 10 flour", b.TempDir())
		}
	})
}
