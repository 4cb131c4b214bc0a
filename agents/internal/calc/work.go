package calc

import (
	"context"
	"errors"
	"math/big"
)

// maxWork bounds a calculation. A declined job is free, so this is what a stranger can make the node do for nothing.
//
// Work is counted from the sizes of the numbers and not timed, so an expression has the same outcome on every machine.
// The weights are fitted so that a unit takes about a microsecond; BenchmarkLaborious shows how well.
const maxWork = 150_000

var errTooMuchWork = errors.New("the calculation is too much work for one job; split it, or use numbers that differ less in size")

// meter counts the work of one job.
type meter struct {
	ctx  context.Context
	left int
}

func newMeter(ctx context.Context) *meter {
	return &meter{ctx: ctx, left: maxWork}
}

func (m *meter) spend(work int) error {
	if m.left -= work; m.left < 0 {
		return errTooMuchWork
	}
	if m.ctx.Err() != nil {
		return errors.New("the calculation takes too long")
	}
	return nil
}

// sizeWork is that of bringing a fraction of so many bits to its lowest terms, which outweighs the rest of a step.
func sizeWork(bits int) int {
	words := bits / 64
	return 1 + words/2 + words*words/800
}

func fractionWork(values ...*big.Rat) int {
	bits := 0
	for _, value := range values {
		bits += value.Num().BitLen() + value.Denom().BitLen()
	}
	return sizeWork(bits)
}

// newtonWork is that of one step towards a root, which only multiplies and divides.
func newtonWork(bits int) int {
	return 1 + sizeWork(bits)/8
}

// decimalWork is the work of an operation on decimals: a fixed part, and one that grows with the square of the digits.
type decimalWork struct {
	fixed, squareDivisor int
}

var (
	stepWork  = decimalWork{2, 20_000}
	powerWork = decimalWork{50, 2000}
	expWork   = decimalWork{50, 36}
	lnWork    = decimalWork{50, 8}
)

func (w decimalWork) at(precision int) int {
	return w.fixed + precision*precision/w.squareDivisor
}
