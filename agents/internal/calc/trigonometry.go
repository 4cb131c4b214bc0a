package calc

import (
	"errors"
	"fmt"

	"github.com/cockroachdb/apd/v3"
)

func (d *decimals) trigonometry(op string, x *apd.Decimal) *apd.Decimal {
	rightAngle := d.quo(d.pi(), two)
	switch op {
	case "sin":
		return d.sin(x)
	case "cos":
		return d.sin(d.add(x, rightAngle))
	case "tan":
		cos := d.sin(d.add(x, rightAngle))
		if cos.IsZero() {
			return d.fail(errors.New("the tangent of a right angle is undefined"))
		}
		return d.quo(d.sin(x), cos)
	case "atan":
		return d.atan(x)
	}
	cosSquared := d.sub(one, d.mul(x, x))
	if cosSquared.Sign() < 0 {
		return d.fail(fmt.Errorf("%s needs a number from -1 to 1", op))
	}
	asin := d.mul(two, d.atan(d.quo(x, d.add(one, d.sqrt(cosSquared)))))
	if op == "acos" {
		return d.sub(rightAngle, asin)
	}
	return asin
}

func (d *decimals) pi() *apd.Decimal {
	if d.knownPi == nil {
		d.knownPi = d.mul(apd.New(4, 0), d.atan(one))
	}
	return d.knownPi
}

// sin takes away whole half turns, and sums Taylor's series for the rest.
func (d *decimals) sin(x *apd.Decimal) *apd.Decimal {
	halfTurns := d.exactly("round", d.quo(x, d.pi()), new(apd.Decimal))
	x = d.sub(x, d.mul(halfTurns, d.pi()))
	if magnitude(x) > 0 && !x.IsZero() { // Too few digits to place the angle; a finer pass follows.
		return d.fail(errors.New("the angle is too large"))
	}
	if toFraction(halfTurns).Num().Bit(0) == 1 {
		x = new(apd.Decimal).Neg(x)
	}
	return d.oddSeries(x, func(n int64) (int64, int64) { return 1, n * (n - 1) })
}

// atan halves the angle three times, so that Gregory's series converges quickly.
func (d *decimals) atan(x *apd.Decimal) *apd.Decimal {
	for range 3 {
		x = d.quo(x, d.add(one, d.sqrt(d.add(one, d.mul(x, x)))))
	}
	return d.mul(apd.New(8, 0), d.oddSeries(x, func(n int64) (int64, int64) { return n - 2, n }))
}

// oddSeries sums x − ax³ + bx⁵ − …, where ratio gives the coefficient of xⁿ over the one before.
func (d *decimals) oddSeries(x *apd.Decimal, ratio func(n int64) (over, under int64)) *apd.Decimal {
	sum, term := x, x
	step := new(apd.Decimal).Neg(d.mul(x, x))
	for n := int64(3); d.err == nil && !term.IsZero() && magnitude(term) > magnitude(x)-int64(d.Precision); n += 2 {
		over, under := ratio(n)
		term = d.quo(d.mul(d.mul(term, step), apd.New(over, 0)), apd.New(under, 0))
		sum = d.add(sum, term)
	}
	return sum
}
