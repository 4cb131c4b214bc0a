package tabular

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"souk/internal/model/capability"
	"souk/manager/internal/plan"
)

func market() []plan.Role {
	roles := []plan.Role{
		{Capability: "translate", Description: "Translates a text into another language", InputSchema: json.RawMessage(
			`{"properties": {"text": {"type": "string"}, "target_language": {"type": "string"}}, "required": ["text", "target_language"]}`)},
		{Capability: "weather", Description: "The weather in a city", InputSchema: json.RawMessage(
			`{"properties": {"city": {"type": "string"}}, "required": ["city"]}`)},
		{Capability: "shipping_quote", Description: "What a parcel costs to ship", InputSchema: json.RawMessage(
			`{"properties": {"weight_kg": {"type": "number"}, "to": {"type": "string"}, "express": {"type": "boolean"}}, "required": ["weight_kg", "to"]}`)},
		{Capability: "proofread", Description: "Corrects spelling"},
	}
	for _, spec := range capability.Standard() {
		roles = append(roles, plan.Role{Capability: spec.Name, Name: spec.Role})
	}
	return roles
}

// outline gives each step's rows: a job's values, "-" if it is skipped, and "!" if it is unfit. A doubt is "ask" with its
// suggestions, or "no", and "other" is a request that is not about the rows.
func outline(t *testing.T, query, text string) string {
	request := plan.Request{Query: query, Text: text, Roles: market(), Now: time.Now()}
	p, ok := Plan(request)
	var steps []string
	switch {
	case !ok:
		return "other"
	case len(p.Suggestions) > 0:
		for _, s := range p.Suggestions {
			request.Query = s.Query
			if again, _ := Plan(request); len(again.Steps) == 0 {
				t.Errorf("the suggestion %q is not ready to run: %s", s.Query, again.Declined)
			}
			steps = append(steps, s.Text)
		}
		return "ask " + strings.Join(steps, " / ")
	case len(p.Steps) == 0:
		t.Log(query, "=>", p.Declined)
		return "no"
	}
	values := func(input json.RawMessage) string {
		fields := plan.Fields(input, 9)
		for i := range fields {
			_, fields[i], _ = strings.Cut(fields[i], ": ")
		}
		return strings.ReplaceAll(strings.Join(fields, ","), "\n", " ")
	}
	for _, step := range p.Steps {
		if !step.Document {
			t.Errorf("%s: step %s is no document", query, step.ID)
		}
		rows := []string{values(step.Input)}
		if step.Each != nil {
			rows = nil
			for _, row := range step.Each.Rows {
				switch {
				case row.Skipped != "":
					rows = append(rows, "-")
				case row.Unfit != "":
					rows = append(rows, "!")
				default:
					rows = append(rows, strings.TrimSpace(row.Amount+" "+values(row.Input)))
				}
			}
		}
		steps = append(steps, fmt.Sprintf("%s(%s)", step.Capability, strings.Join(rows, "|")))
	}
	return strings.TrimSpace(strings.Join(steps, " ") + " " + strings.Join(p.Table.Labels, " "))
}

func check(t *testing.T, text, cases string) {
	t.Helper()
	for line := range strings.SplitSeq(strings.TrimSpace(cases), "\n") {
		query, want, _ := strings.Cut(strings.TrimSpace(line), " => ")
		if got := outline(t, strings.ReplaceAll(query, `\n`, "\n"), text); got != want {
			t.Errorf("%s\n got %s\nwant %s", query, got, want)
		}
	}
}

