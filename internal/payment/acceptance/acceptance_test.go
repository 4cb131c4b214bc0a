package acceptance

import (
	"fmt"
	"math/big"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"souk/internal/model/capability"
)

// verdicts are an input, an output, and a part of the reason why it fails, if it does.
type verdicts [][3]string

func (cases verdicts) check(t *testing.T, name string) {
	t.Helper()
	for _, c := range cases {
		err := Check(name, []byte(c[0]), []byte(c[1]))
		if (err == nil) != (c[2] == "") || err != nil && !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%.200s answered by %.200s: got %v, want %q", c[0], c[1], err, c[2])
		}
	}
}

func price(symbol, currency, more string) string {
	return fmt.Sprintf(`{"symbol":%q,"currency":%q,"price":"90000.12","source":"s","asOf":"now"%s}`, symbol, currency, more)
}

func TestAPriceIsOfThePairAsked(t *testing.T) {
	verdicts{
		{`{"symbol":"BTC"}`, price("BTC", "USD", ""), ""},
		{`{"symbol":"bitcoin","currency":"Swiss francs"}`, price("XBT", "chf", ""), ""},
		{`{"symbol":"bittensor","currency":"pesos"}`, price("TAO", "MXN", ""), ""},
		{`{"symbol":"PEPE"}`, price("pepe", "$", ""), ""},
		{`{"symbol":"BTC","amount":"3"}`, price("EUR", "JPY", ""), `it prices "EUR" in "JPY"`},
		{`{"symbol":"BTC"}`, price("BTC", "EUR", ""), "it prices"},
		{`{"symbol":"BTC"}`, price("USD", "BTC", ""), "it prices"},
		{`{"symbol":"BTC"}`, price("BTC", "USDT", ""), "it prices"},
		{`{"symbol":"PEPE"}`, price("WIF", "USD", ""), "it prices"},
		{`{"symbol":"bittensor"}`, price("BTC", "USD", ""), "it prices"},
	}.check(t, capability.Price)
}

func TestAValueIsOfTheAmountAsked(t *testing.T) {
	const three = `{"symbol":"BTC","amount":"3"}`
	with := func(more string) string { return price("BTC", "USD", more) }
	verdicts{
		{three, with(`,"amount":"3.0","value":"270000.36"`), ""},
		{three, with(`,"value":270000`), ""},
		{three, with(`,"value":2.7000036e5`), ""},
		{`{"symbol":"BTC","amount":"0.000001"}`, with(`,"value":"0.09"`), ""},
		{`{"symbol":"BTC","amount":"0.000001"}`, with(`,"value":"0"`), "times its price"},
		{three, with(""), `no "value"`},
		{three, with(`,"amount":"1","value":"90000.12"`), "it converts"},
		{three, with(`,"amount":"3","value":"270100"`), "times its price"},
		{three, with(`,"value":"NaN"`), "times its price"},
		{three, with(`,"value":1e999999999`), "times its price"},
		{`{"symbol":"BTC"}`, with(`,"amount":"2","value":"180000.24"`), "it converts"},
	}.check(t, capability.Price)
}

func TestRoundedValuesPassAndOthersFail(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		amount := big.NewRat(rapid.Int64Range(1000, 1e12).Draw(t, "amount"), 1000)
		rate := big.NewRat(rapid.Int64Range(1e6, 1e12).Draw(t, "price"), 1e6)
		value := new(big.Rat).Mul(amount, rate)
		check := func(value *big.Rat) error {
			return Check(capability.Price, fmt.Appendf(nil, `{"symbol":"BTC","amount":%q}`, amount.FloatString(3)),
				fmt.Appendf(nil, `{"symbol":"BTC","currency":"USD","source":"s","asOf":"now","price":%q,"value":%q}`, rate.FloatString(4), value.FloatString(2)))
		}
		if err := check(value); err != nil {
			t.Fatal(err)
		}
		if check(value.Mul(value, big.NewRat(103, 100))) == nil {
			t.Fatal("a value 3% too high passed")
		}
	})
}

func TestAPastPriceIsOfTheDayAsked(t *testing.T) {
	const coin, fiat = `{"symbol":"BTC","date":"2024-03-03"}`, `{"symbol":"EUR","date":"2024-03-03"}`
	on := func(symbol, date, asOf string) string {
		return price(symbol, "USD", fmt.Sprintf(`,"date":%q,"asOf":%q`, date, asOf))
	}
	verdicts{
		{coin, on("BTC", "2024-03-03", "2024-03-03T00:00:00Z"), ""},
		{coin, on("BTC", "", "2024-03-03T23:59:59-05:00"), ""},
		{coin, on("BTC", "2024-03-03", "2024-03-01T00:00:00Z"), ""},
		{fiat, on("EUR", "2024-03-01", "2024-03-01"), ""},
		{coin, on("BTC", "", "now"), "needs its day"},
		{coin, on("BTC", "", "2026-01-01T10:00:00Z"), "the price of 2026-01-01"},
		{coin, on("BTC", "2024-03-03", "2026-01-01T10:00:00Z"), "as of 2026-01-01"},
		{coin, on("BTC", "2024-03-02", "2024-03-02"), "the price of 2024-03-02"},
		{fiat, on("EUR", "2024-03-04", "2024-03-04"), "the price of 2024-03-04"},
		{fiat, on("EUR", "2024-02-01", "2024-02-01"), "the price of 2024-02-01"},
	}.check(t, capability.Price)
}

