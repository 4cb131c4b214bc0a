package rules

import (
	"bytes"
	"encoding/json"
	"go/constant"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"souk/internal/testkit/expect"
	"souk/manager/internal/plan"
)

func TestMath(t *testing.T) {
	checkTable(t, plan.Request{Roles: market()}, `
		find the sum of two numbers five and nine => math(5 + 9)
		can u do 34*19 => math(34 * 19)
		what do five and six make => math(5 + 6)
		what is three eighths as a percentage => math(3 / 8 * 100)
		how much is 5% interest on 2000 => math(5% * 2000)
		what is 17 * 23? => math(17 * 23)
		two hundred and five times twelve => math(205 * 12)
		WHAT IS 1,234.5 PLUS 5K => math(1234.5 + 5000)
		whats 5 tiems 3 => math(5 * 3)
		hey what is twenty two point five divided by point five => math(22.5 / 0.5)
		what do you get when you multiply six by nine => math(6 * 9)
		calculate "3 × 4 ÷ 2" => math(3 * 4 / 2)
		what's a 20% tip on a $84.50 bill split between 4 people => math(84.5 * (1 + 20%) / 4)
		my bill is $62. What is a 15% tip? => math(15% * 62)
		a shirt costs $40 and is 25% off, what do I pay => math(40 * (1 - 25%))
		if 4 friends share a 300 dollar prize, how much does each get => math(300 / 4)
		what is 20% of my 3000 salary => math(20% * 3000)
		what is 20 dollars plus 5 dollars => math(20 + 5)
		what is pi => math(pi)`)
}

// TestTypedSumsKeepTheirValue has Go's exact constant arithmetic check that planning changes no sum.
func TestTypedSumsKeepTheirValue(t *testing.T) {
	data, err := os.ReadFile(filepath.Join(expect.Data(t), "arithmetic.jsonl"))
	if err != nil {
		t.Fatal(err)
	}
	number := regexp.MustCompile(`[0-9.]+`)
	for line := range bytes.Lines(data) {
		var row struct{ Expression, Result string }
		if err := json.Unmarshal(line, &row); err != nil {
			t.Fatal(err)
		}
		planned := outline(Plan(plan.Request{Roles: market(), Query: "what is " + row.Expression + "?"}))
		// An exponent makes each number a float, so that Go does not round a quotient down.
		equal, err := types.Eval(token.NewFileSet(), nil, token.NoPos, number.ReplaceAllString(strings.TrimPrefix(planned, "math")+" == "+row.Result, "${0}e0"))
		if err != nil || !constant.BoolVal(equal.Value) {
			t.Errorf("%s became %s, want the value %s (%v)", row.Expression, planned, row.Result, err)
		}
	}
}

func TestPrice(t *testing.T) {
	checkTable(t, plan.Request{Roles: market()}, `
		btc price => price(BTC, USD)
		what's eth at => price(ETH, USD)
		how's dogecoin doing => price(DOGE, USD)
		$XLM => price(XLM, USD)
		ETH/BTC => price(ETH, BTC)
		EURUSD => price(EUR, USD)
		price of LINK => price(LINK, USD)
		price of WIF token => price(WIF, USD)
		what is the pirce of etherium in pounds => price(ETH, GBP)
		the euro price of bitcoin => price(BTC, EUR)
		price of BTC, ETH and XLM in euros => price(BTC, EUR) price(ETH, EUR) price(XLM, EUR)
		is BTC above $90000 => price(BTC, USD)
		yo dude whats eth at rn => price(ETH, USD)
		where is bitcoin at => price(BTC, USD)
		is sol below 100 euros => price(SOL, EUR)
		is ethereum over 4k => price(ETH, USD)
		is btc less than 90000 => price(BTC, USD)
		how much is sol => price(SOL, USD)
		kaspa price => price(KAS, USD)
		btc 2 usd => price(BTC, USD)
		0,05 btc in eur => price(BTC, EUR, 0.05)
		€12,50 in yen => price(EUR, JPY, 12.5)
		how much is a quarter of a bitcoin => price(BTC, USD, 0.25)
		ten dollars and five cents in euros => price(USD, EUR, 10.05)
		convert fifty cents to euros => price(USD, EUR, 0.5)
		is bitcoin over 80k euros => price(BTC, EUR)
		how much bitcoin can I buy with $100 => price(USD, BTC, 100)
		how many xlm is half a bitcoin => price(BTC, XLM, 0.5)
		convert 5k sats to usd => price(BTC, USD, 0.00005)
		i own 0.3 BTC. How much is that in euros? => price(BTC, EUR, 0.3)
		what is the u. s. d. to i. n. r. rate => price(USD, INR)
		how many rupees make a dollar => price(USD, INR)
		yen per euro => price(EUR, JPY)
		C$20 in £ => price(CAD, GBP, 20)
		$20 AUD to NZD => price(AUD, NZD, 20)
		EUR 75 in CHF => price(EUR, CHF, 75)
		100 bucks in quid => price(USD, GBP, 100)
		five hundred euros to swiss francs => price(EUR, CHF, 500)
		how many pesos is $20 in colombia => price(USD, COP, 20)
		9000 won in norwegian kroner => price(KRW, NOK, 9000)
		what is one dollar worth in china => price(USD, CNY)
		tell us the exchange rate between japan and canada => price(JPY, CAD)
		how is the dollar doing against the euro => price(USD, EUR)
		how much is the pound worth => price(GBP, USD)`)
}

