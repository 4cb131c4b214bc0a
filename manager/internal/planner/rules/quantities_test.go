package rules

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"souk/internal/model/capability"
	"souk/internal/platform/plaintext"
	"souk/manager/internal/plan"
	"souk/manager/internal/planner/lex"
)

// TestFigures plans and works out each line of testdata/figures.txt.
func TestFigures(t *testing.T) {
	table, err := os.ReadFile("testdata/figures.txt")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(table)) {
		queries, want, ok := strings.Cut(strings.TrimSpace(line), " => ")
		if !ok || line[0] == '#' {
			continue
		}
		var last *plan.Earlier
		for query := range strings.SplitSeq(queries, " >> ") {
			last = runQuery(t, query, last)
		}
		if got := figuresOf(last); got != want {
			t.Errorf("%s\n got %s, want %s: %s %.70q", queries, got, want, outline(last.Plan), last.Plan.Declined)
		}
	}
}

// TestEveryNumberCounts changes one number of a request that is answered. The plan must change, or nothing be bought.
func TestEveryNumberCounts(t *testing.T) {
	table, err := os.ReadFile("testdata/figures.txt")
	if err != nil {
		t.Fatal(err)
	}
	random := rand.New(rand.NewPCG(7, 8))
	for line := range strings.Lines(string(table)) {
		query, _, _ := strings.Cut(line, " => ")
		places := regexp.MustCompile(`[1-8]\b`).FindAllStringIndex(query, -1)
		// What a coin is worth now does not depend on what was paid for it.
		if line[0] == '#' || strings.Contains(query, ">>") || strings.HasSuffix(query, "it worth now?") || len(places) == 0 {
			continue
		}
		changed := []byte(query)
		changed[places[random.IntN(len(places))][0]]++
		before := outline(Plan(plan.Request{Roles: market(), Query: query, Now: noon}))
		if before != "" && before == outline(Plan(plan.Request{Roles: market(), Query: string(changed), Now: noon})) {
			t.Errorf("%q and %q both give %s", query, changed, before)
		}
	}
}

// runQuery plans a query, and does its steps with stand-in prices and floating-point sums.
func runQuery(t *testing.T, query string, earlier *plan.Earlier) *plan.Earlier {
	done := &plan.Earlier{Query: query, Outputs: map[string]json.RawMessage{}}
	done.Plan = Plan(plan.Request{Roles: market(), Query: query, Now: noon, Earlier: earlier})
	decimal := func(x float64) capability.Decimal { return capability.Decimal(strconv.FormatFloat(x, 'f', -1, 64)) }
	for _, step := range done.Plan.Steps {
		input, err := step.Resolve(t.Context(), plan.Materials{Outputs: done.Outputs})
		var in struct{ Expression, Symbol, Currency, Date string }
		switch _ = json.Unmarshal(input, &in); {
		case err == nil && step.Capability == capability.Math:
			sum := floatSum{lex.Scan(in.Expression)}
			done.Outputs[step.ID] = plaintext.MustJSON(capability.MathOutput{Result: decimal(sum.read(0))})
		case err == nil && step.Capability == capability.Price:
			price := standInPrice(in.Symbol, in.Date) / standInPrice(in.Currency, in.Date)
			done.Outputs[step.ID] = plaintext.MustJSON(capability.PriceOutput{Symbol: in.Symbol, Currency: in.Currency, Price: decimal(price), Source: "test", AsOf: "2026-06-15T00:00:00Z"})
		}
	}
	return done
}

// standInPrice is in dollars. Before 2026 a coin cost half of today's price, and earlier in 2026 four fifths.
func standInPrice(code, date string) float64 {
	coin := map[string]float64{"BTC": 90000, "ETH": 3000, "SOL": 150, "XLM": 0.4, "DOGE": 0.2, "USDC": 1}[code]
	switch {
	case coin == 0:
		return map[string]float64{"USD": 1, "EUR": 1.25, "GBP": 1.6, "JPY": 0.008, "CAD": 0.8, "AUD": 0.64, "CHF": 1.2, "INR": 0.0125, "MXN": 0.05}[code]
	case date == "":
		return coin
	case date < "2026":
		return coin / 2
	}
	return coin * 0.8
}

