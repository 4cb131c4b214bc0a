package listing

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"souk/internal/platform/plaintext"
	"souk/manager/internal/plan"
	"souk/manager/internal/planner/lex"
)

// role makes a listing of fields written as "name*:type", where the star marks a required one and the type may be a schema.
func role(name, description string, fields ...string) plan.Role {
	required, properties := []string{}, map[string]json.RawMessage{}
	for _, field := range fields {
		name, schema, _ := strings.Cut(field, ":")
		name, isRequired := strings.CutSuffix(name, "*")
		if isRequired {
			required = append(required, name)
		}
		if !strings.HasPrefix(schema, "{") {
			schema = `{"type":"` + schema + `"}`
		}
		properties[name] = json.RawMessage(schema)
	}
	return plan.Role{Capability: name, Description: description, InputSchema: plaintext.MustJSON(map[string]any{"required": required, "properties": properties})}
}

var (
	loan      = role("loan_payment", "The monthly payment on a loan", "principal*:number", "rate*:number", "years*:integer")
	weather   = role("weather", "The forecast for a city", "city*:string", "days:integer", `units:{"enum":["celsius","fahrenheit"]}`, "hourly:boolean")
	history   = role("weather", "", "city*:string", "date:string")
	translate = role("translate", "Translates text", "text*:string", "target*:string", "source:string")
)

func fill(role plan.Role, query, earlier string) string {
	filled := Fill(role, lex.Scan(query), Context{
		Now:       time.Date(2026, 6, 17, 15, 0, 0, 0, time.UTC),
		Earlier:   func(lex.Tokens) plan.Text { return plan.Text{Value: earlier, IsTemplate: earlier != ""} },
		NamesText: func(words lex.Tokens) bool { return words.Has("news") },
	})
	if filled.Question != "" {
		return "? " + filled.Question
	}
	return strings.NewReplacer(`"`, "", "[{", "", "}]", "", "},{", " | ").Replace(string(plaintext.MustJSON(filled.Inputs)))
}

// check fills each line of a table: "query => fields", or "query => ? words of the question".
func check(t *testing.T, role plan.Role, earlier, table string) {
	t.Helper()
	for line := range strings.Lines(strings.TrimSpace(table)) {
		query, want, _ := strings.Cut(strings.TrimSpace(line), " => ")
		got := fill(role, query, earlier)
		words, asks := strings.CutPrefix(want, "? ")
		if got != want && (!asks || !strings.HasPrefix(got, "? ") || !strings.Contains(got, words)) {
			t.Errorf("%s\n got %s\nwant %s", query, got, want)
		}
	}
}

func TestNumbersGoByNameUnitAndType(t *testing.T) {
	check(t, loan, "", `
		loan payment at 5% on a principal of 200000 over 30 years => principal:200000,rate:5,years:30
		what's the monthly payment on a 30-year loan of $200,000 at 4.5 percent? => principal:200000,rate:4.5,years:30
		loan payment on 200k at 5% for 30 years => principal:200000,rate:5,years:30
		loan payment principal 200000 rate 5 years 30 => principal:200000,rate:5,years:30
		loan payment years=30, rate=5, principal=2000 => principal:2000,rate:5,years:30
		loan payment 200000 5 30 => ? not clear
		loan payment on 200000 at 5% over 360 months => ? "years"
		loan payment at 5% over 30 years in 2024 => ? "principal"
		loan payment on 200000 at 5% or 6% over 30 years => ? or 6%
		loan payment on 200000 at 5% over 30 years with a 10% deposit => ? 10% deposit
		loan payment on 1.500 at 5% over 3 years => ? 1.5 or 1500`)
	check(t, role("loan", "", "amount_usd*:string", `rate*:{"type":"number","description":"as a decimal, 0.05 for 5%"}`, `term*:{"type":"integer","description":"In months"}`), "", `
		loan of 900 dollars for 12 months at 5% => amount_usd:900,rate:0.05,term:12
		loan of €900 for 12 months at 5% => ? €900
		loan of $900 with a term of 2 years at 5% => ? "term"`)
	check(t, role("bmi", "", "weight_kg*:number", "height_cm*:number"), "", `
		bmi for 180 cm and 70 kilos => height_cm:180,weight_kg:70
		bmi for 180cm and 150 lb => ? 150`)
	check(t, role("bmi", "", "weight*:number", "height*:number"), "", `bmi for weight 150 lb and height 180 => ? lb`)
	check(t, role("paint", "Paint for a wall", "width_m*:number", `height*:{"type":"number","description":"In metres"}`), "", `
		paint for a wall 4 metres wide and 2.5 m high => height:2.5,width_m:4
		paint for a wall with a height of 3 m and a width of 5 meters => height:3,width_m:5
		paint for a wall 12 feet wide and 8 feet high => ? not clear
		paint for 4 m by 3 m => ? not clear`)
	check(t, role("random", "A random number", "min*:integer", "max*:integer"), "", `
		random number between 1 and 10 => max:10,min:1
		random number from -5 to 5 => max:5,min:-5
		random 10 1 => ? not clear`)
	check(t, role("holidays", "", "country*:string", "year*:integer"), "", `holidays in Norway in 2027 => country:Norway,year:2027`)
	check(t, role("gcd", "", `numbers*:{"type":"array","items":{"type":"integer"}}`), "", `gcd of 12, 18 and 30 => numbers:[12,18,30]`)
}

