package agents

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"souk/internal/model/capability"
	"souk/internal/testkit/sourcestest"
)

func TestPricesInBothDirections(t *testing.T) {
	m := newMarket(t)
	for _, c := range []struct{ amount, symbol, currency, want string }{
		{"", "BTC", "", "BTC 90000 USD "},
		{"250", "xlm", "eur", "XLM 0.2 EUR 50"},
		{"0.1", "Bitcoin", "pounds", "BTC 67500 GBP 6750"},
		{"", "stellar lumens", "Japanese yen", "XLM 37.5 JPY "},
		{"2", "ETH", "SOL", "ETH 20 SOL 40"},
		{"100", "$", "XLM", "USD 4 XLM 400"},
		{"", "US dollars", "XBT", "USD 0.0000111111111111 BTC "},
		{"15", "euros", "U.S. dollar", "EUR 1.25 USD 18.75"},
		{"", "USD", "MXN", "USD 20 MXN "},
		{"", "$sol", "€", "SOL 120 EUR "},
	} {
		for _, id := range []string{"prc_spot", "prc_pro"} {
			out := run[capability.PriceOutput](m, id, capability.PriceInput{Symbol: c.symbol, Currency: c.currency, Amount: capability.Decimal(c.amount)})
			_, err := time.Parse(time.RFC3339, out.AsOf)
			if got := fmt.Sprintf("%s %s %s %s", out.Symbol, out.Price, out.Currency, out.Value); got != c.want || err != nil || out.Notes != nil {
				t.Errorf("%s: got %+v, want %s", id, out, c.want)
			}
		}
	}
}

func TestUnknownAssetsAreDeclined(t *testing.T) {
	m := newMarket(t)
	for _, id := range []string{"prc_spot", "prc_pro"} {
		m.wantDecline(id, capability.PriceInput{Symbol: "AAPL"}, "AAPL/USD not found")
		m.wantDecline(id, capability.PriceInput{Symbol: "BTC", Currency: "ISK"}, "BTC/ISK not found")
		m.wantDecline(id, capability.PriceInput{Symbol: "pesos"}, "MXN, ARS")
		m.wantDecline(id, capability.PriceInput{Symbol: "a/b c"}, "no coin or currency")
		m.wantDecline(id, capability.PriceInput{Symbol: "dollar"}, "another currency")
	}
}

func TestAnOddSourceNeverMakesAPrice(t *testing.T) {
	spot := func(amount string) string { return `{"data":{"amount":` + amount + `,"currency":"USD"}}` }
	for _, body := range []string{
		"", "<html>", "{}", "null", spot(`"0"`), spot(`"-1"`), spot("null"), spot(`"NaN"`), spot(`"1e999999999"`),
		`{"data":{"amount":"1","base":"ETH","currency":"USD"}}`, spot(`"1"`) + strings.Repeat(" ", 5<<20),
	} {
		m := newMarket(t)
		m.Replace("coinbase", sourcestest.Reply(http.StatusOK, body))
		m.wantDecline("prc_spot", capability.PriceInput{Symbol: "BTC"}, "Coinbase: unexpected reply")
	}
}

func TestTheMedianOutlivesBadSources(t *testing.T) {
	kraken := func(last string) http.Handler {
		return sourcestest.Reply(http.StatusOK, `{"error":["WGeneral:Note"],"result":{"XXBTZUSD":{"c":["`+last+`","1"]}}}`)
	}
	gecko := func(rate string) http.Handler {
		return sourcestest.Reply(http.StatusOK, `{"bitcoin":{"usd":`+rate+`}}`)
	}
	down := sourcestest.Reply(http.StatusBadGateway, "")
	throttled := sourcestest.Reply(http.StatusOK, `{"error":["EAPI:Rate limit exceeded"]}`)
	for name, c := range map[string]struct {
		kraken, gecko       http.Handler
		price, source, note string
	}{
		"all agree":       {kraken("90100"), gecko("9.09e4"), "90100", "median of Coinbase, Kraken, CoinGecko (Data provided by", ""},
		"an outlier":      {kraken("90100"), gecko("9"), "90050", "median of Coinbase, Kraken", "outlier: CoinGecko says 9"},
		"one dead":        {down, gecko("90002"), "90001", "median of Coinbase, CoinGecko", "Kraken: unexpected reply: HTTP 502"},
		"one left":        {throttled, down, "90000", "Coinbase", "Kraken: rate limit"},
		"two that differ": {kraken("45000"), down, "", "", "disagree"},
		"none agree":      {kraken("45000"), gecko("9"), "", "", "disagree"},
	} {
		m := newMarket(t)
		m.Replace("kraken", c.kraken)
		m.Replace("coingecko", c.gecko)
		if c.price == "" {
			m.wantDecline("prc_pro", capability.PriceInput{Symbol: "BTC"}, c.note)
			continue
		}
		out := run[capability.PriceOutput](m, "prc_pro", capability.PriceInput{Symbol: "BTC"})
		if string(out.Price) != c.price || !strings.HasPrefix(out.Source, c.source) || !strings.Contains(strings.Join(out.Notes, ";"), c.note) {
			t.Errorf("%s: got %+v", name, out)
		}
	}
}

func TestThePriceWorkersShareOneCache(t *testing.T) {
	m := newMarket(t)
	for _, id := range []string{"prc_spot", "prc_pro", "prc_spot"} {
		run[capability.PriceOutput](m, id, capability.PriceInput{Symbol: "XLM"})
	}
	if n := len(m.Requests("coinbase")); n != 1 {
		t.Errorf("Coinbase was asked %d times", n)
	}
}

func TestARenamedCoinIsPricedUnderEitherTicker(t *testing.T) {
	m := newMarket(t)
	for symbol, note := range map[string]string{"GRAM": "", "TON": "TON was renamed GRAM", "Toncoin": "TON was renamed GRAM"} {
		out := run[capability.PriceOutput](m, "prc_pro", capability.PriceInput{Symbol: symbol})
		if out.Symbol != "GRAM" || out.Price != "2" || !strings.Contains(out.Source, "Coinbase, Kraken, CoinGecko") || strings.Join(out.Notes, ";") != note {
			t.Errorf("%s: got %+v", symbol, out)
		}
	}
}
