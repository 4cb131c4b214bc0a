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

var priceWorkers = []string{"prc_spot", "prc_pro"}

// daysSinceLast is the age of the latest such weekday before today.
func daysSinceLast(weekday time.Weekday) int {
	return (int(time.Now().UTC().Weekday()-weekday)+6)%7 + 1
}

func TestPastPrices(t *testing.T) {
	m := newMarket(t) // One market, so that a cache which mixed days would show.
	for _, c := range []struct {
		daysAgo                        int
		amount, symbol, currency, want string
	}{
		{0, "", "BTC", "", "90000 "},
		{1, "", "BTC", "", "89955 "},
		{200, "2", "bitcoin", "", "81000 162000"},
		{200, "", "BTC", "EUR", "65454.54545455 "},
		{1000, "", "ETH", "", "1500 "},
		{400, "100", "USD", "XLM", "5 500"},
		{200, "", "ETH", "USDC", "2700 "},
	} {
		for _, id := range priceWorkers {
			day := sourcestest.Day(c.daysAgo)
			out := run[capability.PriceOutput](m, id, capability.PriceInput{Symbol: c.symbol, Currency: c.currency, Amount: capability.Decimal(c.amount), Date: day})
			if got := fmt.Sprint(out.Price, " ", out.Value); got != c.want || out.Date != day || out.AsOf != day+"T00:00:00Z" {
				t.Errorf("%s on %+v: got %+v", id, c, out)
			}
		}
	}
	if out := run[capability.PriceOutput](m, "prc_pro", capability.PriceInput{Symbol: "BTC"}); out.Price != "90000" || out.Date != "" {
		t.Errorf("the present price is %+v", out)
	}
}

func TestEachSourceIsAskedWithinItsHistory(t *testing.T) {
	m := newMarket(t)
	for _, c := range []struct {
		daysAgo      int
		source, note string
	}{
		{365, "median of Coinbase, Kraken, CoinGecko (", ""},
		{366, "median of Coinbase, Kraken", "CoinGecko: keeps only the last 365 days"},
		{719, "median of Coinbase, Kraken", "CoinGecko: keeps only the last 365 days"},
		{720, "Coinbase", "Kraken: keeps only the last 720 days; CoinGecko: keeps only the last 365 days"},
	} {
		out := run[capability.PriceOutput](m, "prc_pro", capability.PriceInput{Symbol: "BTC", Date: sourcestest.Day(c.daysAgo)})
		if !strings.HasPrefix(out.Source, c.source) || strings.Join(out.Notes, "; ") != c.note {
			t.Errorf("%d days ago: got %+v", c.daysAgo, out)
		}
	}
	if gecko, kraken := len(m.Requests("coingecko")), len(m.Requests("kraken")); gecko != 1 || kraken != 3 {
		t.Errorf("CoinGecko was asked %d times, and Kraken %d", gecko, kraken)
	}
	for _, id := range priceWorkers {
		m.wantDecline(id, capability.PriceInput{Symbol: "BTC", Date: "2015-06-01"}, "no price for BTC in USD on 2015-06-01")
		m.wantDecline(id, capability.PriceInput{Symbol: "EUR", Date: "1950-06-01"}, "no price for EUR in USD on 1950-06-01")
		m.wantDecline(id, capability.PriceInput{Symbol: "BTC", Date: "0001-01-01"}, "no source has")
		m.wantDecline(id, capability.PriceInput{Symbol: "BTC", Date: sourcestest.Day(-2)}, "in the future")
	}
}

func TestAWeekendHasFridaysRate(t *testing.T) {
	m := newMarket(t)
	age := daysSinceLast(time.Sunday)
	sunday, friday := sourcestest.Day(age), sourcestest.Day(age+2)
	for _, id := range priceWorkers {
		want := run[capability.PriceOutput](m, id, capability.PriceInput{Symbol: "EUR", Date: friday})
		got := run[capability.PriceOutput](m, id, capability.PriceInput{Symbol: "EUR", Date: sunday})
		if got.Price != want.Price || got.Price == "1.25" || got.Date != friday || want.Notes != nil || !strings.Contains(fmt.Sprint(got.Notes), "that of "+friday) {
			t.Errorf("%s: Friday has %+v, and Sunday %+v", id, want, got)
		}
	}

	// Kraken has no pounds, so its Sunday's price in dollars meets Friday's rate.
	m.Replace("coinbase", sourcestest.Reply(http.StatusBadGateway, ""))
	m.Replace("coingecko", sourcestest.Reply(http.StatusUnauthorized, `{"error":{"status":{"error_code":10012}}}`))
	out := run[capability.PriceOutput](m, "prc_pro", capability.PriceInput{Symbol: "BTC", Currency: "GBP", Date: sunday})
	want := float64(90000-45*age) * 0.75 / (1 - float64(age+2)/20000)
	if !strings.HasPrefix(string(out.Price), fmt.Sprintf("%d.", int(want))) || out.Date != sunday || out.AsOf != friday+"T00:00:00Z" ||
		!strings.Contains(fmt.Sprint(out.Notes), "CoinGecko: keeps only") {
		t.Errorf("got %+v, want %f", out, want)
	}
}

func TestAnotherDaysFigureIsNeverSold(t *testing.T) {
	for _, date := range []string{"2024-03-05", "2024-02-01"} {
		m := newMarket(t)
		m.Replace("frankfurter", sourcestest.Reply(http.StatusOK, `{"date":"`+date+`","base":"EUR","quote":"USD","rate":1.1}`))
		m.wantDecline("prc_pro", capability.PriceInput{Symbol: "EUR", Date: "2024-03-04"}, "the rate of "+date)
	}
	m := newMarket(t)
	m.Replace("coinbase", sourcestest.Reply(http.StatusNotFound, ""))
	m.Replace("coingecko", sourcestest.Reply(http.StatusOK, `{"id":"bitcoin"}`))
	m.Replace("kraken", sourcestest.Reply(http.StatusOK, `{"error":[],"result":{"XXBTZUSD":[[86400,"1","1","1","1","1","1",1]],"last":86400}}`))
	m.wantDecline("prc_pro", capability.PriceInput{Symbol: "BTC", Date: sourcestest.Day(9)}, "Coinbase, Kraken, CoinGecko: BTC/USD not found")
}