func TestNamesAndChoices(t *testing.T) {
	check(t, weather, "", `
		what's the weather like in New York today? => city:New York
		weather in new york please => city:new york
		weather in St. John's => city:St. John's
		weather in Rio de Janeiro => city:Rio de Janeiro
		weather in Paris, Texas => city:Paris, Texas
		Paris weather => city:Paris
		hourly weather for 3 days in Oslo in fahrenheit => city:Oslo,days:3,hourly:true,units:fahrenheit
		weather in Oslo for the next 3 days => city:Oslo,days:3
		weather in Oslo and Paris => city:Oslo | city:Paris
		weather in Oslo and in Paris => city:Oslo | city:Paris
		weather in oslo, paris and the UK => city:oslo | city:paris | city:UK
		weather in Oslo or Paris => ? or Paris
		weather in Oslo in French => ? "French"
		weather in French Guiana => city:French Guiana
		weather in Oslo and humidity => ? "humidity"
		weather in Oslo, not in fahrenheit => ? not
		weather in Oslo at 5 => ? 5
		weather in Oslo in 3 days => ? 3 days
		what's the weather => ? needs "city"`)
	check(t, role("flights", "", "from*:string", "to*:string"), "", `
		flights to Rome from Oslo => from:Oslo,to:Rome
		flights Oslo Rome => ? needs
		flights from Oslo and Bergen to Rome and Milan => ? which go together`)
	check(t, role("flight_status", "", "flight*:string"), "", `flight status of BA123 => flight:BA123`)
	check(t, role("whois", "", "domain*:string"), "", `whois example.com => domain:example.com`)
	check(t, role("air_quality", "", "zip*:string"), "", `air quality for 02134 => zip:02134`)
	check(t, role("breaches", "", "email*:string"), "", `breaches of ann.b@example.com => email:ann.b@example.com`)
	check(t, role("screenshot", "", "url*:string"), "", `screenshot of https://example.com/a => url:https://example.com/a`)
}

func TestDates(t *testing.T) {
	check(t, weather, "", `
		weather in Oslo on 1 January 2024 => ? "on 1 January 2024"
		weather in oslo tomorrow => ? "tomorrow"`)
	check(t, history, "", `
		weather in Oslo on 1 January 2024 => city:Oslo,date:2024-01-01
		weather tomorrow in Oslo => city:Oslo,date:2026-06-18
		weather in Oslo on 10/03/2026 => ? which is the day
		weather in Oslo on 3 March => ? its year
		weather in Oslo last week => ? last week`)
	check(t, role("rainfall", "", "city*:string", "start_date*:string", "end_date*:string"), "", `
		rainfall in Oslo from 1 March 2025 to 5 March 2025 => city:Oslo,end_date:2025-03-05,start_date:2025-03-01
		rainfall in Oslo on 1 March 2025 => ? needs`)
}

func TestTexts(t *testing.T) {
	check(t, translate, "", `
		translate 'good morning' into French => target:French,text:good morning
		translate 'hei' from Norwegian to French => source:Norwegian,target:French,text:hei
		translate welcome to Paris into French => target:French,text:welcome to Paris
		translate how are you into French => target:French,text:how are you
		translate 'hi' into French and German => target:French,text:hi | target:German,text:hi
		translate 'hi' and 'bye' into French => target:French,text:hi | target:French,text:bye
		translate 'hi' into French without accents => ? without accents
		translate hello into french formally => ? formally
		translate welcome to Paris => ? needs "target"
		translate the news on Mars into French => ? may only name one
		translate https://example.com/a into French => target:French,text:{{https://example.com/a}}
		translate it into French => ? needs "text"`)
	check(t, translate, "{{s1}}", `
		translate it into French => target:French,text:{{s1}}
		translate the summary into French => target:French,text:{{s1}}
		translate it politely into French => ? it politely`)
	check(t, role("pdf", "Makes a PDF of a text", "text*:string", "title:string"), "{{s1}}", `
		make a PDF of it => text:{{s1}}
		make a PDF of it with the title 'Q3' => text:{{s1}},title:Q3
		make a PDF of 'a' 'b' => ? 'b'`)
	check(t, role("translate", "", "text*:string", `from:{"enum":["French","German"]}`, `to*:{"enum":["French","German"]}`), "", `
		translate 'ja' to French from German => from:German,text:ja,to:French
		translate my French friend into German => text:my French friend,to:German`)
	check(t, plan.Role{Capability: "poem"}, "", `a poem of 4 lines, but not about cats => query:a poem of 4 lines, but not about cats`)
}

