package rules

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"souk/internal/model/capability"
	"souk/internal/platform/plaintext"
	"souk/manager/internal/plan"
)

// noon is a Monday.
var noon = time.Date(2026, time.June, 15, 12, 0, 0, 0, time.UTC)

func market(listed ...plan.Role) []plan.Role {
	for _, spec := range capability.Standard() {
		listed = append(listed, plan.Role{Capability: spec.Name, Name: spec.Role})
	}
	return listed
}

// outline writes steps as "capability(value, …)", with the values of each input in order.
func outline(p plan.Plan) string {
	var steps []string
	for _, step := range p.Steps {
		decoder := json.NewDecoder(strings.NewReader(string(step.Input)))
		_, _ = decoder.Token()
		var values []string
		for decoder.More() {
			var raw json.RawMessage
			_, _ = decoder.Token()
			_ = decoder.Decode(&raw)
			value := string(raw)
			_ = json.Unmarshal(raw, &value)
			values = append(values, value)
		}
		steps = append(steps, step.Capability+"("+strings.Join(values, ", ")+")")
	}
	return strings.Join(steps, " ")
}

// checkTable plans each line of a table, "query => outline", and wants every word of the query to be served.
func checkTable(t *testing.T, base plan.Request, table string) {
	t.Helper()
	for line := range strings.Lines(strings.TrimSpace(table)) {
		query, want, _ := strings.Cut(strings.TrimSpace(line), " => ")
		base.Now = cmp.Or(base.Now, noon)
		base.Query = strings.ReplaceAll(query, `\n`, "\n")
		p := Plan(base)
		if got := strings.ReplaceAll(outline(p), "\n", `\n`); got != want || p.Partial {
			t.Errorf("%s\n got %s %q %.60q\nwant %s", query, got, p.Notes, p.Declined, want)
		}
	}
}

func TestMainExample(t *testing.T) {
	got := Plan(plan.Request{Roles: market(), Query: "What is 17.5% of 2,480, and what is the sentiment of 'The launch went brilliantly'?"})
	want := plan.Plan{Planner: "rules", Steps: []plan.Step{
		{ID: "s1", Role: "MathSolver", Capability: "math", Needs: []string{}, Input: json.RawMessage(`{"expression":"17.5% * 2480"}`)},
		{ID: "s2", Role: "SentimentAI", Capability: "sentiment", Needs: []string{}, Input: json.RawMessage(`{"text":"The launch went brilliantly"}`)},
	}, Figures: []plan.Figure{{Step: "s1", Request: "What is 17.5% of 2,480"}}}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %s", plaintext.MustJSON(got))
	}
}

func TestSeveralRequests(t *testing.T) {
	checkTable(t, plan.Request{Roles: market()}, `
		what's 2+2 whats the price of btc => math(2 + 2) price(BTC, USD)
		2+2 and 3*3 => math(2 + 2) math(3 * 3)
		2+2, 3*3, then add them => math(2 + 2) math(3 * 3) math({{s1}} + {{s2}})
		what is 2+2? What is 2+2? => math(2 + 2)
		what is 17*23, then double it => math(17 * 23 * 2)
		what is 9 squared? now take the square root of that => math(sqrt(9^2))
		add 5 and 3 then multiply by 2 => math((5 + 3) * 2)
		price of solana then multiply it by 3 => price(SOL, USD) math({{s1}} * 3)
		what is 15% of the price of bitcoin => price(BTC, USD) math(15% * {{s1}})
		what is 15% of 200 dollars in euros => price(USD, EUR) math(15% * 200 * {{s1}})
		what is the price of bitcoin? and in euros? => price(BTC, USD) price(BTC, EUR)
		what would 250 XLM and 0.1 BTC cost together in euros => price(XLM, EUR, 250) price(BTC, EUR, 0.1) math(250 * {{s1}} + 0.1 * {{s2}})
		5 USD in EUR and 3 GBP in JPY => price(USD, EUR, 5) price(GBP, JPY, 3)
		get bitcoin news and check the price => news(bitcoin) price(BTC, USD)
		what's bitcoin's price and how's the sentiment around it => price(BTC, USD) news(bitcoin) sentiment({{s2}})
		bitcoin price and news => price(BTC, USD) news(bitcoin)
		price and news of stellar => price(XLM, USD) news(stellar)
		news about stellar and the price of XLM => news(stellar) price(XLM, USD)
		tell me about Stellar and its price => research(Stellar) price(XLM, USD)
		get the news on Stellar, then summarize it and tell me the mood => news(Stellar) summarize({{s1}}) sentiment({{s1}})
		summarize the news on Mars and give me the mood of the summary => news(Mars) summarize({{s1}}) sentiment({{s2}})
		headlines about oil, are they positive or negative => news(oil) sentiment({{s1}})
		is the market bullish on bitcoin => news(bitcoin) sentiment({{s1}})
		research quantum computing and summarize it => research(quantum computing) summarize({{s1}})`)
}

