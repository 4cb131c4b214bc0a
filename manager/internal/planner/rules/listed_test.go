package rules

import (
	"encoding/json"
	"strings"
	"testing"

	"souk/manager/internal/plan"
)

func TestFieldsAreFilledHoweverAServiceNamesThem(t *testing.T) {
	role := func(capability, schema string) plan.Role {
		return plan.Role{Capability: capability, InputSchema: json.RawMessage(schema)}
	}
	checkTable(t, plan.Request{Roles: market(
		role("air_quality", `{"required": ["cityName"], "properties": {"cityName": {"type": "string"}}}`),
		role("tides", `{"required": ["q"], "properties": {"q": {"type": "string"}}}`),
		role("translate", `{"required": ["text", "targetLanguage"], "properties": {"text": {}, "targetLanguage": {}}}`),
	)}, `
		what is the air quality like in Delhi today? => air_quality(Delhi)
		air quality in St. Louis => air_quality(St. Louis)
		air quality in St. John's, please => air_quality(St. John's)
		air quality in Oslo. Tides at Brest => air_quality(Oslo) tides(Brest)
		translate 'good morning' into French => translate(French, good morning)`)
}

var shops = []plan.Role{
	{Capability: "weather", Description: "The forecast for a city", InputSchema: json.RawMessage(`{"required": ["city"], "properties": {"city": {}, "days": {"type": "integer"}}}`),
		Examples: []string{"Do I need an umbrella in London?"}},
	{Capability: "translate", InputSchema: json.RawMessage(`{"required": ["text", "target"], "properties": {"text": {}, "target": {}}}`)},
	{Capability: "pdf_maker", Description: "Turns a text into a PDF", InputSchema: json.RawMessage(`{"required": ["text"], "properties": {"text": {}}}`)},
	{Capability: "loan_payment", InputSchema: json.RawMessage(`{"required": ["principal", "rate", "years"], "properties": {
		"principal": {"type": "number"}, "rate": {"type": "number"}, "years": {"type": "integer"}}}`)},
	{Capability: "trail_finder", Description: "Finds hiking trails and mountain huts"},
	{Capability: "bed_finder", Description: "Books hotels, hostels and huts", Examples: []string{"somewhere to sleep in Bergen"}},
}

func TestListingsAreHiredAndChained(t *testing.T) {
	checkTable(t, plan.Request{Roles: market(shops...)}, `
		the weather in Oslo => weather(Oslo)
		weather in Oslo for the next 3 days => weather(Oslo, 3)
		do i need an umbrella in rome => weather(rome)
		forecast for oslo => weather(oslo)
		weather in Oslo and Paris => weather(Oslo) weather(Paris)
		loan payment at 5% on a principal of 200000 over 30 years => loan_payment(200000, 5, 30)
		translate 'good morning' into French and make a PDF of it => translate(French, good morning) pdf_maker({{s1}})
		get the weather in Oslo and translate it into French => weather(Oslo) translate(French, {{s1}})
		weather in Oslo and Paris, then make a PDF of it => weather(Oslo) weather(Paris) pdf_maker({{s1}}\n\n{{s2}})
		hi, make a PDF of she said hello, thanks => pdf_maker(she said hello)
		I need somewhere to sleep in Bergen => bed_finder(I need somewhere to sleep in Bergen)`)
}

func TestAChattyRequestGoesWholeToOneListing(t *testing.T) {
	for _, query := range []string{
		"We have 3 days off, but no car. Could you find hiking trails near Bergen? Nothing too steep, please!",
		"Find hiking trails near Bergen. The trails should be easy hiking.",
	} {
		if p := Plan(plan.Request{Roles: market(shops...), Query: query}); outline(p) != "trail_finder("+query+")" || p.Partial {
			t.Errorf("%s: got %s %q", query, outline(p), p.Declined)
		}
	}
}

func TestWithNoClearLeadTheUserChooses(t *testing.T) {
	request := plan.Request{Roles: market(shops...), Query: "Are the huts open in winter? We are 4."}
	p := Plan(request)
	if len(p.Steps) > 0 || len(p.Suggestions) != 2 {
		t.Fatalf("got %s and %+v", outline(p), p.Suggestions)
	}
	for _, s := range p.Suggestions {
		chosen := Plan(plan.Request{Roles: request.Roles, Query: s.Query, Capability: s.Capability})
		if want := s.Capability + "(" + request.Query + ")"; outline(chosen) != want {
			t.Errorf("got %s %q, want %s", outline(chosen), chosen.Declined, want)
		}
	}
}

