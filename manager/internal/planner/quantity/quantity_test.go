package quantity

import (
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"souk/internal/model/capability"
	"souk/manager/internal/plan"
	"souk/manager/internal/planner/lex"
)

var samples = map[string]string{
	"Number": "0|1|2|3|7.5|12|250|2024", "Slashed": "3/4", "Ordinal": "5th", "Denominator": "half|thirds", "Scale": "million", "AnyOne": "one",
	"Currency": "btc|eth|euros|usd|pounds|$", "Place": "japan", "Subunit": "sats|cents", "UnitName": "km|kg|hours|days|years|months|f|mph",
	"Date": "yesterday|3 March|2024-01-01|tomorrow|last month|Friday", "Noun": "shirt", "Again": "shirt", "Plural": "apples", "Dash": "-",
	"Clock": "9:30 am|17:05", "Ratio": "2:3|60/40",
}

// say makes a random stretch that a symbol's patterns allow, whether or not its types fit.
func say(random *rand.Rand, s *symbol, depth int) (words []string) {
	if s.read != nil || depth > 12 {
		choices := []string{"4"}
		for name, other := range theGrammar().symbols {
			if other == s && s.read != nil {
				choices = strings.Split(samples[name], "|")
			}
		}
		return []string{choices[random.IntN(len(choices))]}
	}
	walk := func(n *node) {
		for ; n != nil; n = n.next {
			for n != nil && n.words == nil && n.symbol == nil && n.role == "" && random.IntN(2) == 0 {
				n = n.other
			}
			switch {
			case n == nil:
				return
			case n.words != nil:
				words = append(words, n.words[random.IntN(len(n.words))])
			case n.symbol != nil:
				words = append(words, say(random, n.symbol, depth+1)...)
			}
		}
	}
	if name := []string{"Amount", "Percent", "Atom"}[random.IntN(3)]; s == theGrammar().symbols["Portion"] && random.IntN(5) > 0 {
		return say(random, theGrammar().symbols[name], depth)
	}
	walk(s.rules[random.IntN(len(s.rules))].start)
	if len(s.tails) > 0 && random.IntN(6) == 0 {
		walk(s.tails[random.IntN(len(s.tails))].start)
	}
	return words
}

// TestWhateverIsReadCompiles wants each reading of random phrases to give sums in the workers' notation.
func TestWhateverIsReadCompiles(t *testing.T) {
	random, count := rand.New(rand.NewPCG(5, 6)), 0
	earlier := []Result{{Figure: plan.Figure{Unit: "USD", Request: "2 BTC in USD"}, Number: "2 * 9", Price: capability.PriceInput{Symbol: "BTC", Currency: "USD", Amount: "2"}}}
	for range 1000 {
		var words []string
		for range 1 + random.IntN(3) {
			words = append(words, say(random, theGrammar().symbols["Phrase"], 0)...)
		}
		request := strings.Join(words, " ")
		context := Context{Now: time.Date(2026, time.June, 15, 12, 0, 0, 0, time.UTC), Results: earlier[:random.IntN(2)]}
		func() {
			defer func() {
				if fault := recover(); fault != nil {
					t.Errorf("%q: %v", request, fault)
				}
			}()
			reading, ok := Read(lex.Scan(request), context)
			if !ok || reading.Doubt != nil {
				return
			}
			count++
			reading.Compile(func(_ string, input any, _ ...string) plan.Reference {
				if sum, ok := input.(capability.MathInput); ok && !IsNotation(lex.Scan("1 * "+strings.ReplaceAll(sum.Expression, "{{s1}}", "2"))) {
					t.Errorf("%q gives %s", request, sum.Expression)
				}
				if price, ok := input.(capability.PriceInput); ok && (price.Symbol == price.Currency || strings.Contains(price.Symbol+price.Currency, quoteCode)) {
					t.Errorf("%q gives %+v", request, price)
				}
				return "s1"
			})
		}()
	}
	if count < 10 {
		t.Errorf("only %d requests were read", count)
	}
}

func TestIsNotationRefusesWords(t *testing.T) {
	for _, text := range []string{"", "BTC", "17", "two + 2", "5k + 1", "15% of 80", "2 +", "x + 1", "2 + 2 = 4"} {
		if IsNotation(lex.Scan(text)) {
			t.Errorf("%q passed", text)
		}
	}
}