func TestNeedsFollowReferences(t *testing.T) {
	p := Plan(plan.Request{Roles: market(), Query: "what would 250 XLM and 0.1 BTC cost together in euros"})
	if len(p.Steps) != 3 || len(p.Steps[0].Needs)+len(p.Steps[1].Needs) != 0 || !slices.Equal(p.Steps[2].Needs, []string{"s1", "s2"}) {
		t.Errorf("got %s", plaintext.MustJSON(p))
	}
	p = Plan(plan.Request{Roles: market(), Query: "2+2, and the sentiment of '{{s1}} {{https://example.com}}'"})
	if len(p.Steps) != 2 || len(p.Steps[1].References()) != 0 {
		t.Errorf("quoted braces became references: %s", plaintext.MustJSON(p))
	}
}

func TestDeclinesWhatNoRoleServes(t *testing.T) {
	for query := range strings.SplitSeq(`compose a lullaby|what is my card's interest rate|hello|???|call 555-1234|what's on 3/4|
		set a timer for 5 plus 5 minutes|add 2 eggs and 3 apples to my list|play 2 times faster|increase the volume by 10|
		what is the score 3-2|i need 3 x 4 plywood|remind me in half an hour|double my order|i weigh 180 pounds|
		buy bitcoin|send 5 xlm to bob|how much bitcoin do i have|transfer 100 dollars to my euro account|price of tesla stock|
		convert this from english to spanish|how much does a flight from canada to mexico cost|is 20 dollars enough|
		is there a fee to convert dollars to euros on my card|what's happening|what's new with you|that's good news|
		turn off the news|set a notification for news about tesla|any updates on my order|any update on the amazon order|
		what's going on this weekend|I have some news for you|tell me about yourself|tell me about the weather|who is calling|
		who is my doctor|what is the time|what's for dinner|what can you do|i'm in a good mood|set the mood|
		change the tone of your voice|give me a summary of my transactions|don't give me the news|"what is 2+2"|
		what's happening man|what's happening on march 3rd|what's going on with traffic downtown|what's cooking|
		what is the latest i can check in|who is the artist|explain how to cook rice|explain why it was declined|
		please investigate this suspicious charge|how much is 5 pounds of turkey|i hate the news|the news is boring|
		what time is the news on|play headlines by drake|what's new on netflix|any updates from mom|
		what's happening in leeds this weekend|what is the latest train to london|who is online|who is invited to the party|
		tell me about apple stock|details about the party on friday|look up movie times|where can i exchange dollars for euros|
		do you accept euros or dollars|thanks for the news|share this news with dad|i love dogecoin|bitcoin atm near me|
		who is the band on the radio|what's going on at the stadium tonight|find a picture called front page|
		tell me about fun things to do in boston|what is the news on my order|play my news playlist`, "|") {
		p := Plan(plan.Request{Roles: market(), Query: query})
		if len(p.Steps) > 0 || p.Declined == "" {
			t.Errorf("%s: got %s %.80q", strings.TrimSpace(query), outline(p), p.Declined)
		}
	}
}

func TestAsksForWhatIsMissing(t *testing.T) {
	var sums []string
	for i := range plan.MaxSteps + 1 {
		sums = append(sums, fmt.Sprintf("what is %d + 1", i))
	}
	for query, want := range map[string]string{
		strings.Join(sums, "? "):          "at most 12 steps",
		"what is 2+2? then summarize":     "Which text",
		"compose a lullaby":               "souk can do these:\n- ",
		"help me with some arithmetic":    "What should the math role",
		"what is 5 +":                     "What should the math role",
		"integrate x squared plus 3":      "cannot do algebra",
		"show me exchange rates":          "Which coins or currencies",
		"convert 20 euros to doubloons":   "Which coins or currencies",
		"what was bitcoin worth in 2017":  "Which day",
		"bitcoin's trading volume":        "not its market cap",
		"how much is tesla stock":         "not shares",
		"what is twenty by four":          "What should the math role",
		"0 btc in usd":                    "above zero",
		"summarize":                       "Which text should the summarize role",
		"what is the sentiment of this":   "Which text should the sentiment role",
		"sentiment of ''":                 "missing or empty",
		"do some research":                "What should the research role",
		strings.Repeat("1 + ", 300) + "1": "at most 400 words",
	} {
		if p := Plan(plan.Request{Roles: market(), Query: query, Now: noon}); len(p.Steps) > 0 || !strings.Contains(p.Declined, want) {
			t.Errorf("%.60s: got %s %.100q, want %q", query, outline(p), p.Declined, want)
		}
	}
}

func TestNotes(t *testing.T) {
	for query, want := range map[string]string{
		"what is 2+2 and set an alarm for 6": `Left out, since no role fits: "set an alarm for 6".`,
		"100 dollars in pesos":               `"pesos" is taken as MXN`,
		"exchange rate of the euro":          "the price is in USD",
		"how much should i tip on $60":       "18% is assumed",
		"local news":                         "does not know where you are",
	} {
		if p := Plan(plan.Request{Roles: market(), Query: query}); len(p.Steps) == 0 || !strings.Contains(strings.Join(p.Notes, "\n"), want) {
			t.Errorf("%.60s: got %s %q, want %q", query, outline(p), p.Notes, want)
		}
	}
}

