package answer

import (
	"math/big"
	"strings"

	"souk/internal/model/capability"
	"souk/manager/internal/plan"
)

// shownDigits is how many significant digits a converted amount keeps, though never fewer than two decimals.
const shownDigits = 6

// multiply gives amount × price for reading, and says whether that is its exact value.
func multiply(amount, price capability.Decimal) (value string, exact, ok bool) {
	a, okAmount := plan.ParseDecimal(amount)
	p, okPrice := plan.ParseDecimal(price)
	if !okAmount || !okPrice {
		return "", false, false
	}
	value, exact = readable(a.Mul(a, p))
	return value, exact, true
}

// readable rounds a number for reading, and says whether that left it as it was.
func readable(value *big.Rat) (text string, exact bool) {
	whole, fraction, _ := strings.Cut(strings.TrimPrefix(value.FloatString(2*plan.MaxDecimalBytes), "-"), ".")
	places := max(2, shownDigits-len(whole))
	if whole == "0" {
		places = len(fraction) - len(strings.TrimLeft(fraction, "0")) + shownDigits
	}
	needed := len(strings.TrimRight(fraction, "0"))
	return value.FloatString(min(needed, places)), needed <= places
}
