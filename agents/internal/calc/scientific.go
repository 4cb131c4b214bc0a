package calc

import (
	"context"
	"errors"
	"fmt"
	"math/big"

	"github.com/cockroachdb/apd/v3"

	"souk/internal/model/capability"
)

const (
	// basePrecision is the digits of a first pass. The last guardDigits of any pass may hold rounding noise.
	basePrecision = 64
	guardDigits   = 16
	maxPrecision  = 600
	// maxSpan is how many powers of ten may lie between the largest and the smallest number in a calculation.
	maxSpan = 500
)

var errTooWide = fmt.Errorf("a number is too large or too small: sizes may span at most %d digits", maxSpan)

// Scientific evaluates an expression in long decimals, with roots, logarithms and trigonometry.
//
// A first pass learns how far apart in size the numbers are. A second one, if need be, carries enough digits for the
// smallest to survive beside the largest, so that (1e90 + pi) - 1e90 is pi.
func Scientific(ctx context.Context, in capability.MathInput) (capability.MathOutput, error) {
	tree, err := parse(in.Expression)
	if err != nil {
		return decline(err)
	}
	work := newMeter(ctx)
	for precision := int64(basePrecision); ; {
		pass := &decimals{Context: apd.BaseContext.WithPrecision(uint32(precision)), work: work}
		value, err := evaluate(pass, tree)
		needed := min(basePrecision-guardDigits+3*(pass.largest-pass.smallest), maxPrecision)
		if needed > precision && !errors.Is(err, errTooWide) && !errors.Is(err, errTooMuchWork) {
			precision = min(max(needed, 2*precision), maxPrecision)
			continue
		}
		if err != nil {
			return decline(err)
		}
		settled := pass.settle(value)
		if pass.err != nil {
			return decline(pass.err)
		}
		// A value that ends well short of the digits carried, as sin(deg(30)) does, is taken as exact.
		return present(toFraction(settled), settled.NumDigits() <= precision-2*guardDigits), nil
	}
}

// decimals computes at one precision. Its operations keep their first error in err.
type decimals struct {
	*apd.Context
	work *meter
	// largest and smallest are the extreme powers of ten seen.
	largest, smallest int64
	knownPi           *apd.Decimal
	err               error
}

func (d *decimals) Literal(text string) (*apd.Decimal, error) {
	value, _, err := apd.NewFromString(text)
	if err != nil {
		return nil, errTooWide
	}
	if value.Reduce(value); !value.IsZero() {
		d.smallest = min(d.smallest, int64(value.Exponent))
	}
	return d.measure(value)
}

func (d *decimals) Apply(op string, args []*apd.Decimal) (*apd.Decimal, error) {
	value := d.compute(op, args)
	if d.err != nil {
		return nil, d.err
	}
	return d.measure(value)
}

func (d *decimals) measure(value *apd.Decimal) (*apd.Decimal, error) {
	if !value.IsZero() {
		d.largest, d.smallest = max(d.largest, magnitude(value)), min(d.smallest, magnitude(value))
	}
	if d.largest-d.smallest > maxSpan {
		return nil, errTooWide
	}
	return value, nil
}

func (d *decimals) compute(op string, args []*apd.Decimal) *apd.Decimal {
	switch op {
	case "pi":
		return d.pi()
	case "e":
		return d.exp(one)
	case "+":
		return d.add(args[0], args[1])
	case "-":
		return d.sub(args[0], args[1])
	case "*":
		return d.mul(args[0], args[1])
	case "/":
		return d.quo(args[0], args[1])
	case "mod":
		times := d.exactly("floor", d.quo(args[0], args[1]))
		return d.sub(args[0], d.mul(times, args[1]))
	case "^":
		return d.pow(args[0], args[1])
	case "root":
		if args[1].IsZero() {
			return d.fail(errZerothRoot)
		}
		return d.pow(args[0], d.quo(one, args[1]))
	case "exp":
		return d.exp(args[0])
	case "ln":
		return d.ln(args[0])
	case "log":
		base := d.ln(args[1])
		if base.IsZero() {
			return d.fail(errLogDomain)
		}
		return d.quo(d.ln(args[0]), base)
	case "deg":
		return d.quo(d.mul(args[0], d.pi()), apd.New(180, 0))
	case "sin", "cos", "tan", "asin", "acos", "atan":
		return d.trigonometry(op, args[0])
	}
	return d.exactly(op, args...)
}

var (
	one  = apd.New(1, 0)
	two  = apd.New(2, 0)
	half = apd.New(5, -1)
)

// fail notes an error, and gives a harmless value for the rest of the operation to use.
func (d *decimals) fail(err error) *apd.Decimal {
	if d.err == nil {
		d.err = err
	}
	return one
}