// figuresOf gives each figure to 6 digits with its unit, "ask" for a doubt with suggestions, or "no".
func figuresOf(done *plan.Earlier) string {
	if len(done.Plan.Steps) == 0 {
		return map[bool]string{true: "ask", false: "no"}[len(done.Plan.Suggestions) > 0 && !strings.Contains(done.Plan.Declined, "souk did not") && !strings.Contains(done.Plan.Declined, "souk knows")]
	}
	var figures []string
	for _, figure := range done.Plan.Figures {
		var out struct{ Result, Price string }
		in := struct{ Amount string }{"1"}
		_ = json.Unmarshal(done.Outputs[figure.Step], &out)
		_ = json.Unmarshal(done.Plan.Steps[slices.IndexFunc(done.Plan.Steps, func(s plan.Step) bool { return s.ID == figure.Step })].Input, &in)
		value, _ := strconv.ParseFloat(out.Result+out.Price, 64)
		amount, _ := strconv.ParseFloat(in.Amount, 64)
		value, _ = strconv.ParseFloat(fmt.Sprintf("%.6g", value*amount), 64)
		text := strings.TrimSpace(strconv.FormatFloat(value, 'f', -1, 64) + " " + figure.Unit)
		if figure.Form == plan.FormDate {
			text = time.Unix(int64(value)*86400, 0).UTC().Format(time.DateOnly)
		}
		figures = append(figures, text)
	}
	return strings.Join(figures, "; ") + map[bool]string{true: " (partial)"}[done.Plan.Partial]
}

// floatSum works out the math workers' notation.
type floatSum struct{ rest lex.Tokens }

func (s *floatSum) next() lex.Token {
	t := s.rest.At(0)
	s.rest = s.rest[min(1, len(s.rest)):]
	return t
}

func (s *floatSum) read(level int) float64 {
	x := s.operand()
	for {
		op := s.rest.At(0).Text
		own := map[string]int{"+": 1, "-": 1, "*": 2, "/": 2, "mod": 2, "^": 4, "%": 5, "!": 5}[op]
		if own <= level {
			return x
		}
		var y float64
		if s.next(); own < 5 {
			y = s.read(min(own, 3))
		}
		x = map[string]float64{"+": x + y, "-": x - y, "*": x * y, "/": x / y, "mod": math.Mod(x, y), "^": math.Pow(x, y), "%": x / 100, "!": math.Gamma(x + 1)}[op]
	}
}

func (s *floatSum) operand() float64 {
	t := s.next()
	switch {
	case t.Kind == lex.Number:
		x, _ := strconv.ParseFloat(t.Text, 64)
		return x
	case t.Is("-"):
		return -s.read(3)
	case t.Is("pi"):
		return math.Pi
	case t.Kind == lex.Word:
		s.next()
	}
	args := []float64{s.read(0)}
	sum := args[0]
	for s.next().Is(",") {
		args = append(args, s.read(0))
		sum += args[len(args)-1]
	}
	x, y := args[0], sum-args[0]
	return map[string]float64{
		"(": x, "sqrt": math.Sqrt(x), "cbrt": math.Cbrt(x), "root": math.Pow(x, 1/y), "abs": math.Abs(x), "exp": math.Exp(x), "ln": math.Log(x),
		"log": math.Log(x) / math.Log(map[bool]float64{true: 10, false: y}[y == 0]), "sin": math.Sin(x), "deg": x * math.Pi / 180,
		"min": slices.Min(args), "max": slices.Max(args), "avg": sum / float64(len(args)), "round": math.Round(x*math.Pow(10, y)) / math.Pow(10, y),
	}[t.Text]
}