func TestTheCallForAListingIsNeverItsInput(t *testing.T) {
	qr := role("make_qr_code", "Makes a QR code image of a text", "text*:string")
	check(t, qr, "{{s1}}", `
		generate a QR code from it => text:{{s1}}
		could you create a QR code for that? => text:{{s1}}
		turn that into a QR code => text:{{s1}}
		produce a QR code of table nine => text:table nine
		turn 'table nine' into a QR code => text:table nine
		make a QR code of the dress code => text:the dress code
		make me a QR code that says good luck => text:good luck
		make a QR code saying 'good luck' => text:good luck
		make a QR code with the text good luck => text:good luck
		print a QR code of this => ? which part
		I'd love a shiny QR code of it => ? which part`)
	check(t, qr, "", `generate a QR code for it => ? needs "text"`)
	check(t, role("morse", "Converts text to Morse code", "text*:string"), "", `
		convert come home to Morse code => text:come home
		convert go to bed => text:go to bed
		tap out come home in morse => ? which part`)
	check(t, role("word_count", "", "text*:string"), "", `
		count the words in the cat sat => text:the cat sat
		count how many words are in the cat sat => ? which part`)
	check(t, translate, "", `how do you say good morning in French => ? which part`)
	check(t, role("logo", "Draws a logo", "name*:string"), "", `
		Design a logo => ? needs "name"
		sketch me a logo => ? needs "name"
		picture of a logo => ? needs "name"
		draw me a nice new logo => ? needs "name"
		draw an Acme logo => name:Acme
		draw Acme a logo => name:Acme`)
	check(t, role("write_poem", "", "topic*:string"), "", `
		write me a poem about autumn => topic:autumn
		write a short poem about autumn => ? which part`)
	check(t, role("recipes", "", "keywords*:string"), "", `vegan recipes => keywords:vegan recipes`)
	check(t, role("qr", "Encodes a text or a link", "text*:string"), "", `qr for https://example.com/a => text:https://example.com/a`)
}

// sample is a request that is understood, as a head and phrases that may come in any order.
type sample struct {
	role    plan.Role
	head    string
	phrases []string
}

func randomSample(random *rand.Rand) sample {
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	n := func(least, most int) int { return least + random.IntN(most-least) }
	city := "in " + pick("Oslo", "New York", "lisbon", "Rio de Janeiro")
	return []sample{
		{loan, "loan payment", []string{
			fmt.Sprintf(pick("on a principal of %d", "on $%d", "principal: %d"), n(3000, 900000)),
			fmt.Sprintf(pick("at %d%%", "at a rate of %d percent", "rate: %d"), n(1, 20)),
			fmt.Sprintf(pick("over %d years", "for %d years", "years: %d"), n(2, 40)),
		}},
		{weather, "the weather", []string{city, fmt.Sprintf("for %d days", n(2, 8)), "in " + pick("celsius", "fahrenheit")}},
		{history, "weather", []string{city, fmt.Sprintf("on %d March %d", n(1, 29), n(1990, 2026))}},
		{translate, "translate", []string{"'good morning'", "into " + pick("French", "Greek"), "from English"}},
	}[random.IntN(4)]
}

func (s sample) fill(random *rand.Rand, more ...string) (query, filled string) {
	phrases := append(more, s.phrases...)
	random.Shuffle(len(phrases), func(i, j int) { phrases[i], phrases[j] = phrases[j], phrases[i] })
	query = s.head + " " + strings.Join(phrases, " ")
	return query, fill(s.role, query, "")
}

func TestOrderNeverMatters(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 300 {
		s := randomSample(random)
		one, first := s.fill(random)
		if other, second := s.fill(random); first != second || strings.HasPrefix(first, "?") {
			t.Fatalf("%s => %s\n%s => %s", one, first, other, second)
		}
	}
}

func TestWhatNoFieldTakesIsAskedAbout(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	extras := []string{
		"47", "with 47%", "for 47 people", "under $47", "at 47 km", "since 2019", "last week", "between 1 May 2020 and 9 May 2020",
		"but not now", "without rounding", "except Sundays", "if it is cheap", "unless it rains", "only", "as a table", "sorted by size",
		"on Kraken", "with 'notes'", "using https://example.com",
	}
	for range 1000 {
		extra := extras[random.IntN(len(extras))]
		if query, got := randomSample(random).fill(random, extra); !strings.HasPrefix(got, "?") {
			t.Errorf("%s => %s", query, got)
		}
	}
}

func TestAnyWordsGiveAnInputOrAQuestion(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 3))
	words := strings.Fields("weather in Oslo and , the . - 5 % $ years days next over of : = 'q' to from between it hourly no rate 2024 March @ St Paris")
	for range 3000 {
		query := make([]string, 1+random.IntN(8))
		for i := range query {
			query[i] = words[random.IntN(len(words))]
		}
		if got := fill(randomSample(random).role, strings.Join(query, " "), "{{s1}}"); !strings.HasPrefix(got, "? The") && !strings.Contains(got, ":") {
			t.Fatalf("%q => %s", query, got)
		}
	}
}

func TestAFieldMayBeNamedAsABound(t *testing.T) {
	check(t, role("primes", "Counts the primes", "below*:integer"), "", `
		count the primes below 100 => below:100
		count the primes above 100 => ? no field for "above"`)
	check(t, role("primes", "Counts the primes", "below*:integer", "above:integer"), "", `
		count the primes above 10 and below 100 => above:10,below:100`)
}
