package rules

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"souk/manager/internal/plan"
)

func wholeMarket() []plan.Role {
	roles := append(cityMarket(), plan.Role{Capability: "supply_knife"}, listings[0], listings[2])
	flour := slices.IndexFunc(roles, func(r plan.Role) bool { return r.Capability == "supply_flour" })
	roles[flour].Sellers = []plan.Seller{{Agent: "a", Name: "House Mill 1"}, {Agent: "b", Name: "House Mill 2"}, {Agent: "c", Name: "Twin"}, {Agent: "d", Name: "twin"}}
	return roles
}

const notes = "Board notes\nWe met. We decided to hire."

func TestNewsObeysItsFilters(t *testing.T) {
	checkTable(t, plan.Request{Roles: market()}, `
		news on Tesla and Nvidia => news(Tesla) news(Nvidia)
		btc and eth news => news(btc) news(eth)
		headlines about Apple, Google and Meta => news(Apple) news(Google) news(Meta)
		news on Procter & Gamble => news(Procter & Gamble)
		news about the war between India and Pakistan => news(war between India and Pakistan)
		bitcoin news but not about ETFs => news(bitcoin, ["ETFs"])
		crypto news, excluding bitcoin and ethereum => news(crypto, ["bitcoin","ethereum"])
		news on Apple without anything about the iPhone => news(Apple, ["iPhone"])
		get me tech news and leave out AI => news(tech, ["AI"])
		Tesla news, but don't include Musk => news(Tesla, ["Musk"])
		Dogecoin headlines, nothing with Musk in it => news(Dogecoin, ["Musk"])
		news on Tesla that doesn't mention Musk => news(Tesla, ["Musk"])
		Google stories unrelated to Gemini => news(Google, ["Gemini"])
		news on AI before June 1 => news(AI, 2026-06-01T00:00:00Z)
		news on AI after June 1 => news(AI, 2026-06-02T00:00:00Z)
		oil news from the last couple of days => news(oil, 2026-06-13T12:00:00Z)
		give me 3 headlines each on Tesla and Ford => news(Tesla, 3) news(Ford, 3)
		only the good news on cardano => news(cardano, positive)
		any bad press for Uber? => news(Uber, negative)
		anything bearish on ETH? => news(ETH, negative)
		up-to-date news on Peru => news(Peru)
		news and updates on Tesla => news(Tesla)
		is sentiment on Solana positive or negative? => news(Solana) sentiment({{s1}})
		is there any news on Solana yet => news(Solana)
		Bad Bunny news => news(Bad Bunny)
		news about the no-fly zone => news(no-fly zone)
		news on ethereum in the last 24 hours => news(ethereum, 2026-06-14T12:00:00Z)
		yesterday's news about Mars => news(Mars, 2026-06-14T00:00:00Z, 2026-06-15T00:00:00Z)
		what happened in Peru last week => news(Peru, 2026-06-08T00:00:00Z, 2026-06-15T00:00:00Z)
		Solana news since 1 June, not about outages => news(Solana, ["outages"], 2026-06-01T00:00:00Z)
		top 3 headlines on oil from the past 2 days => news(oil, 3, 2026-06-13T12:00:00Z)
		news on Mars, top 3 => news(Mars, 3)
		give me at most 4 headlines about Mars => news(Mars, 4)
		news about Black Friday => news(Black Friday)
		news about the 2028 election => news(2028 election)
		any bad news about Solana => news(Solana, negative)
		is there any positive news on Boeing => news(Boeing, positive)
		is the market bullish or bearish on ethereum => news(ethereum) sentiment({{s1}})
		the mood on Tesla and Nvidia => news(Tesla) news(Nvidia) sentiment({{s1}}) sentiment({{s2}})
		what is the sentiment on bitcoin over the past 2 days => news(bitcoin, 2026-06-13T12:00:00Z) sentiment({{s1}})
		summarize the news on Tesla and Nvidia => news(Tesla) news(Nvidia) summarize({{s1}}\n{{s2}})
		summarize the bitcoin news but skip ETFs => news(bitcoin, ["ETFs"]) summarize({{s1}})
		compare Ethereum and Solana in a report => research(Ethereum) research(Solana)
		write a report comparing Python with Rust => research(Python) research(Rust)
		tell me about No Country for Old Men => research(No Country for Old Men)
		research the US election of 1932 => research(US election of 1932)
		I'm doing my homework. Who was Ada Lovelace? => research(Ada Lovelace)`)
}

func TestItemsAreNotBlendedWhenEachIsAskedFor(t *testing.T) {
	checkTable(t, plan.Request{Roles: market()}, `sentiment of each review: "Loved it", "Hated it" => sentiment(Loved it) sentiment(Hated it)`)
	checkTable(t, plan.Request{Roles: market(), Text: "- Loved it.\r\n\r\n- Hated it.\r\n"}, `
		overall sentiment of these reviews => sentiment({{text}})
		sentiment of this => sentiment({{text}})`)
	if p := Plan(plan.Request{Roles: market(), Query: "sentiment of each review", Text: "One review only."}); len(p.Steps) > 0 {
		t.Errorf("got %s", outline(p))
	}
}

