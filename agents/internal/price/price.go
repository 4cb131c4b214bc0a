// Package price quotes coins and currencies in one another.
package price

import (
	"cmp"
	"context"
	"fmt"
	"math/big"
	"slices"
	"strings"
	"time"

	"souk/agents/internal/source"
	"souk/internal/model/capability"
	"souk/internal/platform/asset"
)

// shownDigits is the significant digits of a rate that does not end, such as an inverse.
const shownDigits = 12

// firstYear is earlier than any source's history. It also keeps the year 1, the zero time, from meaning the present.
const firstYear = 1900

// tolerance is the ratio beyond which two sources disagree.
var tolerance = big.NewRat(105, 100)

// Feed reads prices from a node's sources.
type Feed struct {
	Sources *source.Catalog
}

// Spot asks one source: Coinbase for a coin, and Frankfurter between currencies.
func (f Feed) Spot(ctx context.Context, in capability.PriceInput) (capability.PriceOutput, error) {
	return f.price(ctx, in, 1)
}

// Median asks every source at once, and takes the median of those that answer and agree.
func (f Feed) Median(ctx context.Context, in capability.PriceInput) (capability.PriceOutput, error) {
	return f.price(ctx, in, len(coinMarkets))
}

func (f Feed) price(ctx context.Context, in capability.PriceInput, mostMarkets int) (out capability.PriceOutput, err error) {
	base, currency, err := readPair(in)
	if err != nil {
		return out, capability.Decline("%v", err)
	}
	q, asked, advice := quoter{sources: f.Sources}, base.Code+" in "+currency.Code, "; try again shortly"
	if in.Date != "" {
		if q.day, err = time.Parse(time.DateOnly, in.Date); err != nil || q.day.Year() < firstYear {
			return out, capability.Decline("no source has prices for %s", in.Date)
		}
		asked, advice = asked+" on "+in.Date, ""
	}
	markets := q.markets(base, currency)
	markets = markets[:min(mostMarkets, len(markets))]
	quotes, failures := source.AskAll(ctx, markets, func(ctx context.Context, at market) (quote, error) {
		return q.quote(ctx, at, base, currency)
	}, func(quotes []quote) bool {
		agreed, _ := splitOutliers(quotes)
		return 2*len(agreed) >= len(markets)
	})
	notes := source.Explain(failures)
	if len(quotes) == 0 {
		return out, capability.Decline("no price for %s (%s)", asked, strings.Join(notes, "; "))
	}
	agreed, outliers := splitOutliers(quotes)
	if len(agreed) <= len(outliers) {
		return out, capability.Decline("the sources disagree on %s (%s)%s", asked, describe(quotes), advice)
	}
	if len(outliers) > 0 {
		notes = append(notes, "left out as an outlier: "+describe(outliers))
	}
	notes = slices.Concat(notes, renaming(in.Symbol, base), renaming(in.Currency, currency))
	middle := median(agreed)
	out = present(middle, in.Amount)
	out.Symbol, out.Currency, out.Date, out.Notes = base.Code, currency.Code, in.Date, notes
	if middle.at.Before(q.day) {
		carried := middle.at.Format(time.DateOnly)
		out.Notes = append(out.Notes, fmt.Sprintf("central banks gave no rate on %s, so that of %s is used", in.Date, carried))
		if base.Fiat && currency.Fiat {
			out.Date = carried
		}
	}
	if len(agreed) > 1 {
		out.Source = "median of " + out.Source
	}
	return out, nil
}

func readPair(in capability.PriceInput) (base, currency asset.Asset, err error) {
	if base, err = asset.Resolve(in.Symbol); err != nil {
		return base, currency, err
	}
	if currency, err = asset.Resolve(cmp.Or(strings.TrimSpace(in.Currency), asset.USD.Code)); err == nil && base == currency {
		err = fmt.Errorf("one %s is always one %[1]s; name another currency to price it in", base.Code)
	}
	return base, currency, err
}

// renaming explains an answer under another ticker than the one asked for.
func renaming(asked string, coin asset.Asset) []string {
	if coin.Former == "" || strings.EqualFold(strings.Trim(asked, " $"), coin.Code) {
		return nil
	}
	return []string{coin.Former + " was renamed " + coin.Code}
}

func byRate(quotes []quote) []quote {
	return slices.SortedFunc(slices.Values(quotes), func(a, b quote) int { return a.rate.Cmp(b.rate) })
}

// splitOutliers parts the quotes that are near the middle one from those that are not.
func splitOutliers(quotes []quote) (agreed, outliers []quote) {
	middle := byRate(quotes)[len(quotes)/2].rate
	low, high := new(big.Rat).Quo(middle, tolerance), new(big.Rat).Mul(middle, tolerance)
	for _, q := range quotes {
		if q.rate.Cmp(low) < 0 || q.rate.Cmp(high) > 0 {
			outliers = append(outliers, q)
		} else {
			agreed = append(agreed, q)
		}
	}
	return agreed, outliers
}

func median(quotes []quote) quote {
	sorted := byRate(quotes)
	rate := new(big.Rat).Add(sorted[(len(sorted)-1)/2].rate, sorted[len(sorted)/2].rate)
	return combine(rate.Quo(rate, big.NewRat(2, 1)), quotes...)
}

func describe(quotes []quote) string {
	parts := make([]string, len(quotes))
	for i, q := range quotes {
		name, _, _ := strings.Cut(q.credits[0], " (")
		parts[i] = fmt.Sprintf("%s says %s", name, decimal(shorten(q.rate)))
	}
	return strings.Join(parts, ", ")
}

// present multiplies the amount by the price as shown, so that a reader can check the value.
func present(q quote, amount capability.Decimal) capability.PriceOutput {
	rate := shorten(q.rate)
	out := capability.PriceOutput{Price: decimal(rate), Source: strings.Join(q.credits, ", "), AsOf: q.at.UTC().Format(time.RFC3339)}
	if count, ok := new(big.Rat).SetString(string(amount)); ok {
		out.Amount, out.Value = amount, decimal(count.Mul(count, rate))
	}
	return out
}

// shorten keeps a source's own figure whole, and rounds a longer one that was worked out.
func shorten(rate *big.Rat) *big.Rat {
	if places, ends := rate.FloatPrec(); ends && places <= shownDigits {
		return rate
	}
	rounded, _ := new(big.Rat).SetString(new(big.Float).SetRat(rate).Text('e', shownDigits-1))
	return rounded
}

func decimal(value *big.Rat) capability.Decimal {
	places, _ := value.FloatPrec()
	return capability.Decimal(value.FloatString(places))
}

// Probe asks one price source for a rate that it is sure to have.
func (f Feed) Probe(ctx context.Context, name string) error {
	base, _ := asset.Resolve("BTC")
	markets := slices.Concat(coinMarkets, fiatMarkets)
	if name == source.Frankfurter {
		base, _ = asset.Resolve("EUR")
	}
	_, err := quoter{sources: f.Sources}.quote(ctx, markets[slices.IndexFunc(markets, func(m market) bool { return m.name == name })], base, asset.USD)
	return err
}
