package sourcestest

import (
	"encoding/json"
	"math/big"
	"net/http"
	"strings"
	"time"
)

var (
	coinsInDollars = map[string]string{"BTC": "90000", "ETH": "3000", "SOL": "150", "XLM": "1/4", "USDC": "1"}
	fiatInDollars  = map[string]string{"USD": "1", "EUR": "5/4", "GBP": "4/3", "JPY": "1/150", "CAD": "4/5", "MXN": "1/20"}
)

// rate prices a key of table in a currency.
func rate(table map[string]string, code, currency string) (string, bool) {
	base, baseOK := new(big.Rat).SetString(table[code])
	quote, quoteOK := new(big.Rat).SetString(fiatInDollars[currency])
	if !baseOK || !quoteOK {
		return "", false
	}
	return strings.TrimSuffix(strings.TrimRight(base.Quo(base, quote).FloatString(8), "0"), "."), true
}

func coinbase() http.Handler {
	unknown := object{"errors": []object{{"id": "invalid_request", "message": "Invalid currency"}}}
	return routes(map[string]func(*http.Request) (int, any){
		"/v2/prices/{pair}/spot": func(r *http.Request) (int, any) {
			base, currency, _ := strings.Cut(r.PathValue("pair"), "-")
			if amount, ok := rate(coinsInDollars, base, currency); ok {
				return http.StatusOK, object{"data": object{"amount": amount, "base": base, "currency": currency}}
			}
			return http.StatusNotFound, unknown
		},
		"/v2/exchange-rates": func(r *http.Request) (int, any) {
			base, rates := r.FormValue("currency"), object{}
			for currency := range fiatInDollars {
				for _, table := range []map[string]string{coinsInDollars, fiatInDollars} {
					if amount, ok := rate(table, base, currency); ok {
						rates[currency] = amount
					}
				}
			}
			if len(rates) == 0 {
				return http.StatusBadRequest, unknown
			}
			return http.StatusOK, object{"data": object{"currency": base, "rates": rates}}
		},
	})
}

func kraken() http.Handler {
	coins := map[string]string{"XBT": "BTC", "ETH": "ETH", "XLM": "XLM", "SOL": "SOL", "USDC": "USDC"}
	return routes(map[string]func(*http.Request) (int, any){
		"/0/public/Ticker": func(r *http.Request) (int, any) {
			pair := r.FormValue("pair")
			name, currency := pair[:max(len(pair)-3, 0)], pair[max(len(pair)-3, 0):]
			last, ok := rate(coinsInDollars, coins[name], currency)
			if !ok || currency != "USD" && currency != "EUR" {
				return http.StatusOK, object{"error": []string{"EQuery:Unknown asset pair"}}
			}
			if name != "SOL" && name != "USDC" { // Older pairs answer under a longer name.
				pair = "X" + name + "Z" + currency
			}
			return http.StatusOK, object{"error": []string{}, "result": object{pair: object{"c": []string{last, "40"}, "t": []int{7, 70}, "o": last}}}
		},
	})
}

func coinGecko() http.Handler {
	coins := map[string]string{"bitcoin": "BTC", "ethereum": "ETH", "solana": "SOL", "stellar": "XLM", "usd-coin": "USDC"}
	return routes(map[string]func(*http.Request) (int, any){
		"/api/v3/simple/price": func(r *http.Request) (int, any) {
			id, currency := r.FormValue("ids"), r.FormValue("vs_currencies")
			if amount, ok := rate(coinsInDollars, coins[id], strings.ToUpper(currency)); ok {
				return http.StatusOK, object{id: object{currency: json.Number(amount)}}
			}
			return http.StatusOK, object{}
		},
	})
}

func frankfurter() http.Handler {
	return routes(map[string]func(*http.Request) (int, any){
		"/v2/rate/{base}/{quote}": func(r *http.Request) (int, any) {
			base, quote := r.PathValue("base"), r.PathValue("quote")
			amount, ok := rate(fiatInDollars, base, quote)
			if !ok {
				return http.StatusUnprocessableEntity, object{"status": http.StatusUnprocessableEntity, "message": "invalid currency"}
			}
			yesterday := time.Now().UTC().AddDate(0, 0, -1).Format(time.DateOnly)
			return http.StatusOK, object{"date": yesterday, "base": base, "quote": quote, "rate": json.Number(amount)}
		},
	})
}
