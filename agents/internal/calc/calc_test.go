package calc

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"souk/internal/model/capability"
)

type solver func(context.Context, capability.MathInput) (capability.MathOutput, error)

var both = map[string]solver{"exact": Exact, "scientific": Scientific}

// solve marks a rounded result with "~", and gives a refusal's reason after "declined: ".
func solve(with solver, expression string) string {
	out, err := with(context.Background(), capability.MathInput{Expression: expression})
	if declined, ok := errors.AsType[*capability.Declined](err); ok {
		return "declined: " + declined.Reason
	}
	if err := errors.Join(err, out.Check()); err != nil {
		return "failed: " + err.Error()
	}
	if out.Rounded {
		return "~" + string(out.Result)
	}
	return string(out.Result)
}

func TestBothWorkersAgree(t *testing.T) {
	for expression, want := range map[string]string{
		"17.5% of 2480": "434", "0.1 + 0.2": "0.3", "71+-3": "68", "+9+3": "12", ".5*4": "2", "5 - 5": "0", "-0": "0",
		"2+3*4": "14", "2^3^2": "512", "-2^2": "-4", "(-2)^3": "-8", "2^-2": "0.25", "2**10": "1024", "0^0": "1", "0^5": "0",
		"6 × 7 − 4 ÷ 2": "40", "3 x 4": "12", "3x4": "12", "1,234.5 * 2 =": "2469", "$1,000,000 / 8": "125000", "1e3+1": "1001",
		"2(3+4)": "14", "(1+1)(2+2)": "8", "5²+2⁻¹": "25.5", "√16 + 1": "5", "SQRT(2.25)": "1.5", "[1+2]*{3}": "9", "010+1": "11",
		"5!": "120", "0!": "1", "25!": "15511210043330985984000000", "10 mod 3": "1", "10 % 3": "1", "-7 mod 3": "2", "5.5 mod 2": "1.5",
		"50% - 1": "-0.5", "cbrt(-27)": "-3", "root(32, 5)": "2", "8^(2/3)": "4", "(-8)^(1/3)": "-2", "abs(-3)": "3", "sqrt(0)": "0",
		"round(2.5)": "3", "round(-2.5)": "-3", "round(2.675, 2)": "2.68", "round(1250, -2)": "1300", "floor(-1.5)": "-2", "ceil(1.2)": "2",
		"max(1,234)": "234", "max(1,200, 950)": "1200", "sqrt(10,000)": "100", "min(3, -1, 2)": "-1", "avg(1,2,6)": "3",
		"gcd(12, 18)": "6", "lcm(4, -6, 10)": "60", "lcm(0, 0)": "0", "1/3*3": "1", "floor(1/3*3)": "1",
		"1/3": "~0.333333333333333", "-200/3": "~-66.6666666666667", "1/3e20": "~0.00000000000000000000333333333333333",
		"1e20/3": "~33333333333333333333.3333", "1000*1.05^30": "~4321.94237515066", "1+1e-50": "~1",
		"9007199254740993+2": "9007199254740995", "2^200": "1606938044258990275541962092341162602522202993782792835301376",
		"(1e90+1)-1e90": "1", "2^200 mod 7": "4", "1^(10^30)": "1",
	} {
		for name, with := range both {
			if got := solve(with, expression); got != want {
				t.Errorf("%s: %s = %s, want %s", name, expression, got, want)
			}
		}
	}
}

func TestOnlyTheScientificWorkerLeavesFractions(t *testing.T) {
	for expression, want := range map[string]string{
		"sqrt(2)": "~1.4142135623731", "2pi": "~6.28318530717959", "e": "~2.71828182845905", "ln(e^2)": "2", "ln(1)": "0",
		"log(1000)": "3", "log(81, 3)": "4", "log2(1024)": "10", "log10(0.01)": "-2", "exp(0)": "1", "sqrt(2)^2": "2",
		"sin(deg(30))": "0.5", "cos(60°)": "0.5", "tan(pi/4)": "1", "sin(pi)": "0", "cos(pi)": "-1", "cos(pi/2)": "0", "sin(0)": "0",
		"asin(1)*2/pi": "1", "acos(1)": "0", "acos(-1)": "~3.14159265358979", "atan(1e30)": "~1.5707963267949",
		"round(pi, 2)": "3.14", "floor(sqrt(3)^2)": "3", "(1e90+pi)-1e90": "~3.14159265358979", "sin(1e22)": "~-0.852200849767189",
		"1+exp(-200)": "~1", "(1+1e-80)^1e80*pi/pi": "~2.71828182845905", "sin(1e100)": "~-0.372376123661277",
	} {
		if got := solve(Scientific, expression); got != want {
			t.Errorf("%s = %s, want %s", expression, got, want)
		}
		if got := solve(Exact, expression); !strings.HasPrefix(got, "declined: ") {
			t.Errorf("exact: %s = %s, want a refusal", expression, got)
		}
	}
}

