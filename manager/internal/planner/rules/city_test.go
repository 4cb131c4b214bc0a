package rules

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"souk/internal/games/city"
	"souk/internal/testkit/expect"
	"souk/manager/internal/plan"
)

func cityMarket() []plan.Role {
	var roles []plan.Role
	for name := range strings.FieldsSeq(`city_price city_news city_research supply_flour supply_bread supply_wheat service_courier
		supply_tool supply_v8_engine supply_salt_and_pepper supply_salt supply_battery supply_dragon_fruit supply_` + city.Slug("crème brûlée")) {
		roles = append(roles, plan.Role{Capability: name})
	}
	for id, name := range map[string]string{
		"cell": "AA Battery", city.Slug("3d printer"): "3d printer", "x_0123abcd": "緑茶", "fake": "Flour", "left": "Twin", "right": "Twin",
	} {
		roles = append(roles, plan.Role{Capability: "supply_" + id, Product: name})
	}
	return market(roles...)
}

func TestCityOrders(t *testing.T) {
	checkTable(t, plan.Request{Roles: cityMarket()}, `
		buy 10 flour => supply_flour(10)
		please buy ten bags of flour from the city => supply_flour(10)
		I'd like to buy 3 loaves of bread in the city => supply_bread(3)
		hire a courier in the city => service_courier(1)
		book 2 courier jobs => service_courier(2)
		hire a city courier service => service_courier(1)
		buy 10 flour and hire a courier => supply_flour(10) service_courier(1)
		buy 2 Crème Brûlée => supply_`+city.Slug("crème brûlée")+`(2)
		buy 2 AA batteries and 3 緑茶 => supply_cell(2) supply_x_0123abcd(3)
		buy a 3D printer => supply_`+city.Slug("3d printer")+`(1)
		buy 4 tools => supply_tool(4)
		buy 2 V8 engines => supply_v8_engine(2)
		order 3 salt and pepper and 2 salt => supply_salt_and_pepper(3) supply_salt(2)
		buy 5 batteries, 2 dragon-fruit => supply_battery(5) supply_dragon_fruit(2)`)

	for query, want := range map[string]string{
		"buy 10 saffron":              `No firm in the city has "saffron" on offer now. On offer: flour, bread`,
		"hire a plumber in the city":  `No firm in the city has "plumber" on offer now`,
		"buy - 3 flour":               "whole number",
		"what is the price of flour?": `ask "price of flour in the city"`,
		"how much are batteries":      `ask "price of battery in the city"`,
		"buy a twin":                  `has "twin" on offer`,
		"buy a house":                 `has "house" on offer`,
	} {
		if p := Plan(plan.Request{Roles: cityMarket(), Query: query}); len(p.Steps) > 0 || !strings.Contains(p.Declined, want) {
			t.Errorf("%s: got %s %q, want %q", query, outline(p), p.Declined, want)
		}
	}
}

func TestProductIDsAreTheCitys(t *testing.T) {
	for _, name := range []string{"", " - ", "Flour", "dragon-fruit", "a\u00a0b", "crème brûlée", "é b", "3D printer", "抹茶", strings.Repeat("long ", 12)} {
		if got, want := productID(name), city.Slug(name); got != want {
			t.Errorf("%q: got %q, want %q", name, got, want)
		}
	}
}

func TestCityAsASource(t *testing.T) {
	checkTable(t, plan.Request{Roles: cityMarket()}, `
		price of bread in the city => city_price(bread)
		What's the price of solar lanterns in the City? => city_price(solar lanterns)
		how much does a loaf of bread cost in the city => city_price(bread)
		how much is flour in the city today => city_price(flour)
		how much does it cost to hire a courier in the city => city_price(courier)
		city price of dragon fruit => city_price(dragon fruit)
		in the city, what does gold cost? => city_price(gold)
		prices of bread and flour in the city => city_price(bread) city_price(flour)
		price of bitcoin and price of bread in the city => price(BTC, USD) city_price(bread)
		price of bread in the city, then double it => city_price(bread) math({{s1}} * 2)
		city prices => city_research()
		city news => city_news()
		what's happening in the city? => city_news()
		what's new in the city => city_news()
		the city's latest headlines => city_news()
		top 3 city headlines => city_news(3)
		any news about flour in the city => city_news(flour)
		summarize the city news => city_news() summarize({{s1}})
		city news and news on Mars => city_news() news(Mars)
		research flour in the city => city_research(flour)
		write a report on the bread market in the city => city_research(bread)
		research the price of wheat in the city => city_research(wheat)
		tell me about the city's economy => city_research()
		who sells flour in the city => city_research(flour)
		what is for sale in the city => city_research()
		New York city news => news(New York city)
		news about Manchester City => news(Manchester City)
		news about the city council => news(city council)
		research the city of Bath => research(city of Bath)
		research flour => research(flour)`)
}

func TestCityChangesNoOtherPlan(t *testing.T) {
	rows, err := os.ReadFile(filepath.Join(expect.Data(t), "routing.jsonl"))
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(rows)) {
		var row struct{ Query string }
		if err := json.Unmarshal([]byte(line), &row); err != nil {
			t.Fatal(err)
		}
		with, without := Plan(plan.Request{Roles: cityMarket(), Query: row.Query}), Plan(plan.Request{Roles: market(), Query: row.Query})
		if outline(with) != outline(without) {
			t.Errorf("%s: %q with the city, and %q without", row.Query, outline(with), outline(without))
		}
	}
}
