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
	"strconv"
	"strings"
	"time"

	"souk/agents/internal/source"
	"souk/internal/platform/asset"
)

// reader asks one service what one unit of base costs in the currency with the given code.
type reader func(ctx context.Context, from *source.Source, base asset.Asset, code string) (quote, error)

var errNoRate = fmt.Errorf("%w: no price above zero", source.ErrBadReply)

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

var errOtherPair = fmt.Errorf("%w: the price of another pair", source.ErrBadReply)

func coinbaseSpot(ctx context.Context, from *source.Source, base asset.Asset, code string) (quote, error) {
	return askCoinbase(ctx, from, base, code, "")
}

func askCoinbase(ctx context.Context, from *source.Source, base asset.Asset, code, query string) (quote, error) {
	return source.Fetch(ctx, from, "/v2/prices/"+base.Code+"-"+code+"/spot"+query, func(reply source.Reply) (quote, error) {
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
		return quote{}, from.Fail(notListed(base, code))
	}
	return found, nil
}

var krakenNames = map[string]string{"BTC": "XBT", "DOGE": "XDG"}

func krakenPair(base asset.Asset, code string) string {
	return cmp.Or(krakenNames[base.Code], base.Code) + code
}

// krakenResult reads what a reply holds for its one pair. Kraken's errors come with HTTP 200.
func krakenResult(reply source.Reply, base asset.Asset, code string, into any) error {
	var body struct {
		Error  []string
		Result map[string]json.RawMessage
	}
	if err := reply.JSON(&body); err != nil {
		return err
	}
	for _, problem := range body.Error {
		switch {
		case strings.Contains(problem, "Unknown asset pair"):
			return notListed(base, code)
		case strings.Contains(problem, "Rate limit"), strings.Contains(problem, "Too many requests"):
			return source.ErrThrottled
		case strings.Contains(problem, "Throttled"): // It may end in the Unix time at which to call again.
			until, _ := strconv.ParseInt(strings.TrimSpace(problem[strings.LastIndex(problem, ":")+1:]), 10, 64)
			return source.Throttled{Wait: time.Until(time.Unix(until, 0))}
		case strings.HasPrefix(problem, "EService"):
			return fmt.Errorf("%w: it is busy or down", source.ErrUnreachable)
		case !strings.HasPrefix(problem, "W"): // W only warns.
			return fmt.Errorf("%w: %.60q", source.ErrBadReply, problem)
		}
	}
	// Beside the cursor "last", the only key is Kraken's own name for the pair.
	delete(body.Result, "last")
	results := slices.Collect(maps.Values(body.Result))
	if len(results) != 1 || json.Unmarshal(results[0], into) != nil {
		return errNoRate
	}
	return nil
}

func kraken(ctx context.Context, from *source.Source, base asset.Asset, code string) (quote, error) {
	return source.Fetch(ctx, from, "/0/public/Ticker?pair="+krakenPair(base, code), func(reply source.Reply) (quote, error) {
		var ticker struct {
			Last []json.Number `json:"c"`
		}
		if err := krakenResult(reply, base, code, &ticker); err != nil {
			return quote{}, err
		}
		if len(ticker.Last) == 0 {
			return quote{}, errNoRate
		}
		return newQuote(ticker.Last[0], reply.At, "Kraken")
	})
}

const geckoCredit = "CoinGecko (Data provided by CoinGecko, https://www.coingecko.com)"

// coinGecko is asked only about coins whose id we know: by ticker, it would price any token that borrowed the letters.
func coinGecko(ctx context.Context, from *source.Source, base asset.Asset, code string) (quote, error) {
	if base.GeckoID == "" {
		return quote{}, from.Fail(notListed(base, code))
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
		return newQuote(rate, reply.At, geckoCredit)
	})
}

func frankfurter(ctx context.Context, from *source.Source, base asset.Asset, code string) (quote, error) {
	return askFrankfurter(ctx, from, base, code, "")
}

func askFrankfurter(ctx context.Context, from *source.Source, base asset.Asset, code, query string) (quote, error) {
	return source.Fetch(ctx, from, "/v2/rate/"+base.Code+"/"+code+query, func(reply source.Reply) (quote, error) {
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
			return quote{}, fmt.Errorf("%w: no date", source.ErrBadReply)
		}
		return newQuote(body.Rate, day, "Frankfurter (central banks' daily rates)")
	})
}
