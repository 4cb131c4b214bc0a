package price

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"math/big"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"souk/agents/internal/asset"
	"souk/agents/internal/source"
)

// reader asks one service what one unit of base costs in the currency with the given code.
type reader func(ctx context.Context, from *source.Source, base asset.Asset, code string) (quote, error)

var errNoRate = fmt.Errorf("%w: no price above zero", source.ErrOdd)

// number keeps a source from choosing the size of our arithmetic.
var number = regexp.MustCompile(`^[0-9]{1,20}(\.[0-9]{1,40})?([eE][+-]?[0-9]{1,2})?$`)

func newQuote(text json.Number, at time.Time, credit string) (quote, error) {
	if !number.MatchString(string(text)) {
		return quote{}, errNoRate
	}
	rate, _ := new(big.Rat).SetString(string(text))
	if rate.Sign() == 0 {
		return quote{}, errNoRate
	}
	return quote{rate: rate, at: at, credits: []string{credit}}, nil
}

func notListed(base asset.Asset, code string) error {
	return fmt.Errorf("%s/%s %w", base.Code, code, source.ErrNotFound)
}

var errOtherPair = fmt.Errorf("%w: the price of another pair", source.ErrOdd)

func coinbaseSpot(ctx context.Context, from *source.Source, base asset.Asset, code string) (quote, error) {
	return source.Fetch(ctx, from, "/v2/prices/"+base.Code+"-"+code+"/spot", func(reply source.Reply) (quote, error) {
		if reply.Status == http.StatusBadRequest || reply.Status == http.StatusNotFound {
			return quote{}, notListed(base, code)
		}
		var body struct {
			Data struct {
				Amount         json.Number
				Base, Currency string
			}
		}
		if err := reply.JSON(&body); err != nil {
			return quote{}, err
		}
		if cmp.Or(body.Data.Base, base.Code) != base.Code || cmp.Or(body.Data.Currency, code) != code {
			return quote{}, errOtherPair
		}
		return newQuote(body.Data.Amount, reply.At, "Coinbase")
	})
}

func coinbaseRates(ctx context.Context, from *source.Source, base asset.Asset, code string) (quote, error) {
	type table struct {
		Data struct {
			Currency string
			Rates    map[string]json.Number
		}
		at time.Time
	}
	rates, err := source.Fetch(ctx, from, "/v2/exchange-rates?currency="+base.Code, func(reply source.Reply) (table, error) {
		body := table{at: reply.At}
		if reply.Status == http.StatusBadRequest || reply.Status == http.StatusNotFound {
			return body, fmt.Errorf("%s %w", base.Code, source.ErrNotFound)
		}
		err := reply.JSON(&body)
		if err == nil && body.Data.Currency != base.Code {
			err = errOtherPair
		}
		return body, err
	})
	if err != nil {
		return quote{}, err
	}
	found, err := newQuote(rates.Data.Rates[code], rates.at, "Coinbase")
	if err != nil {
		return quote{}, &source.Error{Source: from.Title(), Cause: notListed(base, code)}
	}
	return found, nil
}

var krakenNames = map[string]string{"BTC": "XBT", "DOGE": "XDG"}

func kraken(ctx context.Context, from *source.Source, base asset.Asset, code string) (quote, error) {
	pair := cmp.Or(krakenNames[base.Code], base.Code) + code
	return source.Fetch(ctx, from, "/0/public/Ticker?pair="+pair, func(reply source.Reply) (quote, error) {
		type ticker struct {
			Last []json.Number `json:"c"`
		}
		var body struct {
			Error  []string
			Result map[string]ticker
		}
		if err := reply.JSON(&body); err != nil {
			return quote{}, err
		}
		for _, problem := range body.Error {
			switch {
			case strings.Contains(problem, "Unknown asset pair"):
				return quote{}, notListed(base, code)
			case strings.Contains(problem, "Rate limit"):
				return quote{}, source.ErrThrottled
			case !strings.HasPrefix(problem, "W"): // W only warns.
				return quote{}, fmt.Errorf("%w: %.60q", source.ErrOdd, problem)
			}
		}
		// The result's key is Kraken's own name for the pair.
		tickers := slices.Collect(maps.Values(body.Result))
		if len(tickers) != 1 || len(tickers[0].Last) == 0 {
			return quote{}, errNoRate
		}
		return newQuote(tickers[0].Last[0], reply.At, "Kraken")
	})
}

// coinGecko is asked only about coins whose id we know: by ticker, it would price any token that borrowed the letters.
func coinGecko(ctx context.Context, from *source.Source, base asset.Asset, code string) (quote, error) {
	if base.GeckoID == "" {
		return quote{}, &source.Error{Source: from.Title(), Cause: notListed(base, code)}
	}
	currency := strings.ToLower(code)
	return source.Fetch(ctx, from, "/api/v3/simple/price?ids="+base.GeckoID+"&vs_currencies="+currency, func(reply source.Reply) (quote, error) {
		var body map[string]map[string]json.Number
		if err := reply.JSON(&body); err != nil {
			return quote{}, err
		}
		rate, listed := body[base.GeckoID][currency]
		if !listed {
			return quote{}, notListed(base, code)
		}
		return newQuote(rate, reply.At, "CoinGecko (Data provided by CoinGecko, https://www.coingecko.com)")
	})
}

func frankfurter(ctx context.Context, from *source.Source, base asset.Asset, code string) (quote, error) {
	return source.Fetch(ctx, from, "/v2/rate/"+base.Code+"/"+code, func(reply source.Reply) (quote, error) {
		if reply.Status == http.StatusUnprocessableEntity || reply.Status == http.StatusNotFound {
			return quote{}, notListed(base, code)
		}
		var body struct {
			Date, Base, Quote string
			Rate              json.Number
		}
		if err := reply.JSON(&body); err != nil {
			return quote{}, err
		}
		if body.Base != base.Code || body.Quote != code {
			return quote{}, errOtherPair
		}
		day, err := time.Parse(time.DateOnly, body.Date)
		if err != nil {
			return quote{}, fmt.Errorf("%w: no date", source.ErrOdd)
		}
		return newQuote(body.Rate, day, "Frankfurter (central banks' daily rates)")
	})
}