// unary is the one way into the decimal library, so that no work goes uncounted.
func (d *decimals) unary(cost decimalWork, op func(z, x *apd.Decimal) (apd.Condition, error), x *apd.Decimal) *apd.Decimal {
	if err := d.work.spend(cost.at(int(d.Precision))); err != nil {
		return d.fail(err)
	}
	z := new(apd.Decimal)
	if _, err := op(z, x); err != nil {
		return d.fail(errTooWide)
	}
	return z
}

func (d *decimals) binary(cost decimalWork, op func(z, x, y *apd.Decimal) (apd.Condition, error), x, y *apd.Decimal) *apd.Decimal {
	return d.unary(cost, func(z, x *apd.Decimal) (apd.Condition, error) { return op(z, x, y) }, x)
}

// add gives zero where two values cancel down to rounding noise, so that 1/sin(pi) is a division by zero.
func (d *decimals) add(x, y *apd.Decimal) *apd.Decimal {
	sum := d.binary(stepWork, d.Add, x, y)
	if !x.IsZero() && magnitude(sum) < magnitude(x)-int64(d.Precision-guardDigits) {
		return new(apd.Decimal)
	}
	return sum
}

func (d *decimals) sub(x, y *apd.Decimal) *apd.Decimal {
	return d.add(x, new(apd.Decimal).Neg(y))
}

func (d *decimals) mul(x, y *apd.Decimal) *apd.Decimal {
	return d.binary(stepWork, d.Mul, x, y)
}

func (d *decimals) quo(x, y *apd.Decimal) *apd.Decimal {
	if y.IsZero() {
		return d.fail(errDivideByZero)
	}
	return d.binary(stepWork, d.Quo, x, y)
}

func (d *decimals) sqrt(x *apd.Decimal) *apd.Decimal {
	return d.unary(powerWork, d.Sqrt, x)
}

func (d *decimals) exp(x *apd.Decimal) *apd.Decimal {
	if new(apd.Decimal).Abs(x).Cmp(apd.New(maxSpan*23, -1)) > 0 { // e^2.3 is about 10.
		return d.fail(errTooWide)
	}
	return d.unary(expWork, d.Exp, x)
}

func (d *decimals) ln(x *apd.Decimal) *apd.Decimal {
	if x.Sign() <= 0 {
		return d.fail(errLogDomain)
	}
	if d.sub(x, one).IsZero() {
		return new(apd.Decimal)
	}
	return d.unary(lnWork, d.Ln, x)
}

func (d *decimals) pow(base, exponent *apd.Decimal) *apd.Decimal {
	switch {
	case exponent.IsZero():
		return one
	case base.IsZero() && exponent.Negative:
		return d.fail(errDivideByZero)
	case base.IsZero():
		return base
	case !base.Negative && exponent.Cmp(half) == 0:
		return d.sqrt(base)
	}
	if _, whole := smallInteger(toFraction(exponent), 2*maxSpan); whole {
		return d.binary(powerWork, d.Pow, base, exponent) // By multiplying, which leaves no noise in a result that fits.
	}
	result := d.exp(d.mul(exponent, d.ln(new(apd.Decimal).Abs(base))))
	if !base.Negative {
		return result
	}
	// A negative base has a real power only if the exponent is a fraction with an odd denominator.
	for denominator := int64(1); denominator < 100; denominator += 2 {
		if numerator := toFraction(d.settle(d.mul(exponent, apd.New(denominator, 0)))); numerator.IsInt() {
			if numerator.Num().Bit(0) == 1 {
				return new(apd.Decimal).Neg(result)
			}
			return result
		}
	}
	return d.fail(errNotReal)
}

// exactly does an operation that jumps at whole numbers, or needs them, on arguments freed of their noise.
func (d *decimals) exactly(op string, args ...*apd.Decimal) *apd.Decimal {
	exact := make([]*big.Rat, len(args))
	for i, arg := range args {
		exact[i] = toFraction(d.settle(arg))
	}
	value, err := fractions{d.work}.Apply(op, exact)
	if err != nil {
		return d.fail(err)
	}
	whole := func(n *big.Int) *apd.Decimal { return apd.NewWithBigInt(new(apd.BigInt).SetMathBigInt(n), 0) }
	return d.quo(whole(value.Num()), whole(value.Denom()))
}

// settle drops the digits that may be noise.
func (d *decimals) settle(x *apd.Decimal) *apd.Decimal {
	settled, _ := new(apd.Decimal).Reduce(d.unary(stepWork, d.WithPrecision(d.Precision-guardDigits/2).Round, x))
	return settled
}

// magnitude is the power of ten of a value's first digit.
func magnitude(x *apd.Decimal) int64 {
	return int64(x.Exponent) + x.NumDigits() - 1
}

func toFraction(x *apd.Decimal) *big.Rat {
	value := new(big.Rat).SetInt(x.Coeff.MathBigInt())
	if x.Negative {
		value.Neg(value)
	}
	return value.Mul(value, powerOfTen(int(x.Exponent)))
}