func TestExactGivesFractionsAndHugeNumbers(t *testing.T) {
	out, err := Exact(t.Context(), capability.MathInput{Expression: "1/3 + 1/4"})
	if err != nil || out.Fraction != "7/12" {
		t.Errorf("got %+v, %v", out, err)
	}
	if got := solve(Exact, "1000!"); len(got) != 2568 || !strings.HasPrefix(got, "402387260077") {
		t.Errorf("1000! = %.20s…, of %d digits", got, len(got))
	}
}

func TestRefusalsNameTheCause(t *testing.T) {
	refusals := map[string]string{
		"1/0": "division by zero", "1/(2-2)": "division by zero", "5 mod 0": "division by zero", "0^-1": "division by zero",
		"1/(1/3*3-1)": "division by zero", "9^9^9": "too large", "9^9^9^9": "too large", "0.5^1e9": "too large", "99999!": "too large",
		"1e999999999": "too large", "sqrt(-1)": "not a real", "2.5!": "whole number", "root(4, 0)": "zeroth", "gcd(1.5, 2)": "whole",
		"2 +": "expected a number", "(1": "closing bracket", "1)": "expected an operator", "2 3": "expected an operator", "=": "expected a number",
		"1,5+1": "expected an operator", "1.2.3": "expected an operator", "2y+1": "no known function", "1 & 2": "not part of",
		"sqrt(1, 2)": "cannot take 2", "5!!": "ambiguous", "max(1,000,2)": "thousands",
		strings.Repeat("(", 4000) + "1" + strings.Repeat(")", 4000): "nests", strings.Repeat("-", 9000) + "1": "nests",
		strings.Repeat("2^", 4000) + "2": "nests", strings.Repeat("9e999*", 1000) + "1": "too large",
	}
	for expression, want := range refusals {
		for name, with := range both {
			if got := solve(with, expression); !strings.HasPrefix(got, "declined: ") || !strings.Contains(got, want) {
				t.Errorf("%s: %.30s gave %.80s, want a refusal with %q", name, expression, got, want)
			}
		}
	}
	for expression, want := range map[string]string{
		"tan(pi/2)": "undefined", "1/sin(pi)": "division by zero", "ln(0)": "logarithm", "log(2, 1)": "logarithm", "asin(2)": "from -1 to 1",
	} {
		if got := solve(Scientific, expression); !strings.Contains(got, want) {
			t.Errorf("%s gave %s, want a refusal with %q", expression, got, want)
		}
	}
}

// repeated fills most of the longest expression that a worker takes.
func repeated(start, term string) string {
	return start + strings.Repeat(term, (9900-len(start))/len(term))
}

// laborious are short of every limit but that on work.
var laborious = []struct{ worker, expression string }{
	{"scientific", "1e250+1e-240" + strings.Repeat("+2^pi", 180)},
	{"scientific", repeated("1", "+2^pi")},
	{"scientific", repeated("1e250+1e-240", "+ln 3")},
	{"scientific", repeated("1e250+1e-240", "+e")},
	{"scientific", repeated("1e250+1e-240", "+tan 1")},
	{"scientific", repeated("1e250+1e-240", "+acos .3")},
	{"scientific", repeated("1e250+1e-240", "+(-2)^(1/97)")},
	{"scientific", repeated("1e250+1e-240", "+1.01^999")},
	{"scientific", repeated("1e250+1e-240", "+sqrt 2")},
	{"scientific", repeated("1e250+1e-240", "+round(1/3,19000)")},
	{"exact", repeated("0", "+5900!*0")},
	{"exact", repeated("0", "+1e19999*0")},
	{"exact", repeated("0", "+(3/7)^23000*0")},
	{"exact", repeated("(3/7)^23000", "*1")},
	{"exact", repeated("0", "+root(3^41000,1000)")},
	{"exact", repeated("0", "+sqrt(3^41000)")},
	{"exact", repeated("0", "+round(1,19000)")},
	{"exact", repeated("avg((3/7)^23000", ",1") + ")"},
	{"exact", repeated("0", "+gcd(3^41000,7^23000)")},
}

