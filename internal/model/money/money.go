// Package money holds amounts of a Stellar asset as integers.
package money

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
)

// Amount counts an asset's smallest unit, of which ten million make one USDC or one XLM. It is never negative.
// In JSON it is a decimal string of whole units: "0.001".
type Amount int64

const (
	// Micro is a millionth of a unit, in which the registry states prices.
	Micro Amount = 10
	// Unit is one whole USDC or XLM.
	Unit Amount = 10_000_000

	decimals = 7
)

// errOverflow reports an amount that Stellar's 64-bit balances cannot hold.
var errOverflow = errors.New("amount is too large")

// Parse reads a plain decimal such as "0.05". It refuses signs, exponents and anything it would have to round.
func Parse(text string) (Amount, error) {
	if strings.HasPrefix(text, "-") {
		return 0, fmt.Errorf("%.40q is negative", text)
	}
	whole, fraction, _ := strings.Cut(text, ".")
	if whole+fraction == "" || strings.Trim(whole+fraction, "0123456789") != "" {
		return 0, fmt.Errorf("%.40q is not a plain decimal amount such as 0.05", text)
	}
	fraction = strings.TrimRight(fraction, "0")
	if len(fraction) > decimals {
		return 0, fmt.Errorf("%.40q has more than %d decimal places", text, decimals)
	}
	units, err := strconv.ParseInt(whole+fraction+strings.Repeat("0", decimals-len(fraction)), 10, 64)
	if err != nil {
		return 0, fmt.Errorf("%.40q: %w", text, errOverflow)
	}
	return Amount(units), nil
}

// FromMicro converts a registry price.
func FromMicro(priceMicro int64) (Amount, error) {
	return Micro.Times(priceMicro)
}

// ToMicro converts to a registry price, which has one decimal place fewer.
func (a Amount) ToMicro() (int64, error) {
	if a%Micro != 0 {
		return 0, fmt.Errorf("%s has more than 6 decimal places", a)
	}
	return int64(a / Micro), nil
}

// Times multiplies by a count.
func (a Amount) Times(count int64) (Amount, error) {
	if count < 0 {
		return 0, fmt.Errorf("cannot multiply an amount by %d", count)
	}
	if count != 0 && int64(a) > math.MaxInt64/count {
		return 0, errOverflow
	}
	return a * Amount(count), nil
}

// Minus subtracts, stopping at zero.
func (a Amount) Minus(b Amount) Amount {
	return max(a-b, 0)
}

// Atomic is the count of smallest units, as x402 writes amounts.
func (a Amount) Atomic() string {
	return strconv.FormatInt(int64(a), 10)
}

// String gives whole units with no trailing zeros.
func (a Amount) String() string {
	if a < 0 && a != math.MinInt64 { // Only a difference in a report is ever negative.
		return "-" + (-a).String()
	}
	text := fmt.Sprintf("%d.%07d", a/Unit, a%Unit)
	return strings.TrimSuffix(strings.TrimRight(text, "0"), ".")
}

// MarshalText implements encoding.TextMarshaler.
func (a Amount) MarshalText() ([]byte, error) {
	return []byte(a.String()), nil
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (a *Amount) UnmarshalText(text []byte) (err error) {
	*a, err = Parse(string(text))
	return err
}
