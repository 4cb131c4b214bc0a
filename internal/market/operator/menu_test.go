package operator

import (
	"fmt"
	"strings"
	"testing"

	"souk/internal/chain/registry"
	"souk/internal/chain/stellarrpc"
	"souk/internal/market/gateway/upstream"
	"souk/internal/market/schemas"
	"souk/internal/model/money"
	"souk/internal/testkit/expect"
)

func menuOf(cfg MenuConfig, names ...string) (Menu, error) {
	offering := upstream.Offering{Title: "Paint Shop"}
	for _, name := range names {
		op := upstream.Operation{Name: upstream.SnakeCase(name), OwnName: name, Description: strings.Repeat("é ", 200), Schema: expect.Must(schemas.OfStrings("a"))}
		if strings.HasPrefix(name, "drop") {
			op.Risk = "it drops"
		}
		offering.Operations = append(offering.Operations, op)
	}
	cfg.WasListed = func(id string) bool { return id == "paint_shop_gone" }
	return NewMenu(offering, cfg)
}

func TestAMenuSellsWhatItMay(t *testing.T) {
	prices := func(text string) map[string]money.Amount { return expect.Must(ReadPrices([]byte(text))) }
	for want, cfg := range map[string]MenuConfig{
		"paint_needed 1; mix 1; ":              {Price: money.Unit},
		"paint_needed 1; mix 1; drop_all 1; ":  {Price: money.Unit, Include: []string{"dropAll"}},
		"drop_all 1; ":                         {Price: money.Unit, Only: []string{"drop_all"}},
		"paint_needed 0.000001; mix 1; ":       {Price: money.Unit, Prices: prices("paintNeeded: 0.000001\ngone: 2\ndrop_all: 3")},
		"mix 0.1; ":                            {Prices: prices(`{"mix": "0.1"}`)},
		`--prices names "mixx"`:                {Price: money.Unit, Prices: prices("mixx: 2")},
		`no operation "drop"`:                  {Price: money.Unit, Include: []string{"drop"}},
		"drop_all is not sold":                 {Price: money.Unit, ExampleRequests: []string{"dropAll: Drop the paint"}},
		`say which operation "What is there?"`: {Price: money.Unit, ExampleRequests: []string{"mix: Mix it", "How much paint?", "What is there?"}},
	} {
		menu, err := menuOf(cfg, "paintNeeded", "mix", "dropAll")
		if err != nil {
			expect.Contains(t, err.Error(), want)
			continue
		}
		var got string
		for _, item := range menu.Listings {
			got += fmt.Sprintf("%s %s; ", item.Capability, item.Price)
		}
		expect.Equal(t, "the menu", got, want)
	}
	for _, bad := range []string{"mix = 1", "mix: 0", "mix: 0,5", "mix: -1", "mix: 1\nmix: 2", "mix:"} {
		if _, err := ReadPrices([]byte(bad)); err == nil {
			t.Errorf("%q was taken", bad)
		}
	}
}

func TestAnyOperationGetsAValidListingOfItsOwn(t *testing.T) {
	long := strings.Repeat("veryLong", 9)
	menu := expect.Must(menuOf(MenuConfig{Price: money.Unit}, "summarize", "supply_flour", "3d", "翻訳", long+"A", long+"B", "mix"))
	taken := registry.Agent{Listing: registry.Listing{ID: "paint_shop_mix"}, Owner: "another"}
	expect.NoError(t, menu.Place("http://127.0.0.1:1", stellarrpc.Nobody, nil, []registry.Agent{taken}))
	ids := map[string]bool{taken.ID: true}
	for _, item := range menu.Listings {
		ids[item.ID] = true
	}
	expect.Equal(t, "distinct ids", len(ids), 8)
	expect.Equal(t, "a standard name", menu.Listings[0].Capability, "paint_shop_summarize")
}
