package calc

import (
	"context"
	"errors"
	"fmt"
	"math/big"
	"slices"

	"souk/internal/model/capability"
)

const (
	maxBits = maxDigits * 3322 / 1000
	// maxFactorial is a round number just under the last factorial within maxDigits.
	maxFactorial = 5900
	// maxRootDegree bounds the steps of an integer root, which grow with its degree.
	maxRootDegree = 1000
)

var errIrrational = errors.New("the value is no exact fraction, so it needs a scientific calculator")

// Exact evaluates an expression in fractions. It declines one whose value leaves them, such as sqrt(2).
func Exact(ctx context.Context, in capability.MathInput) (capability.MathOutput, error) {
	tree, err := parse(in.Expression)
	if err != nil {
		return decline(err)
	}
	value, err := evaluate(fractions{newMeter(ctx)}, tree)
	if err != nil {
		return decline(err)
	}
	out := present(value, true)
	if fraction := value.String(); out.Rounded && len(fraction) <= longestFraction {
		out.Fraction = fraction
	}
	return out, nil
}

// fractions computes exactly.
type fractions struct {
	work *meter
}

func (f fractions) Literal(text string) (*big.Rat, error) {
	value, ok := new(big.Rat).SetString(text)
	if !ok {
		return nil, fmt.Errorf("%.20q is not a number", text)
	}
	return f.bounded(value)
}

func (f fractions) Apply(op string, args []*big.Rat) (*big.Rat, error) {
	// A function of more arguments counts its further steps itself.
	if err := f.work.spend(fractionWork(args[:min(len(args), 2)]...)); err != nil {
		return nil, err
	}
	value, err := f.compute(op, args)
	if err != nil {
		return nil, err
	}
	return f.bounded(value)
}

func bits(value *big.Rat) int {
	return max(value.Num().BitLen(), value.Denom().BitLen())
}

// bounded also counts the work of making a value, which for a power or a factorial is not seen in its arguments.
func (f fractions) bounded(value *big.Rat) (*big.Rat, error) {
	if bits(value) > maxBits {
		return nil, errTooLarge
	}
	return value, f.work.spend(fractionWork(value))
}

func (f fractions) compute(op string, args []*big.Rat) (*big.Rat, error) {
	z := new(big.Rat)
	switch op {
	case "+":
		return z.Add(args[0], args[1]), nil
	case "-":
		return z.Sub(args[0], args[1]), nil
	case "*":
		return z.Mul(args[0], args[1]), nil
	case "/", "mod":
		if args[1].Sign() == 0 {
			return nil, errDivideByZero
		}
		if z.Quo(args[0], args[1]); op == "mod" {
			z.Sub(args[0], z.Mul(floor(z), args[1]))
		}
		return z, nil
	case "^":
		return f.power(args[0], args[1])
	case "root":
		if args[1].Sign() == 0 {
			return nil, errZerothRoot
		}
		return f.power(args[0], z.Inv(args[1]))
	case "!":
		return factorial(args[0])
	case "abs":
		return z.Abs(args[0]), nil
	case "floor":
		return floor(args[0]), nil
	case "ceil":
		return z.Neg(floor(z.Neg(args[0]))), nil
	case "round":
		return f.round(args[0], args[1])
	case "min":
		return slices.MinFunc(args, (*big.Rat).Cmp), nil
	case "max":
		return slices.MaxFunc(args, (*big.Rat).Cmp), nil
	case "avg":
		return f.mean(args)
	case "gcd", "lcm":
		return f.common(op, args)
	}
	return nil, errIrrational
}

func floor(x *big.Rat) *big.Rat {
	return new(big.Rat).SetInt(new(big.Int).Div(x.Num(), x.Denom()))
}

func smallInteger(x *big.Rat, limit int64) (n int64, ok bool) {
	n = x.Num().Int64()
	return n, x.IsInt() && x.Num().IsInt64() && -limit <= n && n <= limit
}

// round takes halves away from zero, as schools and shops do.
func (f fractions) round(x, places *big.Rat) (*big.Rat, error) {
	n, ok := smallInteger(places, maxDigits)
	if !ok {
		return nil, fmt.Errorf("round needs a whole number of places, at most %d", maxDigits)
	}
	scale := powerOfTen(int(n))
	if err := f.work.spend(fractionWork(x, scale)); err != nil {
		return nil, err
	}
	z := new(big.Rat).Abs(x)
	z = floor(z.Add(z.Mul(z, scale), big.NewRat(1, 2)))
	return z.Mul(z.Quo(z, scale), big.NewRat(int64(x.Sign()), 1)), nil
}

