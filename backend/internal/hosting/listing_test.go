package hosting

import (
	"net/http"
	"strings"
	"testing"

	"souk/internal/chain/registry"
	"souk/internal/games/bridge"
	"souk/internal/games/city"
	"souk/internal/games/world/worldtest"
	"souk/internal/model/capability"
	"souk/internal/model/money"
	"souk/internal/testkit/expect"
)

func TestListingsFollowTheCity(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	f := r.workshop(t, "Ada", "Solar Lantern", 2)
	first := r.row(t, f)
	onChain := func() registry.Agent {
		r.sync(t)
		return expect.Must(r.Contract.Agent(t.Context(), first.ID))
	}
	expect.Equal(t, "the row", first.Listing, registry.Listing{
		ID: first.ID, Capability: "supply_solar_lantern", Role: "CitySupplier", Payee: f.key.Address(), PriceMicro: 10_000,
		Description: `Sold by the unit in the simulated city, by "Ada workshop"`, Endpoint: "http://127.0.0.1:1/agents/supply_solar_lantern/" + first.ID,
	})
	expect.Equal(t, "its owner", first.Owner, r.key.Address())

	fees := r.Net.XLM(t, r.key.Address())
	r.restart(t)
	r.sync(t)
	expect.Equal(t, "fees when nothing has changed", fees-r.Net.XLM(t, r.key.Address()), 0)

	says(t, r.post(r.sign(t, r.Net.Account(t), first, two)), http.StatusOK, "Bought 2 solar lantern")
	r.Finish(t, first.ID, registry.Success)
	expect.Equal(t, "active when sold out", onChain().Active, false)
	r.makeGoods(t, f, "Solar Lantern", 2)
	expect.Equal(t, "active when restocked", onChain().Active, true)
	expect.Equal(t, "reputation when restocked", onChain().Reputation, 5050)

	r.act(t, f.key, city.Action{Type: city.SetPrice, BusinessID: f.id, Price: 120})
	r.restart(t) // The change is found without having been seen.
	expect.Equal(t, "price", onChain().PriceMicro, 12_000)

	r.act(t, f.key, city.Action{Type: city.Disconnect})
	expect.Equal(t, "active when parked", onChain().Active, false)
	r.act(t, f.key, city.Action{Type: city.Resume})
	expect.Equal(t, "active when back", onChain().Active, true)

	heir := r.join(t, "Bea")
	r.act(t, f.key, city.Action{Type: city.ListBusinessForSale, BusinessID: f.id, AskingPrice: 500})
	r.act(t, heir, city.Action{Type: city.BuyBusiness, BusinessID: f.id})
	expect.Equal(t, "payee", onChain().Payee, heir.Address())
	expect.Equal(t, "the new owner can be paid", expect.Must(r.Chain.Account(t.Context(), heir.Address())).TrustsUSDC, true)

	r.act(t, heir, city.Action{Type: city.ChangeBusiness, BusinessID: f.id, BusinessType: "Courier service", BusinessName: "Bea's Dispatch"})
	r.tick(t, 10)
	second := r.row(t, f)
	expect.Equal(t, "the old product's row is active", onChain().Active, false)
	expect.Equal(t, "the new bucket and role", second.Capability+" "+second.Role, "service_courier CityService")

	r.act(t, heir, city.Action{Type: city.CloseBusiness, BusinessID: f.id})
	r.sync(t)
	expect.Equal(t, "active when closed", expect.Must(r.Contract.Agent(t.Context(), second.ID)).Active, false)

	if err := bridge.RetireAll(t.Context(), bridge.Registry{Contract: r.Contract, Catalog: r.host.Catalog, Key: r.key}); err != nil {
		t.Fatal(err)
	}
	expect.Equal(t, "sources left with the city off", len(expect.Must(r.Contract.ByCapability(t.Context(), capability.CityNews))), 0)
}

func TestListingsAreBounded(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	unpayable, squatted, sound := r.workshop(t, "Ada", "lantern", 1), r.workshop(t, "Bea", "lantern", 1), r.workshop(t, "Cy", "lantern", 1)
	delete(r.held, unpayable.key.Address())
	r.Register(t, r.standing(squatted).Agent, "supply_lantern", 1)

	expect.Equal(t, "the sound firm is listed", r.row(t, sound).Active, true)
	r.sync(t)
	for f, reason := range map[firm]string{unpayable: "add a trustline", squatted: "already registered"} {
		if standing := r.standing(f); standing.Listed || !strings.Contains(standing.Reason, reason) {
			t.Errorf("got %+v, want it unlisted for %q", standing, reason)
		}
	}
	r.Net.Fund(t, unpayable.key.Address())
	r.Net.Trust(t, unpayable.key)
	r.restart(t)
	expect.Equal(t, "listed once it can be paid", r.row(t, unpayable).Active, true)

	const repricings = 30
	written := 0
	for price := range int64(repricings) {
		r.act(t, sound.key, city.Action{Type: city.SetPrice, BusinessID: sound.id, Price: 200 + price})
		if r.sync(t); r.standing(sound).Listed {
			written++
		}
	}
	if written == 0 || written == repricings {
		t.Errorf("%d of %d repricings in a row were written", written, repricings)
	}

	r.restart(t)
	expect.Must(r.fees.Reserve(t.Context(), int64(600*money.Unit)))
	r.act(t, unpayable.key, city.Action{Type: city.SetPrice, BusinessID: unpayable.id, Price: 300})
	expect.Equal(t, "a stale row is active when fees are low", r.row(t, unpayable).Active, false)

	ours := r.standing(sound).Agent
	r.key = worldtest.Key("another bridge")
	r.restart(t)
	expect.Equal(t, "two cities share an id", r.standing(sound).Agent == ours, false)
}
