package price

import (
	"context"
	"errors"
	"math/big"
	"slices"
	"time"

	"souk/agents/internal/asset"
	"souk/agents/internal/source"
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

// market is a service and the way to read it.
type market struct {
	name string
	read reader
}

var (
	coinMarkets = []market{{source.Coinbase, coinbaseSpot}, {source.Kraken, kraken}, {source.CoinGecko, coinGecko}}
	fiatMarkets = []market{{source.Frankfurter, frankfurter}, {source.Coinbase, coinbaseRates}}
)

// quote prices any pair at one market. Services list coins in currencies, so other pairs are turned round, or go
// through the dollar.
func (f Feed) quote(ctx context.Context, at market, base, in asset.Asset) (quote, error) {
	switch {
	case base.Fiat && !in.Fiat:
		turned, err := f.quote(ctx, at, in, base)
		if err != nil {
			return quote{}, err
		}
		return turned.inverse(), nil
	case !in.Fiat:
		return f.throughDollar(ctx, at, base, at, in)
	}
	direct, err := at.read(ctx, f.Sources.Get(at.name), base, in.Code)
	if errors.Is(err, source.ErrNotFound) && !base.Fiat && in != asset.USD {
		if crossed, err := f.throughDollar(ctx, at, base, fiatMarkets[0], in); err == nil {
			return crossed, nil
		}
	}
	return direct, err
}

func (f Feed) throughDollar(ctx context.Context, first market, base asset.Asset, second market, in asset.Asset) (quote, error) {
	inDollars, err := f.quote(ctx, first, base, asset.USD)
	if err != nil {
		return quote{}, err
	}
	perDollar, err := f.quote(ctx, second, asset.USD, in)
	if err != nil {
		return quote{}, err
	}
	return inDollars.times(perDollar), nil
}