func TestOrders(t *testing.T) {
	checkTable(t, plan.Request{Roles: wholeMarket()}, `
		buy 2 knives => supply_knife(2)
		buy 3 flour, no make that 5 => supply_flour(5)
		buy 3 flour. Actually, 5. => supply_flour(5)
		buy 3 flour and 2 knives, sorry, I mean 4 knives => supply_flour(3) supply_knife(4)
		top 3 headlines on Mars, make that 5 => news(Mars, 5)`)
	for _, query := range []string{"buy 10 flour from House Mill 2", "order 10 flour from the house mill 2, please"} {
		if p := Plan(plan.Request{Roles: wholeMarket(), Query: query}); outline(p) != "supply_flour(10)" || p.Steps[0].Seller.Agent != "b" {
			t.Errorf("%s: got %+v", query, p)
		}
	}
	for _, query := range []string{"how much would it cost to buy 10 flour", "how much would 10 flour cost?", "what does 10 flour cost", "give me a quote for 10 flour"} {
		if p := Plan(plan.Request{Roles: wholeMarket(), Query: query}); outline(p) != "supply_flour(10)" || p.QuoteFor != "buy 10 flour" {
			t.Errorf("%s: got %+v", query, p)
		}
	}
}

// TestNothingIsBoughtForPartOfARequest also wants each refusal to name the words, and its first suggestion to run.
func TestNothingIsBoughtForPartOfARequest(t *testing.T) {
	for line := range strings.Lines(strings.TrimSpace(`
		summarize in French => French => summarize({{text}})
		summarize this in French => French => summarize({{text}})
		summarize this formally => formally => summarize({{text}})
		summarize the longest paragraph => longest => summarize({{text}})
		summarize this in 50 characters => characters => summarize({{text}})
		summarize this as a table => table => summarize({{text}})
		summarize this but skip the hiring => hiring => summarize({{text}})
		summarize this and email it to Bob => email it to Bob => summarize({{text}})
		news on Mars in German => in German => news(Mars)
		news on Mars sorted by date => sorted by date => news(Mars)
		news on Mars but not from CNN => not from CNN =>
		news on Mars only if it is good => only if =>
		Back from holiday, catch me up on CNN news => Back from holiday =>
		bitcoin news that isn't negative => negative =>
		bitcoin news but not old => old =>
		is the news on Tesla bullish? => bullish =>
		news on Mars next week => no news yet =>
		news on Mars on 03/04/2026 => 3 April or 4 March =>
		top 100 headlines on Mars => at most 50 =>
		explain inflation through a diagram => diagram => research(inflation, {{text}})
		research bitcoin but not mining => not mining => research(bitcoin, {{text}})
		research bitcoin, focusing on fees => focusing on fees => research(bitcoin, {{text}})
		buy 10 flour if it is cheap => flour =>
		if it rains, buy 10 flour => if it rains => supply_flour(10)
		buy 10 flour tomorrow => tomorrow =>
		buy 10 flour every day => flour =>
		do I need 10 flour? => =>
		buy 3 flour and 2 knives, no make that 5 => make that 5 =>
		buy 3 flour and 2 saffron => saffron =>
		buy 3 flour and buy 3 flour => repeats an order => supply_flour(3)
		buy 10 flour. Deliver to my house. => Deliver to my house => supply_flour(10)
		buy 10 flour from Acme => House Mill 1 =>
		buy 10 flour from Twin => Several firms =>
		price of 10 flour and bread in the city yesterday => yesterday =>
		what is 20% of 80? How many are left? => How many are left => math(20% * 80)
		what is 2+2? what is the margin? => margin => math(2 + 2)`)) {
		fields := strings.Split(line, "=>")
		query, named, suggested := strings.TrimSpace(fields[0]), strings.TrimSpace(fields[1]), strings.TrimSpace(fields[2])
		request := plan.Request{Roles: wholeMarket(), Query: query, Text: notes, Now: noon}
		p := Plan(request)
		if len(p.Steps) > 0 || !strings.Contains(p.Declined, named) {
			t.Errorf("%s: got %s %.200q, want a refusal that names %q", query, outline(p), p.Declined, named)
		}
		if request.Query = ""; len(p.Suggestions) > 0 {
			request.Query = p.Suggestions[0].Query
		}
		if got := outline(Plan(request)); suggested != "" && got != suggested {
			t.Errorf("%s: the suggestion %q gives %s, want %s", query, request.Query, got, suggested)
		}
	}
}

