package sourcestest

import (
	"cmp"
	"encoding/json"
	"math/big"
	"net/http"
	"strings"
	"time"
)

var (
	coinsInDollars = map[string]string{"BTC": "90000", "ETH": "3000", "SOL": "150", "XLM": "1/4", "USDC": "1", "GRAM": "2"}
	fiatInDollars  = map[string]string{"USD": "1", "EUR": "5/4", "GBP": "4/3", "JPY": "1/150", "CAD": "4/5", "MXN": "1/20"}
)

// rate prices a key of table in a currency now.
func rate(table map[string]string, code, currency string) (string, bool) {
	return pastRate(table, code, currency, 0)
}

// pastRate prices a key of table in a currency as it stood some days ago.
func pastRate(table map[string]string, code, currency string, daysAgo int) (string, bool) {
	base, baseOK := new(big.Rat).SetString(table[code])
	quote, quoteOK := new(big.Rat).SetString(fiatInDollars[currency])
	if !baseOK || !quoteOK {
		return "", false
	}
	base.Mul(base, drift(code, daysAgo))
	quote.Mul(quote, drift(currency, daysAgo))
	return strings.TrimSuffix(strings.TrimRight(base.Quo(base, quote).FloatString(8), "0"), "."), true
}

func coinbase() http.Handler {
	unknown := object{"errors": []object{{"id": "invalid_request", "message": "Invalid currency"}}}
	return routes(map[string]func(*http.Request) (int, any){
		"/v2/prices/{pair}/spot": func(r *http.Request) (int, any) {
			base, currency, _ := strings.Cut(r.PathValue("pair"), "-")
			age, valid := daysAgo(time.DateOnly, cmp.Or(r.FormValue("date"), Day(0)))
			if !valid {
				return http.StatusBadRequest, object{"errors": []object{{"id": "invalid_request", "message": "Invalid date"}}}
			}
			if age < 0 || age > coinbaseDays {
				return http.StatusNotFound, object{"errors": []object{{"id": "not_found", "message": "Rate not found"}}}
			}
			if amount, ok := pastRate(coinsInDollars, base, currency, age); ok {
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
	coins := map[string]string{"XBT": "BTC", "ETH": "ETH", "XLM": "XLM", "SOL": "SOL", "USDC": "USDC", "TON": "GRAM"}
	// forPair answers under Kraken's own name for the pair, which is longer for the older ones.
	forPair := func(result func(r *http.Request, key, coin, currency string) object) func(*http.Request) (int, any) {
		return func(r *http.Request) (int, any) {
			pair := r.FormValue("pair")
			name, currency := pair[:max(len(pair)-3, 0)], pair[max(len(pair)-3, 0):]
			if coins[name] == "" || currency != "USD" && currency != "EUR" {
				return http.StatusOK, object{"error": []string{"EQuery:Unknown asset pair"}}
			}
			if name == "XBT" || name == "ETH" || name == "XLM" {
				pair = "X" + name + "Z" + currency
			}
			return http.StatusOK, object{"error": []string{}, "result": result(r, pair, coins[name], currency)}
		}
	}
	return routes(map[string]func(*http.Request) (int, any){
		"/0/public/Ticker": forPair(func(_ *http.Request, key, coin, currency string) object {
			last, _ := rate(coinsInDollars, coin, currency)
			return object{key: object{"c": []string{last, "40"}, "t": []int{7, 70}, "o": last}}
		}),
		"/0/public/OHLC": forPair(func(r *http.Request, key, coin, currency string) object {
			return object{key: candles(r, coin, currency), "last": startOfDay(1).Unix()}
		}),
	})
}

func coinGecko() http.Handler {
	coins := map[string]string{"bitcoin": "BTC", "ethereum": "ETH", "solana": "SOL", "stellar": "XLM", "usd-coin": "USDC", "the-open-network": "GRAM"}
	return routes(map[string]func(*http.Request) (int, any){
		"/api/v3/simple/price": func(r *http.Request) (int, any) {
			id, currency := r.FormValue("ids"), r.FormValue("vs_currencies")
			if amount, ok := rate(coinsInDollars, coins[id], strings.ToUpper(currency)); ok {
				return http.StatusOK, object{id: object{currency: json.Number(amount)}}
			}
			return http.StatusOK, object{}
		},
		"/api/v3/coins/{id}/history": func(r *http.Request) (int, any) {
			id := r.PathValue("id")
			age, valid := daysAgo("02-01-2006", r.FormValue("date"))
			switch {
			case coins[id] == "":
				return http.StatusNotFound, object{"error": "coin not found"}
			case !valid || age < 0:
				return http.StatusBadRequest, object{"error": "invalid date"}
			case age > coinGeckoDays:
				return http.StatusUnauthorized, object{"error": object{"status": object{"error_code": 10012, "error_message": "beyond the allowed time range"}}}
			}
			prices := object{}
			for currency := range fiatInDollars {
				amount, _ := pastRate(coinsInDollars, coins[id], currency, age)
				prices[strings.ToLower(currency)] = json.Number(amount)
			}
			return http.StatusOK, object{"id": id, "market_data": object{"current_price": prices}}
		},
	})
}

func frankfurter() http.Handler {
	return routes(map[string]func(*http.Request) (int, any){
		"/v2/rate/{base}/{quote}": func(r *http.Request) (int, any) {
			base, quote := r.PathValue("base"), r.PathValue("quote")
			age, valid := daysAgo(time.DateOnly, cmp.Or(r.FormValue("date"), Day(0)))
			day := Day(1)
			if r.FormValue("date") != "" {
				age = lastWeekday(age)
				day = Day(age)
			}
			amount, listed := pastRate(fiatInDollars, base, quote, age)
			switch {
			case !valid || !listed:
				return http.StatusUnprocessableEntity, object{"status": http.StatusUnprocessableEntity, "message": "invalid currency or date"}
			case age < 0 || day < firstBankDay:
				return http.StatusNotFound, object{"status": http.StatusNotFound, "message": "not found"}
			}
			return http.StatusOK, object{"date": day, "base": base, "quote": quote, "rate": json.Number(amount)}
		},
	})
}