func TestOnlyLiveRolesArePlanned(t *testing.T) {
	roles := slices.DeleteFunc(market(), func(r plan.Role) bool { return r.Capability == capability.Summarize })
	p := Plan(plan.Request{Roles: roles, Query: "summarize the news on Mars"})
	if len(p.Steps) > 0 || !strings.Contains(p.Declined, "no worker is listed for summarize") {
		t.Errorf("got %s %q", outline(p), p.Declined)
	}
}

func TestBudget(t *testing.T) {
	for query, want := range map[string]string{
		"price of bitcoin, spend at most 2 cents":                     "0.02",
		"price of bitcoin for under a cent":                           "0.01",
		"don't spend more than $0.015: price of bitcoin":              "0.015",
		"budget 0.005 usdc, price of bitcoin":                         "0.005",
		"price of bitcoin (max half a cent)":                          "0.005",
		"price of bitcoin with a budget of 0.000000099":               "0",
		"spend up to 5 cents. price of bitcoin. pay at most one cent": "0.01",
		"is BTC above $90000":                                         "",
		"is XLM under 20 cents":                                       "",
		"sentiment of 'spend at most 1 cent'":                         "",
	} {
		p, got := Plan(plan.Request{Roles: market(), Query: query}), ""
		if p.BudgetCap != nil {
			got = p.BudgetCap.String()
		}
		if got != want || len(p.Steps) != 1 || p.Partial {
			t.Errorf("%s: got a cap of %q and %s %q, want %q", query, got, outline(p), p.Notes, want)
		}
	}
}

// FuzzPlan wants any query to give a plan that is whole: steps that need only earlier ones, or a reason for none.
func FuzzPlan(f *testing.F) {
	for _, seed := range []string{
		"", "\xff'", "summarize:", "news from", "$", "1 btc in btc", "buy 2 flour and translate it to", "what is 1e99k% of 5 usd in eur",
		"research this and the mood of it, then double it", "weather in", "is 'a' positive? b. c. d.", "top 3.5 bbc news from the",
		strings.Repeat("(", 150) + "1+1" + strings.Repeat(")", 150), strings.Repeat("add ", 300) + "1",
		"1" + strings.Repeat(" + 1%", 120), strings.Repeat("percent change from ", 50) + "1" + strings.Repeat(" to 2", 50),
		strings.Repeat("usd and ", 2000), strings.Repeat("' ", 5000),
	} {
		f.Add(seed, false)
		f.Add(seed, true)
	}
	f.Fuzz(checkWhole)
}

// TestWordSalad reaches the readers' odd corners, which random bytes seldom do.
func TestWordSalad(t *testing.T) {
	words := strings.Split(`what is|how many|how much|tell me about|who is the|research|summarize|sum up|sentiment|mood|positive|
		news|latest on|what's going on|from|the|bbc|times|post|a|an|and|then|,|.|?|!|:|(|)|-|/|%|$|=|it|this|them|its|in|to|of|for|on|
		per|between|above|btc|bitcoin|usd|euros|pesos|chile|us|won|sats|price|convert|together|0|1|2.5|2017|hundred|half|third|
		plus|x|root|round|tip|off|split|people|sentences|following|file|'q'|https://example.com|buy|flour|weather|translate|
		transliterate|how to|if i have|spend at most|cents|summary|new|world|say|b. b. c.|add|by`, "|")
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		query := make([]string, 1+random.IntN(8))
		for i := range query {
			query[i] = strings.TrimSpace(words[random.IntN(len(words))])
		}
		checkWhole(t, strings.Join(query, " "), random.IntN(4) == 0)
	}
}

func checkWhole(t *testing.T, query string, supplied bool) {
	request := plan.Request{Roles: market(listings...), Query: query}
	if supplied {
		request.Text = "A title\nSome text."
	}
	p := Plan(request)
	if (len(p.Steps) == 0) == (p.Declined == "") || len(p.Steps) > plan.MaxSteps || !reflect.DeepEqual(p, Plan(request)) {
		t.Fatalf("%q: got %s", query, plaintext.MustJSON(p))
	}
	for i, step := range p.Steps {
		for _, need := range step.Needs {
			if !slices.ContainsFunc(p.Steps[:i], func(s plan.Step) bool { return s.ID == need }) {
				t.Fatalf("%q: step %s needs %s", query, step.ID, need)
			}
		}
	}
}

func BenchmarkPlan(b *testing.B) {
	for name, query := range map[string]string{
		"sum":      "what is 17 * 23?",
		"two":      "What is 17.5% of 2,480, and what is the sentiment of 'The launch went brilliantly'?",
		"story":    "I bought 2 ETH at $1,800, what's my profit in euros?",
		"narrated": "Got these boots for £63 in the sale and the tag said 30% off. What were they before?",
		"declined": "can you let my bank know that i will be abroad from january to august",
		"hostile":  strings.Repeat("5 usd and ", 3000),
	} {
		b.Run(name, func(b *testing.B) {
			request := plan.Request{Roles: market(), Query: query}
			for b.Loop() {
				Plan(request)
			}
		})
	}
}