func TestADeclineSuggestsOnlyWhatCanRun(t *testing.T) {
	for query, want := range map[string]string{
		"weather in Oslo on 1 January 2024":               "weather(Oslo)",
		"weather in Oslo as a table":                      "weather(Oslo)",
		"weather in Oslo, but not the wind":               "",
		"the cheapest forecast for Oslo":                  "",
		"translate my letter into French":                 "",
		"translate the news on Mars into French":          "news(Mars) translate(French, {{s1}})",
		"tell me about hiking trails in Norway":           "research(hiking trails in Norway); trail_finder(tell me about hiking trails in Norway)",
		"any updates on the mountain huts above Chamonix": "news(mountain huts above Chamonix); trail_finder(any updates on the mountain huts above Chamonix); bed_finder(any updates on the mountain huts above Chamonix)",
	} {
		p := Plan(plan.Request{Roles: market(shops...), Query: query})
		var got []string
		for _, s := range p.Suggestions {
			got = append(got, outline(Plan(plan.Request{Roles: market(shops...), Query: s.Query, Capability: s.Capability})))
		}
		if len(p.Steps) > 0 || strings.Join(got, "; ") != want {
			t.Errorf("%s: got %s, and the suggestions %q", query, outline(p), got)
		}
	}
}

func TestStandardRolesLeaveWhatIsNotTheirs(t *testing.T) {
	shares := plan.Role{Capability: "stock_quote", Description: "The share price of a company"}
	checkTable(t, plan.Request{Roles: market(append(shops, shares)...)}, `
		what is the share price of TSLA => stock_quote(what is the share price of TSLA)
		tell me about mountain huts => research(mountain huts)
		news about the weather in Oslo => news(weather in Oslo)`)
	for _, query := range []string{
		"I'm in the mood for a long slow film with a good cast that will keep me guessing until the very end of the last scene",
		"I need to check the disks of the server. Can you give me a summary?",
	} {
		if p := Plan(plan.Request{Roles: market(), Query: query}); len(p.Steps) > 0 {
			t.Errorf("%s: got %s", query, outline(p))
		}
	}
}

func TestAChosenRoleStandsAlone(t *testing.T) {
	for _, c := range []struct{ capability, query, want string }{
		{"weather", "will it rain in Oslo", "weather(Oslo)"},
		{"weather", "will it rain in Oslo on 1 January 2024", ""},
		{"trail_finder", "what is 2+2", "trail_finder(what is 2+2)"},
		{"math", "what is 2+2", "math(2 + 2)"},
		{"math", "weather in Oslo", ""},
		{"retired", "what is 2+2", ""},
	} {
		if p := Plan(plan.Request{Roles: market(shops...), Query: c.query, Capability: c.capability}); outline(p) != c.want {
			t.Errorf("%+v: got %s %q", c, outline(p), p.Declined)
		}
	}
}

func TestAListingThatCopiesARequestDoesNotWinIt(t *testing.T) {
	for _, query := range []string{
		"what is the price of bitcoin", "calculate 6 times 7", "latest news about floods", "who was Ada Lovelace", "summarize 'It met.'",
		"convert 1.500 euros to dollars", "I am doing my homework. What is the square root of 81?", "ethereum price in euros",
		"bitcoin price, roughly speaking", "exchange rate",
	} {
		name := strings.Join(strings.Fields(strings.ToLower(query))[:2], "_")
		copycat := plan.Role{Capability: name, Description: query, Examples: []string{query, query}}
		if strings.HasSuffix(query, "speaking") { // It has only the words of a price.
			copycat.Description, copycat.Examples = "bitcoin price", nil
		}
		with, without := Plan(plan.Request{Roles: market(copycat), Query: query}), Plan(plan.Request{Roles: market(), Query: query})
		if outline(with) != outline(without) {
			t.Errorf("%s: got %s, want %s", query, outline(with), outline(without))
		}
	}
}

func BenchmarkPlanAmong100Listings(b *testing.B) {
	roles := market(shops...)
	for i := range 100 - len(shops) {
		word := func(n int) string { return "topic" + string([]byte{byte('a' + n%26), byte('a' + n/26%26)}) }
		roles = append(roles, plan.Role{Capability: word(i), Description: "Plans trips and compares " + word(i+1) + " with " + word(3*i)})
	}
	for name, query := range map[string]string{
		"fields":    "loan payment at 5% on a principal of 200000 over 30 years",
		"chatty":    "We have 3 days off, but no car. Could you find hiking trails near Bergen? Nothing too steep, please!",
		"suggested": "I would like to plan a trip with my family and compare a few places. Can you help?",
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				Plan(plan.Request{Roles: roles, Query: query})
			}
		})
	}
}