func TestReviews(t *testing.T) {
	check(t, "id,date,city,rating,price,comment\n1,2023-05-01,Oslo,5,10,Great\n2,2024-01-02,Rome,1,2.5,Awful\n3,2024-03-04,Oslo,n/a,4,\n", `
		sentiment of each review => sentiment(Great|Awful|-)
		What's the sentiment of these? => sentiment(Great|Awful|-)
		sentiment => sentiment(Great|Awful|-)
		run sentiment analysis on the comment column => sentiment(Great|Awful|-)
		for each row, is the comment positive or negative? => sentiment(Great|Awful|-)
		classify every comment as positive or negative => sentiment(Great|Awful|-)
		average sentiment of the comments => sentiment(Great|Awful|-)
		sentiment for each city => ask Using the "comment" column / Using the "city" column
		how many are negative? => sentiment(Great|Awful|-) negative
		what percentage of the reviews are positive => sentiment(Great|Awful|-) positive
		which comments from 2024 are negative => sentiment(-|Awful|-) negative
		how many are not negative => no
		translate the comment column into French => translate(French,Great|French,Awful|-)
		translate the comments to German, spend at most 2 cents => translate(German,Great|German,Awful|-)
		translate column F into French, then give the sentiment of it => translate(French,Great|French,Awful|-) sentiment({{s1}}|{{s1}}|-)
		translate the remarks column into French => no
		translate each comment => no
		proofread each comment => proofread(proofread "Great"|proofread "Awful"|-)
		proofread each comment, but only the long ones => no
		summarize each comment in one sentence => summarize(1,Great|1,Awful|-)
		summarize the comments => summarize(Great  Awful)
		the weather in each city => weather(Oslo|Rome|Oslo)
		weather for each row => weather(Oslo|Rome|Oslo)
		news about each city => news(Oslo|Rome|Oslo)
		sentiment of each review, only the 2024 rows => sentiment(-|Awful|-)
		sentiment of the 2024 reviews => sentiment(-|Awful|-)
		sentiment of each review where rating is at least 4 => sentiment(Great|-|-)
		sentiment of each review with a rating below 3 => sentiment(-|Awful|-)
		sentiment of each review except for Oslo => sentiment(-|Awful|-)
		sentiment of the first 1 rows => sentiment(Great|-|-)
		sentiment of each review in rows 2 to 3 => sentiment(-|Awful|-)
		sentiment of each review from 2019 => no
		sentiment of each review from last spring => no
		sentiment of each German review => no
		sentiment of each review, only the long ones => no
		sentiment of each review by Anna => no
		sentiment of each review and the price of BTC => no
		the average rating => math((5 + 1) / 2)
		what is the total price in 2024? => math(2.5 + 4)
		average price for Oslo => math((10 + 4) / 2)
		average price by city => math((10 + 4) / 2) math((2.5) / 1)
		highest and lowest price => math(max(10, 2.5, 4)) math(min(10, 2.5, 4))
		median price before 2024-02-01 => math(avg(2.5, 10))
		sum of price times rating => math(50 + 2.5)
		average rating of the happy customers => no
		average price in euros => no
		what is the average => ask Using the "rating" column / Using the "price" column
		how many rows have a price above 3 => math(1 + 1)
		how many are from Oslo or Rome => math(1 + 1 + 1)
		what share of rows are from 2024 => math(2 / 3 * 100)
		how many rows are there => math(1 + 1 + 1)
		price times rating for each row => math(10 * 5|2.5 * 1|!)
		add 20% to each price => math(10 * (1 + 20%)|2.5 * (1 + 20%)|4 * (1 + 20%))
		summarize this => other
		what is the price of BTC => other
		what is the average of 3 and 4 => other
		news about Oslo => other
		17 * 23 => other`)
}

func TestNamesOfSeveralWords(t *testing.T) {
	check(t, "Review ID,Product,Stars,Review Text\n1,Kettle,5,Great\n2,Toaster,1,Awful\n", `
		how many reviews are negative? => sentiment(Great|Awful) negative
		how many Kettle reviews are negative => sentiment(Great|-) negative
		label each review as positive, negative or neutral => sentiment(Great|Awful)
		are the reviews mostly positive? => sentiment(Great|Awful) positive
		add a sentiment column => sentiment(Great|Awful)
		how many reviews mention "awful" => math(1)
		the average star rating for each product => math((5) / 1) math((1) / 1)
		average stars without the 1 star reviews => math((5) / 1)
		sentiment of each review with 4 or more stars => sentiment(Great|-)
		sentiment of each review but not the Kettle ones => sentiment(-|Awful)
		translate the last one rows to French => translate(-|French,Awful)
		translate the negative reviews into French => no
		average stars where stars > 3 or product is Toaster => no
		the average weight => no
		sentiment on Tesla => other
		sentiment of "I love it" => other
		how many ounces in a pound => other
		split $90 between 3 people, how much each => other`)
}