func TestNewsKeepsToItsRequest(t *testing.T) {
	const (
		etf     = `{"title":"Bitcoin ETF opens","url":"https://www.nytimes.com/1","source":"nytimes.com","publishedAt":"2024-03-03T10:00:00Z"}`
		ticker  = `{"title":"BTC rallies","url":"https://www.lemonde.fr/2","source":""}`
		weather = `{"title":"Storm closes schools","url":"https://a.example/3","source":"Wire"}`
	)
	items := func(items ...string) string { return `{"items":[` + strings.Join(items, ",") + `]}` }
	asked := func(more string) string { return `{"topic":"bitcoin"` + more + `}` }
	verdicts{
		{asked(`,"limit":2`), items(weather, ticker), ""},
		{asked(`,"limit":1`), items(etf, ticker), "2 items, and the limit was 1"},
		{asked(""), items(weather), "names the topic"},
		{asked(""), items(`{"title":"Miners move","url":"u","summary":{},"description":"Bitcoin's hash rate"}`), ""},
		{`{"topic":"top stories"}`, items(weather), ""},
		{asked(`,"outlet":"NYT"`), items(etf), ""},
		{asked(`,"outlet":"Le Monde"`), items(ticker), ""},
		{asked(`,"outlet":"NYT"`), items(etf, ticker), "item 2 is not from the outlet"},
		{asked(`,"exclude":["mining","ETFs"]`), items(ticker, etf), "item 2 is about something that was excluded"},
		{asked(`,"exclude":["gold ETFs","news"]`), items(ticker, etf), ""},
		{asked(`,"since":"2024-03-03T10:00:00Z"`), items(etf), ""},
		{asked(`,"until":"2024-03-03T10:00:00Z"`), items(etf), "within the period"},
		{asked(`,"since":"2024-03-01T00:00:00Z"`), items(etf, ticker), "item 2 has no"},
		{asked(`,"tone":"negative"`), items(etf), `"tone"`},
		{asked(`,"tone":"positive"`), `{"tone":"positive","items":[` + ticker + `]}`, ""},
	}.check(t, capability.News)
	verdicts{{`{"limit":1}`, items(etf, ticker), "the limit was 1"}, {`{}`, items(etf, ticker), ""}}.check(t, capability.CityNews)
}

func TestASummaryIsAsShortAsAsked(t *testing.T) {
	const one = `{"text":"Acme Mfg. Holdings and Dr. Lee opened a plant in the U.S. on Monday. Sales rose. Costs fell.","sentences":1}`
	verdicts{
		{one, `{"summary":"Acme Mfg. Holdings and Dr. Lee opened a U.S. plant."}`, ""},
		{one, `{"summary":"Summary:\nSales rose 2.5%."}`, ""},
		{one, `{"summary":"Sales rose. Costs fell."}`, "2 sentences, and the limit was 1"},
		{`{"text":"sales rose"}`, `{"summary":"Sales rose."}`, ""},
		{`{"text":"Sales rose."}`, `{"summary":"The text says that sales rose."}`, "longer than the text"},
	}.check(t, capability.Summarize)
}

func TestOtherOutputsAnswerTheirInputs(t *testing.T) {
	const text, sum = `{"text":"x"}`, `{"expression":"17 × 2^3"}`
	verdicts{
		{text, `{"label":"positive","score":0.05}`, ""},
		{text, `{"label":"neutral","score":-0.3}`, ""},
		{text, `{"label":"positive","score":-0.9}`, "does not go with"},
		{text, `{"label":"negative","score":0}`, "does not go with"},
		{text, `{"label":"neutral","score":0.9}`, "does not go with"},
		{text, `{"label":"neutral"}`, `"score"`},
	}.check(t, capability.Sentiment)
	verdicts{
		{sum, `{"result":"136"}`, ""},
		{sum, `{"result":136,"expression":"(17*2**3)"}`, ""},
		{sum, `{"result":136,"expression":{"op":"*"}}`, ""},
		{sum, `{"result":"42","expression":"6 * 7"}`, "not the one that was asked"},
		{sum, `{"result":"many"}`, "plain decimal"},
	}.check(t, capability.Math)
	verdicts{
		{`{"topic":"XLM"}`, `{"report":"Stellar is a network."}`, ""},
		{`{"topic":"this document","text":"Sales doubled."}`, `{"report":"A doubling of sales."}`, ""},
		{`{"topic":"this document","text":"Sales doubled."}`, `{"report":"Cats are mammals."}`, "does not name the topic"},
		{`{"topic":"the history of Stellar"}`, `{"report":"The best of cats."}`, "does not name the topic"},
	}.check(t, capability.Research)
	verdicts{
		{`{"quantity":10}`, `{"product":"rye_flour","quantity":10}`, ""},
		{`{}`, `{"product":"rye_flour","quantity":1}`, ""},
		{`{"quantity":10}`, `{"product":"rye_flour","quantity":1}`, "it delivers 1"},
		{`{}`, `{"product":"salt","quantity":1}`, `of "salt"`},
	}.check(t, "supply_rye_flour")
	verdicts{
		{`{}`, `{"anything":1}`, ""},
		{`{}`, `{"a":` + strings.Repeat("[", 9997) + strings.Repeat("]", 9997) + `}`, "nests"},
	}.check(t, "translate")
}