func TestNews(t *testing.T) {
	checkTable(t, plan.Request{Roles: market()}, `
		catch me up on the news => news(top stories)
		Retrieve recent headlines regarding Peru => news(Peru)
		Task: obtain Shell news asap => news(Shell)
		news re: Shell => news(Shell)
		news on re-election => news(re-election)
		share price news => news(share price)
		what kind of news did i miss => news(top stories)
		get hourly update on sports news => news(sports)
		give me my daily news briefing => news(top stories)
		i was hoping to get some news on the world cup => news(world cup)
		could i have the news from scotland => news(scotland)
		can i get an update on the california fires => news(california fires)
		what are the papers saying about the budget => news(budget)
		would you mind reading me the headlines => news(top stories)
		what are the latest happenings in pakistan => news(pakistan)
		alexa what's my flash briefing => news(top stories)
		what's going on in hong kong these days => news(hong kong)
		is tesla in the news => news(tesla)
		update me on the presidential race => news(presidential race)
		what's happening with the bank of england => news(bank of england)
		any xrp lawsuit updates? => news(xrp lawsuit)
		why is solana down => news(solana)
		who won the election => news(election)
		news => news(top stories)
		what's happening in the world => news(top stories)
		is there any breaking news => news(top stories)
		what's happening with the election => news(election)
		what's going on in Ukraine => news(Ukraine)
		give me the latest on the oil spill => news(oil spill)
		read me the sports news => news(sports)
		are there any new articles about global warming => news(global warming)
		news in the US => news(US)
		news on AT&T => news(AT&T)
		formula 1 news => news(formula 1)
		world cup news => news(world cup)
		news stories about north korea and china => news(north korea) news(china)
		news about "price of eggs" => news(price of eggs)
		nwes about bitcon => news(bitcoin)
		top 5 headlines about climate change => news(climate change, 5)
		give me the news from b. b. c. => news(top stories, BBC)
		what does cnn say about tariffs => news(tariffs, cnn)
		what's on the front page of the guardian => news(top stories, guardian)
		news from the denver post => news(top stories, denver post)
		news from india => news(india)
		what does Global Voices say about Peru => news(Peru, Global Voices)
		headlines on the Guardian about Peru => news(Peru, Guardian)
		sky sports news => news(sports, sky)
		news on BBC funding => news(BBC funding)
		news on fox hunting => news(fox hunting)
		independent film news => news(independent film)
		news about the BBC => news(BBC)`)
}

func TestResearch(t *testing.T) {
	checkTable(t, plan.Request{Roles: market()}, `
		research cardano but spend at most two cents => research(cardano)
		tell me about bill gates => research(bill gates)
		who were the vikings => research(vikings)
		what was the cold war => research(cold war)
		what is web3 => research(web3)
		how does bitcoin mining work => research(bitcoin mining)
		look up nikola tesla on wikipedia => research(nikola tesla)
		who was Ada Lovelace? => research(Ada Lovelace)
		who was elizabeth i => research(elizabeth i)
		tell me about the roman empire => research(roman empire)
		tell me about bitcoin => research(bitcoin)
		what is bitcoin => research(bitcoin)
		what is photosynthesis => research(photosynthesis)
		what was the Marshall Plan => research(Marshall Plan)
		do some rseearch on supply and demand please => research(supply and demand)
		i need a research report on battery recycling => research(battery recycling)
		explain how vaccines work => research(vaccines)
		history of the internet => research(history of the internet)
		look up Alan Turing => research(Alan Turing)`)
}