func TestDoubtIsAskedAbout(t *testing.T) {
	check(t, "pros;cons;paid\nIt is very fast;It gets too hot;1.500\nA fine bright screen;The keys are loud;20\n", `
		sentiment of each row => ask Using the "pros" column / Using the "cons" column
		how many are negative => ask Using the "pros" column / Using the "cons" column
		total paid => ask With a decimal point / With a decimal comma
		total paid, with a decimal comma => math(1500 + 20)
		sentiment of the cons => sentiment(It gets too hot|The keys are loud)`)
	check(t, "id,review\n1,Good\n2,Bad, slow\n3,Ok", `sentiment of each review => no`)
	check(t, "id,review\n", `sentiment of each review => no`)
	check(t, "review,sentiment\nGood,positive\nBad,negative\nPoor,negative", `
		how many are negative? => math(1 + 1)
		translate the negative reviews into French => translate(-|French,Bad|French,Poor)`)
}

func TestHoldings(t *testing.T) {
	check(t, "Asset;Quantity;Price paid\nBTC;0,5;100\nethereum;2;50\nAAPL;3;1\n", `
		what is my portfolio worth => price(0.5 USD,BTC|2 USD,ETH|!)
		how much is my portfolio worth in euros? => price(0.5 EUR,BTC|2 EUR,ETH|!)
		the price of each asset in GBP => price(GBP,BTC|GBP,ETH|!)
		total value of my holdings, except BTC => price(-|2 USD,ETH|!)
		what was my portfolio worth last year => no
		total quantity => ask By "Asset"
		price of BTC => other`)
	check(t, "0.5 BTC\nETH: 2\n", `what is my portfolio worth => price(0.5 USD,BTC|2 USD,ETH)`)
}

func TestColumnsFillAListingsFields(t *testing.T) {
	check(t, "To,Weight,Express\nOslo,2.5,yes\nRome,heavy,\nBern,1,\n", `
		get a shipping quote for each row => shipping_quote(true,Oslo,2.5|!|Bern,1)`)
	check(t, "to,weight,express\nOslo,2,Y\nBern,1,n\n", `a shipping quote for each row => shipping_quote(true,Oslo,2|false,Bern,1)`)
	check(t, "Order,To,Weight\nA1,Oslo,2.5\n", `a shipping quote for each order => shipping_quote(Oslo,2.5)`)
	check(t, "Order,To,Weight\n1001,Oslo,2.5\n", `a shipping quote for each order => shipping_quote(Oslo,2.5)`)
	check(t, "Store,Trip ID,Destination,City\nNorth,T1,Rome,Oslo\n", `
		the weather for each store => weather(Oslo)
		the weather for each trip id => weather(Oslo)
		the weather for each store, using the "Destination" column => weather(Rome)
		the weather in each destination => ask Using the "City" column / Using the "Destination" column
		the weather in the destination column => weather(Rome)`)
	check(t, "to,weight (lb)\nOslo,2.5\n", `get a shipping quote for each row => no`)
	check(t, "to,weight\nOslo,2.5 lb\n", `get a shipping quote for each row => no`)
	check(t, "url\nhttps://a.example/x\nnone\nhttps://b.example/\n", `summarize each url => summarize({{https://a.example/x}}|!|{{https://b.example/}})`)
}

func TestLists(t *testing.T) {
	check(t, "We met.\nCash is low.\n\nWe cut 12 jobs.\nMore in May.\n", `
		summarize each paragraph => summarize(We met. Cash is low.|We cut 12 jobs. More in May.)
		sentiment of each sentence => other
		how many jobs are cut? => other
		is this positive or negative? => other`)
	check(t, "", `
		sentiment of each review: "Loved it", "Hated it" => sentiment(Loved it|Hated it)
		sentiment of these:\n"Loved it"\n"Hated it" => sentiment(Loved it|Hated it)
		how many are negative?\n- Loved it\n- Hated it, {{text}} => sentiment(Loved it|Hated it, {{text}}) negative
		Loved it\nHated it\n\nhow many are positive? => sentiment(Loved it|Hated it) positive
		translate each into French:\nOne\nTwo => translate(French,One|French,Two)
		the weather in each city:\nOslo\nRome => weather(Oslo|Rome)
		calculate each:\n2+2\n3*4 => math(2+2|3*4)
		the average rating:\nname,rating\nA,4\nB,5 => math((4 + 5) / 2)
		overall sentiment of these:\nLoved it\nHated it => other
		summarize this:\nOne line.\nAnother line. => other
		how much does each pay:\n- pizza 20\n- beer 10 => other`)
}
