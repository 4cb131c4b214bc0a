package tabular

import (
	"fmt"
	"math/big"
	"slices"
	"strings"

	"souk/internal/platform/table"
	"souk/manager/internal/planner/lex"
)

// maxTerms keeps an expression short enough to read. More values are first reduced in blocks.
const maxTerms = 40

// statistic is a figure over some values, and the expression for it.
type statistic struct {
	name    string
	phrases []string
	write   func(values []*big.Rat) string
	// pick is set if the figure is one of the values.
	pick func(values []*big.Rat) *big.Rat
}

var statistics = []statistic{
	{"Average", []string{"average|mean|avg"}, func(v []*big.Rat) string { return fmt.Sprintf("(%s) / %d", writeSum(v), len(v)) }, nil},
	{"Total", []string{"sum total|up?", "total", "add up"}, writeSum, nil},
	{"Median", []string{"median"}, func(v []*big.Rat) string {
		sorted := slices.SortedFunc(slices.Values(v), (*big.Rat).Cmp)
		return "avg(" + joinNumbers(sorted[(len(v)-1)/2:len(v)/2+1], ", ") + ")"
	}, nil},
	{"Highest", []string{"highest|maximum|max|largest|biggest"}, func(v []*big.Rat) string { return "max(" + joinNumbers(reduce(v, highest), ", ") + ")" }, highest},
	{"Lowest", []string{"lowest|minimum|min|smallest"}, func(v []*big.Rat) string { return "min(" + joinNumbers(reduce(v, lowest), ", ") + ")" }, lowest},
}

func statisticNamed(name string) statistic {
	return statistics[slices.IndexFunc(statistics, func(s statistic) bool { return s.name == name })]
}

func highest(values []*big.Rat) *big.Rat { return slices.MaxFunc(values, (*big.Rat).Cmp) }

func lowest(values []*big.Rat) *big.Rat { return slices.MinFunc(values, (*big.Rat).Cmp) }

func sum(values []*big.Rat) *big.Rat {
	total := new(big.Rat)
	for _, value := range values {
		total.Add(total, value)
	}
	return total
}

func writeSum(values []*big.Rat) string {
	return joinNumbers(reduce(values, sum), " + ")
}

func reduce(values []*big.Rat, of func(block []*big.Rat) *big.Rat) (reduced []*big.Rat) {
	for block := range slices.Chunk(values, max((len(values)+maxTerms-1)/maxTerms, 1)) {
		reduced = append(reduced, of(block))
	}
	return reduced
}

func joinNumbers(values []*big.Rat, between string) string {
	terms := make([]string, len(values))
	for i, value := range values {
		terms[i] = term(value)
	}
	return strings.Join(terms, between)
}

func term(value *big.Rat) string {
	if _, isDecimal := value.FloatPrec(); !isDecimal {
		return "(" + value.String() + ")"
	}
	if value.Sign() < 0 {
		return "(" + table.Decimal(value) + ")"
	}
	return table.Decimal(value)
}

func hasStatistic(words lex.Tokens) bool {
	return slices.ContainsFunc(statistics, func(s statistic) bool { return words.Has(s.phrases...) })
}

func mean(values []*big.Rat) *big.Rat {
	return new(big.Rat).Quo(sum(values), big.NewRat(int64(len(values)), 1))
}
