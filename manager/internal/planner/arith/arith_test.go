package arith

import (
	"strings"
	"testing"

	"souk/manager/internal/planner/lex"
)

func TestRead(t *testing.T) {
	for line := range strings.Lines(`(3+4)*5 => (3 + 4) * 5
		2(3+4) => 2 * (3 + 4)
		71+-3 => 71 + -3
		-2^2 => -2^2
		2^-1 => 2^(-1)
		2^3^2 => 2^3^2
		2**10 - 1 => 2^10 - 1
		6/2/3 => 6 / 2 / 3
		10 % 3 => 10 mod 3
		5! => 5!
		5x5 => 5 * 5
		4-pi => 4 - pi
		1½ + 2 => 1.5 + 2
		1 1/2 times 4 => (1 + 1 / 2) * 4
		1/2 divided by 3/4 => 1 / 2 / (3 / 4)
		sqrt(2)^2 => sqrt(2)^2
		sqrt 16 + 9 => sqrt(16) + 9
		max(1, 2) * min(3, 4) => max(1, 2) * min(3, 4)
		log2(8) => log(8, 2)
		log base 2 of 8 => log(8, 2)
		sin 30 degrees => sin(deg(30))
		the fifth root of 32 => root(32, 5)
		2 to the tenth power => 2^10
		2 to the power of 8 => 2^8
		negative five squared plus twelve squared => -5^2 + 12^2
		subtract 4 from 9 => 9 - 4
		3 less than 10 => 10 - 3
		divide 8 plus 4 by 2 => (8 + 4) / 2
		10 divided by half of 4 => 10 / (1 / 2 * 4)
		two thirds of 90 => 2 / 3 * 90
		2/3 of 90 => 2 / 3 * 90
		average of 3, 5 and 10 => avg(3, 5, 10)
		remainder when 17 is divided by 5 => 17 mod 5
		10 divided by 3 to 2 decimal places => round(10 / 3, 2)
		80 plus 15% => 80 * (1 + 15%)
		10% + 5% => 10% + 5%
		20 percent off 50 => 50 * (1 - 20%)
		what percent of 80 is 20 => 20 / 80 * 100
		45 out of 60 as a percentage => 45 / 60 * 100
		12 is 30% of what => 12 / 30%
		percent increase from 50 to 75 => (75 / 50 - 1) * 100
		tax on 45 dollars at 8 percent => 8% * 45
		split $120 three ways => 120 / 3
		area of a 12 by 9 foot room => 12 * 9
		5 apples plus 3 apples => 5 + 3
		3 hours plus 20 minutes =>
		area of 2 feet by 9 inches =>
		5 + 3 * =>
		(5 + 3 =>
		5 + 3 7 =>
		42 =>`) {
		request, want, _ := strings.Cut(line, "=>")
		problem, ok := Read(lex.Scan(strings.TrimSpace(request), lex.Speller{}))
		if want = strings.TrimSpace(want); ok != (want != "") || ok && problem.Expression != want {
			t.Errorf("%s: got %q, %v; want %q", strings.TrimSpace(request), problem.Expression, ok, want)
		}
		if ok && !IsNotation(lex.Scan(problem.Expression, lex.Speller{})) {
			t.Errorf("%q is not in the workers' notation", problem.Expression)
		}
	}
}

func TestIsNotationRefusesWords(t *testing.T) {
	for _, text := range []string{"", "BTC", "17", "two + 2", "5k + 1", "15% of 80", "2 +", "x + 1", "2 + 2 = 4"} {
		if IsNotation(lex.Scan(text, lex.Speller{})) {
			t.Errorf("%q passed", text)
		}
	}
}
