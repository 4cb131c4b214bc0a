package price

import (
	"context"
	"errors"
	"math/big"
	"slices"
	"time"

	"souk/agents/internal/source"
	"souk/internal/platform/asset"
)

// quote is a rate above zero. Quotes are shared through the cache, so nothing changes one.
type quote struct {
	rate    *big.Rat
	at      time.Time
	credits []string
}

func (q quote) inverse() quote {
	q.rate = new(big.Rat).Inv(q.rate)
	return q
}

// combine makes a quote of a rate that was worked out from others: it credits them all, and is as old as the oldest.
func combine(rate *big.Rat, parts ...quote) quote {
	whole := quote{rate: rate, at: parts[0].at}
	for _, part := range parts {
		if part.at.Before(whole.at) {
			whole.at = part.at
		}
		for _, credit := range part.credits {
			if !slices.Contains(whole.credits, credit) {
				whole.credits = append(whole.credits, credit)
			}
		}
	}
	return whole
}

func (q quote) times(other quote) quote {
	return combine(new(big.Rat).Mul(q.rate, other.rate), q, other)
}

// market is a service and the ways to read it. One that keeps no history has no past.
type market struct {
	name   string
	latest reader
	past   pastReader
}

var (
	coinMarkets = []market{
		{source.Coinbase, coinbaseSpot, coinbaseOn}, {source.Kraken, kraken, krakenOn}, {source.CoinGecko, coinGecko, coinGeckoOn},
	}
	fiatMarkets = []market{{source.Frankfurter, frankfurter, frankfurterOn}, {source.Coinbase, coinbaseRates, nil}}
)

// quoter reads every rate for one day, so that a cross rate never mixes the past with the present.
type quoter struct {
	sources *source.Catalog
	// day is its start in UTC, or zero for the present.
	day time.Time
}

// markets lists those that can price a pair.
func (q quoter) markets(base, in asset.Asset) []market {
	markets := coinMarkets
	if base.Fiat && in.Fiat {
		markets = fiatMarkets
	}
	return slices.DeleteFunc(slices.Clone(markets), func(m market) bool { return m.past == nil && !q.day.IsZero() })
}

// read tries a renamed coin's former ticker too, since each exchange renames it, and its history, in its own time.
func (q quoter) read(ctx context.Context, at market, base asset.Asset, code string) (found quote, err error) {
	for _, ticker := range base.Tickers() {
		if base.Code = ticker; q.day.IsZero() {
			found, err = at.latest(ctx, q.sources.Get(at.name), base, code)
		} else {
			found, err = at.past(ctx, q.sources.Get(at.name), base, code, q.day)
		}
		if !errors.Is(err, source.ErrNotFound) {
			break
		}
	}
	return found, err
}

// quote prices any pair at one market. Services list coins in currencies, so other pairs are turned round, or go
// through the dollar.
func (q quoter) quote(ctx context.Context, at market, base, in asset.Asset) (quote, error) {
	switch {
	case base.Fiat && !in.Fiat:
		turned, err := q.quote(ctx, at, in, base)
		if err != nil {
			return quote{}, err
		}
		return turned.inverse(), nil
	case !in.Fiat:
		return q.throughDollar(ctx, at, base, at, in)
	}
	direct, err := q.read(ctx, at, base, in.Code)
	if errors.Is(err, source.ErrNotFound) && !base.Fiat && in != asset.USD {
		if crossed, err := q.throughDollar(ctx, at, base, fiatMarkets[0], in); err == nil {
			return crossed, nil
		}
	}
	return direct, err
}

func (q quoter) throughDollar(ctx context.Context, first market, base asset.Asset, second market, in asset.Asset) (quote, error) {
	inDollars, err := q.quote(ctx, first, base, asset.USD)
	if err != nil {
		return quote{}, err
	}
	perDollar, err := q.quote(ctx, second, asset.USD, in)
	if err != nil {
		return quote{}, err
	}
	return inDollars.times(perDollar), nil
}