func TestWorkIsBounded(t *testing.T) {
	for _, c := range laborious {
		if got := solve(both[c.worker], c.expression); !strings.Contains(got, "too much work") {
			t.Errorf("%s: %.40s gave %.80s", c.worker, c.expression, got)
		}
	}
}

func BenchmarkLaborious(b *testing.B) {
	for _, c := range laborious {
		b.Run(fmt.Sprintf("%s:%.30s", c.worker, c.expression), func(b *testing.B) {
			for b.Loop() {
				solve(both[c.worker], c.expression)
			}
		})
	}
}

func TestLongOrdinarySumsAreWithinTheBound(t *testing.T) {
	series := func(format string, terms int) string {
		var sum strings.Builder
		for n := 1; n <= terms; n++ {
			fmt.Fprintf(&sum, format, n)
		}
		return sum.String()
	}
	for _, c := range []struct{ worker, expression, want string }{
		{"exact", strings.Repeat("+1", 4900), "4900"},
		{"scientific", strings.Repeat("+1", 4900), "4900"},
		{"exact", "avg(7" + strings.Repeat(",7", 4900) + ")", "7"},
		{"exact", series("+1/%d", 1000), "~7.48547086055034"},
		{"exact", series("+500/1.005^%d", 360), "~83395.807196"},
		{"scientific", series("+500/1.005^%d", 360), "~83395.807196"},
		{"exact", "1000*(1+0.05/365)^3650", "~1648.66481"},
		{"exact", "5900!/5899!", "5900"},
		{"scientific", series("+sqrt(%d)", 500), "~7464.534242"},
		{"scientific", series("+ln(%d)", 100), "~363.739375555563"},
		{"scientific", series("+sin(%d)", 100), "~-0.12717101366"},
		{"scientific", "1e250+1e-240+2^pi-1e250", "~8.82497782707629"},
	} {
		if got := solve(both[c.worker], c.expression); !strings.HasPrefix(got, c.want) {
			t.Errorf("%s: %.40s gave %.80s, want %s", c.worker, c.expression, got, c.want)
		}
	}
}

func TestACancelledJobStops(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for name, with := range both {
		if _, err := with(ctx, capability.MathInput{Expression: "1+1"}); err == nil {
			t.Errorf("%s went on", name)
		}
	}
}

func TestFunctionsMatchFloatingPoint(t *testing.T) {
	functions := map[string]func(float64) float64{
		"sin": math.Sin, "cos": math.Cos, "tan": math.Tan, "atan": math.Atan, "asin": math.Asin, "acos": math.Acos,
		"exp": math.Exp, "ln": math.Log, "sqrt": math.Sqrt, "cbrt": math.Cbrt,
	}
	for name, function := range functions {
		for _, x := range []float64{-40.5, -2, -0.75, 0.001, 0.3, 0.999, 1, 3, 77.7} {
			got, want := solve(Scientific, fmt.Sprintf("%s(%v)", name, x)), function(x)
			value, err := strconv.ParseFloat(strings.TrimPrefix(got, "~"), 64)
			if (err != nil) != math.IsNaN(want) || math.Abs(value-want) > 1e-12*math.Abs(want) {
				t.Errorf("%s(%v) = %s, want %v", name, x, got, want)
			}
		}
	}
}

func TestAnyTokensGiveAResultOrARefusal(t *testing.T) {
	pieces := rapid.SampledFrom(strings.Fields("0 1 2 7 0.5 99 + - * / ^ ( ) ( ) % ! , mod pi sqrt round( max( ln tan"))
	rapid.Check(t, func(t *rapid.T) {
		expression := strings.Join(rapid.SliceOfN(pieces, 1, 7).Draw(t, "tokens"), " ")
		for name, with := range both {
			if got := solve(with, expression); strings.HasPrefix(got, "failed") {
				t.Fatalf("%s: %s: %s", name, expression, got)
			}
		}
	})
}