func factorial(x *big.Rat) (*big.Rat, error) {
	if !x.IsInt() || x.Sign() < 0 {
		return nil, errors.New("a factorial needs a whole number, zero or more")
	}
	n, ok := smallInteger(x, maxFactorial)
	if !ok {
		return nil, errTooLarge
	}
	return new(big.Rat).SetInt(new(big.Int).MulRange(1, n)), nil
}

func (f fractions) mean(args []*big.Rat) (*big.Rat, error) {
	sum := new(big.Rat)
	for _, arg := range args {
		if _, err := f.bounded(sum.Add(sum, arg)); err != nil {
			return nil, err
		}
	}
	return sum.Quo(sum, big.NewRat(int64(len(args)), 1)), nil
}

// common finds the greatest common divisor or the least common multiple.
func (f fractions) common(op string, args []*big.Rat) (*big.Rat, error) {
	result := new(big.Int).Abs(args[0].Num())
	for _, arg := range args {
		if !arg.IsInt() {
			return nil, fmt.Errorf("%s needs whole numbers", op)
		}
		if err := f.work.spend(sizeWork(result.BitLen() + bits(arg))); err != nil {
			return nil, err
		}
		divisor := new(big.Int).GCD(nil, nil, result, arg.Num())
		if op == "gcd" || divisor.Sign() == 0 {
			result = divisor
		} else if result.Abs(result.Mul(result, divisor.Quo(arg.Num(), divisor))).BitLen() > maxBits {
			return nil, errTooLarge
		}
	}
	return new(big.Rat).SetInt(result), nil
}

// power raises to a fraction: the root by its denominator, then the power by its numerator.
func (f fractions) power(base, exponent *big.Rat) (*big.Rat, error) {
	switch {
	case base.Sign() == 0 && exponent.Sign() < 0:
		return nil, errDivideByZero
	case base.Sign() < 0 && exponent.Denom().Bit(0) == 0:
		return nil, errNotReal
	}
	top, err := f.integerRoot(new(big.Int).Abs(base.Num()), exponent.Denom())
	if err != nil {
		return nil, err
	}
	bottom, err := f.integerRoot(base.Denom(), exponent.Denom())
	if err != nil {
		return nil, err
	}
	times := new(big.Int).Abs(exponent.Num())
	// Sized before it is computed, which is what stops 9^9^9.
	size := big.NewInt(int64(max(top.BitLen(), bottom.BitLen()) - 1))
	if size.Mul(size, times).Cmp(big.NewInt(maxBits)) > 0 {
		return nil, errTooLarge
	}
	result := new(big.Rat).SetFrac(new(big.Int).Exp(top, times, nil), new(big.Int).Exp(bottom, times, nil))
	if base.Sign() < 0 && times.Bit(0) == 1 {
		result.Neg(result)
	}
	if exponent.Sign() < 0 {
		result.Inv(result)
	}
	return result, nil
}

// integerRoot finds the whole root of x, if it has one, by Newton's method from above.
func (f fractions) integerRoot(x, degree *big.Int) (*big.Int, error) {
	if x.BitLen() <= 1 || degree.BitLen() == 1 {
		return x, nil
	}
	if degree.Cmp(big.NewInt(maxRootDegree)) > 0 {
		return nil, errIrrational
	}
	n := degree.Int64()
	lesser := big.NewInt(n - 1)
	root := new(big.Int).Lsh(big.NewInt(1), uint(int64(x.BitLen())/n+1))
	for {
		if err := f.work.spend(newtonWork(x.BitLen() + int(n))); err != nil {
			return nil, err
		}
		next := new(big.Int).Exp(root, lesser, nil)
		next.Quo(x, next).Add(next, new(big.Int).Mul(root, lesser)).Quo(next, degree)
		if next.Cmp(root) >= 0 {
			break
		}
		root = next
	}
	if new(big.Int).Exp(root, degree, nil).Cmp(x) != 0 {
		return nil, errIrrational
	}
	return root, nil
}