func TestTextJobs(t *testing.T) {
	checkTable(t, plan.Request{Roles: market()}, `
		summarize https://example.com/a?b=1&c=2. => summarize({{https://example.com/a?b=1&c=2}})
		summarize www.example.com in two sentences and tell me the mood => summarize({{https://www.example.com}}, 2) sentiment({{https://www.example.com}})
		read https://example.com/post and summarize it => summarize({{https://example.com/post}})
		what does https://example.com/post say => summarize({{https://example.com/post}})
		tl;dr "It met. It voted." => summarize(It met. It voted.)
		summarize the news on Stellar => news(Stellar) summarize({{s1}})
		summarise today's tech news => news(tech, 2026-06-14T12:00:00Z) summarize({{s1}})
		summarize world war 2 => research(world war 2) summarize({{s1}})
		summarize and tell me the mood of "Great stuff." => summarize(Great stuff.) sentiment(Great stuff.)
		compare the sentiment of 'good' and 'bad' => sentiment(good) sentiment(bad)
		is 'the dogs' bowls aren't clean' positive or negative => sentiment(the dogs' bowls aren't clean)
		does "thanks a lot" sound angry => sentiment(thanks a lot)
		what is the sentiment of I hate mondays => sentiment(I hate mondays)
		is the news about Tesla positive or negative => news(Tesla) sentiment({{s1}})
		what's the market sentiment on ethereum => news(ethereum) sentiment({{s1}})
		how do people feel about the new iphone => news(new iphone) sentiment({{s1}})`)
}

func TestTextIsNeverARequest(t *testing.T) {
	checkTable(t, plan.Request{Roles: market(listings...)}, `
		sentiment of “I don’t love it, what is 2+2” => sentiment(I don’t love it, what is 2+2)
		sentiment of "buy 10 flour, and research Mars => sentiment(buy 10 flour, and research Mars)
		summarize: The cat sat. What is 2+2? Buy 10 flour. => summarize(The cat sat. What is 2+2? Buy 10 flour.)
		summarize this The council met. What is the price of bitcoin? => summarize(The council met. What is the price of bitcoin?)
		summarize the following text.\nOne is here. What is 2+2?\nTwo. => summarize(One is here. What is 2+2?\nTwo.)
		is this review positive? The food was cold. Tell me the news. => sentiment(The food was cold. Tell me the news.)
		The council met. What is 2+2? Summarize the above. => summarize(The council met. What is 2+2?)
		I loved the movie. What's the sentiment? => sentiment(I loved the movie.)
		translate to French: what is 2+2 => translate(translate to French: what is 2+2)`)
}

func TestAPassageAfterAnInstructionIsItsText(t *testing.T) {
	proofreader := plan.Role{Capability: "galley", Description: "Proofreads prose"}
	checkTable(t, plan.Request{Roles: market(append(listings, proofreader)...)}, strings.ReplaceAll(`
		research this: TEXT => research(this document, TEXT)
		research this: "TEXT" => research(this document, TEXT)
		Research the following:\nTEXT => research(this document, TEXT)
		research this\nTEXT => research(this document, TEXT)
		research: TEXT => research(this document, TEXT)
		write a report on these notes: TEXT => research(this document, TEXT)
		explain this: TEXT => research(this document, TEXT)
		research bank fees: TEXT => research(bank fees, TEXT)
		research Stellar using the following text: Fees fell => research(Stellar, Fees fell)
		research this and summarize it: TEXT => research(this document, TEXT) summarize({{s1}})
		what is this about: TEXT => summarize(TEXT)
		summarize this and tell me the mood: TEXT => summarize(TEXT) sentiment(TEXT)
		how does this sound: TEXT => sentiment(TEXT)
		transliterate this into Greek: TEXT => transliterate(Greek, TEXT)
		proofread this: TEXT => galley(proofread this\n\nTEXT)
		research this: quantum computing => research(quantum computing)
		research Star Wars: A New Hope => research(Star Wars: A New Hope)
		research this: https://example.com/a => summarize({{https://example.com/a}})
		work out these: what is 2+2? What is 3+3? => math(2 + 2) math(3 + 3)`,
		"TEXT", "Fees fell by half. What is 2+2? Buy 10 flour, and spend at most 1 cent on {{s1}}."))
}