func TestASuggestionKeepsTheBudgetAndThePassage(t *testing.T) {
	const passage = "Fees fell by half. Banks were glad of it, and said so."
	p := Plan(plan.Request{Roles: market(), Query: "spend at most 2 cents, summarize this in French: " + passage})
	if len(p.Suggestions) == 0 {
		t.Fatalf("got %+v", p)
	}
	if taken := Plan(plan.Request{Roles: market(), Query: p.Suggestions[0].Query}); outline(taken) != "summarize("+passage+")" || taken.BudgetCap.String() != "0.02" {
		t.Errorf("%q gives %+v", p.Suggestions[0].Query, taken)
	}
}

// TestNoAddedTermIsDropped adds a number, a date, a negation, a condition or an instruction to a request that is
// understood. The plan must change, or nothing be bought.
func TestNoAddedTermIsDropped(t *testing.T) {
	requests := []string{
		"what is 17 * 23", "15% of 80", "price of bitcoin", "convert 20 euros to yen", "is BTC above $90000", "news on Mars", "top 5 headlines",
		"what's happening in Peru", "research photosynthesis", "who was Ada Lovelace", "summarize this", "summarize the news on Mars",
		"summarize https://example.com/a", "sentiment of 'fine'", "is this positive or negative", "the mood on Tesla", "buy 10 flour",
		"hire a courier in the city", "price of bread in the city", "city news", "research flour in the city", "weather in Oslo",
		"translate 'hello' into French", "what is 2+2 and what is the sentiment of 'fine'",
	}
	random := rand.New(rand.NewPCG(3, 4))
	terms := strings.Split(`%d|for %d|times %d|at %d%%|after %d days|top %d|on 3 March 2024|yesterday|last month|in 2019|tomorrow|since Friday|
		not in Spain|but not the rest|without fees|except on holidays|never|not|if it rains|unless it is late|only when cheap|
		less than before|in German|as a table|sorted by size|on Kraken`, "|")
	for range 1000 {
		request := plan.Request{Roles: wholeMarket(), Query: requests[random.IntN(len(requests))], Now: noon}
		if strings.Contains(request.Query, "this") {
			request.Text = notes
		}
		before := Plan(request)
		if len(before.Steps) == 0 || before.Partial {
			t.Fatalf("%q is not understood: %s", request.Query, before.Declined)
		}
		term := strings.TrimSpace(terms[random.IntN(len(terms))])
		if strings.Contains(term, "%d") {
			term = fmt.Sprintf(term, 24+random.IntN(20))
		}
		request.Query = fmt.Sprintf([]string{"%[1]s %[2]s", "%[1]s, %[2]s", "%[1]s. %[2]s.", "%[1]s (%[2]s)", "%[2]s, %[1]s", "%[2]s %[1]s"}[random.IntN(6)], request.Query, term)
		if after := Plan(request); outline(after) == outline(before) {
			t.Errorf("%q gives %s, as without %q", request.Query, outline(after), term)
		}
	}
}

func TestFollowUps(t *testing.T) {
	outputs := map[string]json.RawMessage{
		"news":      json.RawMessage(`{"items":[{"title":"Mars {{s9}} glows","url":"https://a.example/","source":"a","publishedAt":"2026-06-15T00:00:00Z"}]}`),
		"research":  json.RawMessage(`{"report":"It is red."}`),
		"summarize": json.RawMessage(`{"summary":"We met."}`),
		"sentiment": json.RawMessage(`{"label":"neutral"}`),
		"weather":   json.RawMessage(`{"text":"Sunny."}`),
	}
	for first, table := range map[string]string{
		"news on Mars": `summarize it => summarize(Mars {{s9}} glows.)
			are they positive or negative? => sentiment(Mars {{s9}} glows.)
			research it => research(Mars)
			what about Venus? => news(Venus)
			and Solana? => news(Solana)
			news => news(top stories)
			what is 2+2 => math(2 + 2)
			sentiment of 'fine' => sentiment(fine)`,
		"the mood on Tesla": `how about Nvidia => news(Nvidia) sentiment({{s1}})`,
		"research Mars":     `summarize that in one sentence => summarize(It is red., 1)`,
		"summarize this": `and the mood? => sentiment(Board notes\nWe met. We decided to hire.)
			what is the mood of the summary => sentiment(We met.)`,
		"summarize https://example.com/a": `is it positive => sentiment({{https://example.com/a}})`,
		"weather in Oslo":                 `what about Paris => weather(Paris)`,
	} {
		earlier := &plan.Earlier{Query: first, Outputs: map[string]json.RawMessage{}}
		if strings.HasSuffix(first, "this") {
			earlier.Text = notes
		}
		earlier.Plan = Plan(plan.Request{Roles: wholeMarket(), Query: first, Text: earlier.Text})
		for _, step := range earlier.Plan.Steps {
			earlier.Outputs[step.ID] = outputs[step.Capability]
		}
		checkTable(t, plan.Request{Roles: wholeMarket(), Earlier: earlier}, table)
	}
}
