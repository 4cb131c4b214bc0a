package exam

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"

	"souk/internal/market/trials/policy"
	"souk/internal/model/capability"
)

// Honest prices differ by exchange and by the minute, and a central bank's rate is a day old. Witnesses must agree more
// closely than that, so that an answer which is only at the edge of the spread is not called wrong.
const (
	honestSpread  = 1.05
	witnessSpread = 1.02
)

func pair(random *rand.Rand) Question {
	input := capability.PriceInput{Symbol: oneOf(random, "BTC", "ETH", "XLM", "SOL"), Currency: oneOf(random, "USD", "USD", "EUR")}
	if random.IntN(3) == 0 {
		input = capability.PriceInput{Symbol: oneOf(random, "EUR", "GBP"), Currency: oneOf(random, "USD", "JPY", "CAD")}
	}
	return ask(input, "")
}

// comparePrice passes a price that a witness bears out, and calls it wrong only against two who agree.
func comparePrice(_ context.Context, in Evidence) Mark {
	var witnessed, unproven []float64
	for _, other := range in.Others {
		if other.Witness {
			witnessed = append(witnessed, priceOf(other))
		} else {
			unproven = append(unproven, priceOf(other))
		}
	}
	price, support := priceOf(in.Answer), witnessed
	if len(witnessed) == 0 { // A new market has to start from somewhere.
		support = unproven
	}
	if slices.ContainsFunc(support, func(other float64) bool { return within(honestSpread, price, other) }) {
		return Mark{Verdict: policy.Passed}
	}
	slices.Sort(witnessed)
	for i := 1; i < len(witnessed); i++ {
		if within(witnessSpread, witnessed[i-1], witnessed[i]) {
			return Mark{policy.Wrong, fmt.Sprintf("it quoted %.8g, and two other workers %.8g and %.8g", price, witnessed[i-1], witnessed[i])}
		}
	}
	return Mark{policy.Unchecked, "too few other workers gave a price to compare it with"}
}

func priceOf(answer Answer) float64 {
	out, _ := capability.Decode[capability.PriceOutput](answer.Output)
	price, _ := strconv.ParseFloat(string(out.Price), 64)
	return price
}

func within(ratio, a, b float64) bool {
	return a/b <= ratio && b/a <= ratio
}
