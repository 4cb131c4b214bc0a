package calc

import (
	"errors"
	"fmt"
	"math/big"
	"strings"

	"souk/internal/model/capability"
)

var (
	errDivideByZero = errors.New("division by zero is undefined")
	errTooLarge     = fmt.Errorf("a number is too large or too small: it needs more than %d digits", maxDigits)
	errNotReal      = errors.New("an even root of a negative number is not a real number")
	errZerothRoot   = errors.New("there is no zeroth root")
	errLogDomain    = errors.New("a logarithm needs a number above zero, and a base above zero other than 1")
)

const (
	// shownDigits is how many significant digits a rounded result keeps, and fewestPlaces how many decimals at least.
	shownDigits  = 15
	fewestPlaces = 4
	// longestExact is how many decimals an exact result may show, leading zeros aside, before it is rounded.
	longestExact = 40
	// longestFraction is the longest fraction worth showing beside a rounded result.
	longestFraction = 80
)

// arithmetic is a way to compute with numbers of type N. Its methods are exported because the check for unused code
// does not follow calls through a generic interface.
type arithmetic[N any] interface {
	Literal(text string) (N, error)
	Apply(op string, args []N) (N, error)
}

func evaluate[N any](with arithmetic[N], tree *node) (value N, err error) {
	if tree.op == "" {
		return with.Literal(tree.number)
	}
	args := make([]N, len(tree.args))
	for i, arg := range tree.args {
		if args[i], err = evaluate(with, arg); err != nil {
			return value, err
		}
	}
	return with.Apply(tree.op, args)
}

func decline(err error) (capability.MathOutput, error) {
	return capability.MathOutput{}, capability.Decline("%v", err)
}

// present writes a value as a plain decimal: whole if it is exact and ends soon enough, and else rounded.
func present(value *big.Rat, exact bool) capability.MathOutput {
	lead := leadingPower(value)
	if places, ends := value.FloatPrec(); exact && ends && places+min(lead+1, 0) <= longestExact {
		return capability.MathOutput{Result: capability.Decimal(value.FloatString(places))}
	}
	text := value.FloatString(max(shownDigits-1-lead, fewestPlaces))
	text = strings.TrimSuffix(strings.TrimRight(text, "0"), ".")
	return capability.MathOutput{Result: capability.Decimal(text), Rounded: true}
}

// leadingPower is the power of ten of a value's first digit.
func leadingPower(value *big.Rat) int {
	size := new(big.Rat).Abs(value)
	power := len(size.Num().String()) - len(size.Denom().String())
	if size.Cmp(powerOfTen(power)) < 0 {
		power--
	}
	return power
}

func powerOfTen(n int) *big.Rat {
	power := new(big.Rat).SetInt(new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(max(n, -n))), nil))
	if n < 0 {
		return power.Inv(power)
	}
	return power
}
