package acceptance

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"souk/internal/model/capability"
	"souk/internal/platform/asset"
)

func checkPrice(in capability.PriceInput, out capability.PriceOutput) error {
	in.Currency = cmp.Or(strings.TrimSpace(in.Currency), asset.USD.Code)
	if !mayBe(in.Symbol, out.Symbol) || !mayBe(in.Currency, out.Currency) {
		return fmt.Errorf("it prices %q in %q, and %q in %q was asked for", out.Symbol, out.Currency, in.Symbol, in.Currency)
	}
	return cmp.Or(checkValue(in, out), checkDay(in, out))
}

// mayBe says whether the asset that an output names can be the one that was asked for.
func mayBe(asked, given string) bool {
	asked, given = strings.TrimSpace(asked), strings.TrimSpace(given)
	wanted, err := asset.Resolve(asked)
	got, _ := asset.Resolve(given)
	switch {
	case strings.EqualFold(asked, given), err == nil && wanted == got:
		return true
	case err == nil && (wanted.Fiat || wanted.Name != "" || wanted.Code == asked):
		return false
	}
	// A name that we do not know may have any ticker, but not that of a coin that we do know.
	return got.Name == ""
}

func checkValue(in capability.PriceInput, out capability.PriceOutput) error {
	if in.Amount != "" && out.Value == "" {
		return fmt.Errorf(`it has no "value" for the amount %s`, in.Amount)
	}
	const floatNoise = 1e-9
	asked := cmp.Or(in.Amount, "1")
	amount := number(asked)
	if out.Amount != "" && !within(floatNoise*amount, number(out.Amount), amount) {
		return fmt.Errorf("it converts %.60q, and %s was asked for", out.Amount, asked)
	}
	// The value may be rounded, or come from a price that was then rounded. Only cents may cost more than 1% of it.
	const cent, mostShare = 0.01, 0.01
	product := amount * number(out.Price)
	margin := min(lastPlace(out.Value)+amount*lastPlace(out.Price), mostShare*product)
	if place := lastPlace(out.Value); place <= cent {
		margin = max(margin, place)
	}
	if out.Value != "" && !within(margin+floatNoise*product, number(out.Value), product) {
		return fmt.Errorf(`its "value" of %.60q is not %s times its price`, out.Value, asked)
	}
	return nil
}

// number gives NaN, which is within no margin, for a text that is no finite number.
func number(text capability.Decimal) float64 {
	value, err := strconv.ParseFloat(string(text), 64)
	if err != nil || math.IsInf(value, 0) {
		return math.NaN()
	}
	return value
}

func within(margin, a, b float64) bool {
	return !math.IsInf(b, 0) && math.Abs(a-b) <= margin
}

// lastPlace is what one unit of a decimal's last digit is worth.
func lastPlace(text capability.Decimal) float64 {
	_, decimals, _ := strings.Cut(string(text), ".")
	return math.Pow10(-len(decimals))
}

// checkDay takes the price's day from "date", or else from "asOf". Both count, since a worker that repeats its input's
// fields has a "date" without having read it.
func checkDay(in capability.PriceInput, out capability.PriceOutput) error {
	if in.Date == "" {
		return nil
	}
	asked, _ := dayOf(in.Date)
	asOf, hasAsOf := dayOf(out.AsOf)
	day, hasDay := dayOf(cmp.Or(out.Date, out.AsOf))
	earliest := asked.AddDate(0, 0, -capability.MaxCarriedDays)
	switch {
	case !hasAsOf || !hasDay:
		return errors.New(`a past price needs its day in "asOf", and in "date" if it has one`)
	case day.After(asked), day.Before(earliest), day.Before(asked) && (isCoin(in.Symbol) || isCoin(in.Currency)): // Coins trade every day.
		return fmt.Errorf("it gives the price of %s, and that of %s was asked for", day.Format(time.DateOnly), in.Date)
	case asOf.After(asked), asOf.Before(earliest):
		return fmt.Errorf("its price is as of %s, and that of %s was asked for", asOf.Format(time.DateOnly), in.Date)
	}
	return nil
}

// dayOf reads the date with which a time begins.
func dayOf(text string) (time.Time, bool) {
	day, err := time.Parse(time.DateOnly, text[:min(len(text), len(time.DateOnly))])
	return day, err == nil
}

func isCoin(name string) bool {
	_, known := asset.Coin(name)
	return known
}