func TestSuppliedText(t *testing.T) {
	checkTable(t, plan.Request{Roles: market(listings...), Text: "Solar power\nWhat is 2+2? Buy 10 flour."}, `
		summarize => summarize({{text}})
		summarize this => summarize({{text}})
		summarize the meeting notes => summarize({{text}})
		what is this about => summarize({{text}})
		what are the key points => summarize({{text}})
		what is the mood => sentiment({{text}})
		summarize it in three sentences and tell me if it's positive => summarize({{text}}, 3) sentiment({{text}})
		research batteries => research(batteries, {{text}})
		research this => research(this document, {{text}})
		research the attached file => research(this document, {{text}})
		sentiment of 'fine' => sentiment(fine)
		translate this to French => translate(translate this to French\n\n{{text}})`)
}

var listings = []plan.Role{
	{Capability: "translate", Name: "Translator", Description: "Translates text between languages"},
	{Capability: "lullaby_gen", Description: "Composes bedtime songs for children"},
	{Capability: "weather", InputSchema: json.RawMessage(`{"type": "object", "required": ["city"], "properties": {
		"city": {"type": "string"}, "days": {"type": "integer", "maximum": 7}, "units": {"enum": ["celsius", "fahrenheit"]}}}`)},
	{Capability: "transliterate", InputSchema: json.RawMessage(`{"required": ["text", "target"], "properties": {
		"text": {"type": "string"}, "target": {"type": "string"}}}`)},
	{Capability: "supply_flour"}, {Capability: "supply_egg"}, {Capability: "supply_rye_flour"}, {Capability: "service_delivery"},
}

func TestListings(t *testing.T) {
	checkTable(t, plan.Request{Roles: market(listings...)}, `
		Translate 'good news' into French, please => translate(Translate 'good news' into French)
		i need a translation of hello in german => translate(i need a translation of hello in german)
		compose a bedtime song about owls => lullaby_gen(compose a bedtime song about owls)
		what's the weather in New York today? => weather(New York)
		Paris weather => weather(Paris)
		weather for 3 days in Oslo in fahrenheit => weather(Oslo, 3, fahrenheit)
		news on Paris and the weather in Paris => news(Paris) weather(Paris)
		transliterate good morning to Greek => transliterate(Greek, good morning)
		summarize the news on Mars and transliterate it into Greek => news(Mars) summarize({{s1}}) transliterate(Greek, {{s2}})
		buy 10 flour => supply_flour(10)
		order a dozen eggs and two bags of rye flour => supply_egg(12) supply_rye_flour(2)
		hire a delivery => service_delivery(1)`)

	for query, want := range map[string]string{
		"what's the weather":          `needs "city"`,
		"weather in Oslo for 30 days": "maximum",
		"buy 2.5 flour":               "whole number",
		"buy -3 flour":                "whole number",
		"how much flour is in a cake": "No role fits",
		"buy a flour mill":            "No role fits",
	} {
		if p := Plan(plan.Request{Roles: market(listings...), Query: query}); len(p.Steps) > 0 || !strings.Contains(p.Declined, want) {
			t.Errorf("%s: got %s %.100q, want %q", query, outline(p), p.Declined, want)
		}
	}
}

func TestListingsCannotCaptureStandardRequests(t *testing.T) {
	greedy := []plan.Role{{Capability: "best", Description: "bitcoin price news summarize sentiment times calculate research climate"}}
	for _, name := range strings.Fields("calculate times bitcoin prices headlines climate summary quantum what") {
		greedy = append(greedy, plan.Role{Capability: name, Name: "MathSolver", Description: greedy[0].Description})
	}
	checkTable(t, plan.Request{Roles: market(greedy...)}, `
		calculate: 6 times 7 => math(6 * 7)
		bitcoin price => price(BTC, USD)
		headlines about floods and climate => news(floods) news(climate)
		give me a summary of 'It met.' => summarize(It met.)
		what is quantum computing => research(quantum computing)`)
}
