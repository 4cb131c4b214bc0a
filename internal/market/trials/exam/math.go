package exam

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"

	"souk/internal/model/capability"
)

// A result must be all but exact, unless it runs past two places; then a worker may round it to two. Values stay under
// 10^8, where a float's error is well below either margin.
const (
	exactMargin   = 1e-6
	roundedMargin = 0.005 + exactMargin
)

// basicSum keeps to the four operations and brackets.
func basicSum(random *rand.Rand) Question {
	a, b, c := amount(random), amount(random), float64(between(random, 2, 99))
	return oneOf(random,
		sum(a*c, "%v * %v", a, c),
		sum(c*b, "%v * %v", c, b),
		sum(a+b, "%v + %v", a, b),
		sum(a+c-b, "%v + %v - %v", a, c, b),
		sum((a+b)*c, "(%v + %v) * %v", a, b, c),
		sum(a*c-b, "%v * %v - %v", a, c, b),
		sum(a+b*c, "%v + %v * %v", a, b, c),
		sum(math.Ceil(a), "%v / %v", math.Ceil(a)*c, c),
	)
}

func anySum(random *rand.Rand) Question {
	if random.IntN(3) > 0 {
		return basicSum(random)
	}
	a, b, small := amount(random), float64(between(random, 2, 99)), float64(between(random, 2, 4))
	rate := float64(between(random, 2, 120)) / 2
	return oneOf(random,
		sum((a+b)/small, "(%v + %v) / %v", a, b, small),
		sum((a+b)/b, "%v / %v", math.Round((a+b)*100)/100, b),
		sum(rate/100*a, "%v%% * %v", rate, a),
		sum(a*(1+rate/100), "%v * (1 + %v%%)", a, rate),
		sum(math.Pow(b, small), "%v^%v", b, small),
		sum(math.Sqrt(a), "sqrt(%v)", a),
	)
}

// amount is a number such as people ask about: small or large, and now and then with cents.
func amount(random *rand.Rand) float64 {
	if random.IntN(4) == 0 {
		return float64(between(random, 101, 99_999)) / 100
	}
	return float64(between(random, 2, oneOf(random, 99, 999, 9_999)))
}

func sum(value float64, format string, numbers ...any) Question {
	expected := strconv.FormatFloat(math.Round(value*1e7)/1e7, 'f', -1, 64)
	return ask(capability.MathInput{Expression: fmt.Sprintf(format, numbers...)}, expected)
}

func checkSum(question Question, out capability.MathOutput) string {
	want, _ := strconv.ParseFloat(question.Expected, 64)
	got, _ := strconv.ParseFloat(string(out.Result), 64) // One too large reads as infinite, and so as wrong.
	margin := roundedMargin
	if math.Abs(want-math.Round(want*100)/100) < exactMargin {
		margin = exactMargin
	}
	if math.Abs(got-want) > margin {
		return fmt.Sprintf("it answered %.40s, and the result is %s", out.Result, question.Expected)
	}
	return ""
}
