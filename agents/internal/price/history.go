package price

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"souk/agents/internal/source"
	"souk/internal/model/capability"
	"souk/internal/platform/asset"
)

// pastReader is a reader for one day, given by its start in UTC. The day is in the path, and so in the cache's key.
type pastReader func(ctx context.Context, from *source.Source, base asset.Asset, code string, day time.Time) (quote, error)

// How many days the services keep. Older ones are not asked for, since a call counts against a rate limit.
const (
	krakenDays    = 720
	coinGeckoDays = 365
)

func tooOld(days int) error {
	return fmt.Errorf("keeps only the last %d days", days)
}

func daysSince(day time.Time) int {
	return int(time.Since(day) / (24 * time.Hour))
}

// coinbaseOn leaves the limit to the service, which states none and answers 404 past about three years.
func coinbaseOn(ctx context.Context, from *source.Source, base asset.Asset, code string, day time.Time) (quote, error) {
	found, err := askCoinbase(ctx, from, base, code, "?date="+day.Format(time.DateOnly))
	found.at = day
	return found, err
}

// krakenOn gives the close of the day's candle. Today's is unfinished, and closes at the latest trade.
func krakenOn(ctx context.Context, from *source.Source, base asset.Asset, code string, day time.Time) (quote, error) {
	if daysSince(day) >= krakenDays {
		return quote{}, from.Fail(tooOld(krakenDays))
	}
	path := fmt.Sprintf("/0/public/OHLC?pair=%s&interval=1440&since=%d", krakenPair(base, code), day.AddDate(0, 0, -1).Unix())
	return source.Fetch(ctx, from, path, func(reply source.Reply) (quote, error) {
		const timeColumn, closeColumn = 0, 4
		var candles [][]json.Number
		if err := krakenResult(reply, base, code, &candles); err != nil {
			return quote{}, err
		}
		for _, candle := range candles {
			if len(candle) > closeColumn && string(candle[timeColumn]) == strconv.FormatInt(day.Unix(), 10) {
				return newQuote(candle[closeColumn], day, "Kraken")
			}
		}
		return quote{}, notListed(base, code)
	})
}

func coinGeckoOn(ctx context.Context, from *source.Source, base asset.Asset, code string, day time.Time) (quote, error) {
	switch {
	case base.GeckoID == "":
		return quote{}, from.Fail(notListed(base, code))
	case daysSince(day) > coinGeckoDays:
		return quote{}, from.Fail(tooOld(coinGeckoDays))
	}
	// One reply has every currency, so the table is what is cached.
	path := "/api/v3/coins/" + base.GeckoID + "/history?date=" + day.Format("02-01-2006")
	prices, err := source.Fetch(ctx, from, path, func(reply source.Reply) (map[string]json.Number, error) {
		const beyondPlan = "10012"
		if reply.Status == http.StatusUnauthorized && bytes.Contains(reply.Body, []byte(beyondPlan)) {
			return nil, tooOld(coinGeckoDays)
		} else if reply.Status == http.StatusNotFound {
			return nil, nil
		}
		var body struct {
			Market struct {
				Prices map[string]json.Number `json:"current_price"`
			} `json:"market_data"`
		}
		err := reply.JSON(&body)
		return body.Market.Prices, err
	})
	if err != nil {
		return quote{}, err
	}
	found, err := newQuote(prices[strings.ToLower(code)], day, geckoCredit)
	if err != nil {
		return quote{}, from.Fail(notListed(base, code))
	}
	return found, nil
}

// frankfurterOn keeps the reply's own date, which is earlier where a rate was carried over a day that had none.
func frankfurterOn(ctx context.Context, from *source.Source, base asset.Asset, code string, day time.Time) (quote, error) {
	found, err := askFrankfurter(ctx, from, base, code, "?date="+day.Format(time.DateOnly))
	if err == nil && (found.at.After(day) || found.at.Before(day.AddDate(0, 0, -capability.MaxCarriedDays))) {
		return quote{}, from.Fail(fmt.Errorf("%w: the rate of %s", source.ErrBadReply, found.at.Format(time.DateOnly)))
	}
	return found, err
}
