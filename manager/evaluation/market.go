package evaluation

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math/big"
	"time"

	"souk/internal/model/capability"
	"souk/internal/model/session"
	"souk/internal/platform/plaintext"
	"souk/manager/internal/answer"
	"souk/manager/internal/plan"
	"souk/manager/internal/planner"
)

// The sets' answers assume this time and these prices in USD. n days earlier, all but USD itself were worth less by a
// factor of 1 + n/100, so that a wrong day gives a wrong figure.
var (
	assumedNow    = time.Date(2026, time.June, 17, 12, 0, 0, 0, time.UTC)
	assumedPrices = map[string]string{
		"BTC": "90000", "ETH": "3000", "SOL": "150", "XLM": "0.25", "XRP": "2", "DOGE": "0.2", "ADA": "0.5", "LTC": "80", "USDC": "1",
		"USDT": "1", "USD": "1", "EUR": "1.25", "GBP": "1.6", "CHF": "1.2", "JPY": "0.008", "CAD": "0.75", "AUD": "0.64", "INR": "0.0125",
		"CNY": "0.15", "MXN": "0.05", "BRL": "0.18", "SEK": "0.1", "KRW": "0.0008", "NZD": "0.6", "SGD": "0.78", "ZAR": "0.055",
	}
)

const priceDecimals = 18

// assumedMarket runs a plan's sums and prices. Of any other step, only the input can be checked.
type assumedMarket struct {
	workers []capability.Worker
}

// outcome is a request that has been planned and run.
type outcome struct {
	plan.Earlier
	// steps have their real inputs, and answer is what the user would read.
	steps  []session.Step
	answer string
}

func (m assumedMarket) ask(ctx context.Context, query string, earlier *plan.Earlier) outcome {
	planned := planner.Plan(ctx, nil, plan.Request{Query: query, Roles: marketOf(nil, false), Now: assumedNow, Earlier: earlier})
	got := outcome{Earlier: plan.Earlier{Query: query, Plan: planned, Outputs: map[string]json.RawMessage{}}, answer: planned.Declined}
	for _, step := range planned.Steps {
		ran := session.Step{ID: step.ID, Capability: step.Capability, Needs: step.Needs}
		var err error
		if ran.Input, err = step.Resolve(ctx, plan.Materials{Outputs: got.Outputs}); err == nil {
			ran.Output, err = m.run(ctx, step.Capability, ran.Input)
		}
		if err == nil {
			ran.Status, got.Outputs[step.ID] = session.StepDone, ran.Output
		} else {
			planned.Notes = append(planned.Notes, fmt.Sprintf("%s %s: %v", step.Capability, step.Input, err))
		}
		got.steps = append(got.steps, ran)
	}
	if len(got.steps) > 0 {
		got.answer = answer.Compose(ctx, nil, session.Session{Steps: got.steps, Notes: planned.Notes}, planned.Figures...)
	}
	return got
}

func (m assumedMarket) run(ctx context.Context, name string, input json.RawMessage) (json.RawMessage, error) {
	if name == capability.Price {
		return assumedPrice(input)
	}
	err := capability.Decline("it is not run here")
	for _, worker := range m.workers {
		if name != capability.Math || worker.Capability != name {
			continue
		}
		var output any
		if output, err = worker.Run(ctx, capability.Job{Input: input}); err == nil {
			return plaintext.MustJSON(output), nil
		}
	}
	return nil, err
}

func assumedPrice(input json.RawMessage) (json.RawMessage, error) {
	in, err := capability.Decode[capability.PriceInput](input)
	if err != nil {
		return nil, err
	}
	var daysAgo int64
	if day, err := time.Parse(time.DateOnly, in.Date); err == nil {
		daysAgo = int64(assumedNow.Sub(day) / (24 * time.Hour))
	}
	out := capability.PriceOutput{
		Symbol: in.Symbol, Currency: cmp.Or(in.Currency, "USD"), Date: in.Date, Amount: in.Amount,
		Source: "assumed", AsOf: cmp.Or(in.Date, assumedNow.Format(time.RFC3339)),
	}
	base, quote := inUSD(out.Symbol, daysAgo), inUSD(out.Currency, daysAgo)
	if base == nil || quote == nil || daysAgo < 0 {
		return nil, capability.Decline("no price is assumed for it")
	}
	price := base.Quo(base, quote)
	out.Price = decimalOf(price)
	if amount, ok := new(big.Rat).SetString(string(in.Amount)); ok {
		out.Value = decimalOf(amount.Mul(amount, price))
	}
	return plaintext.MustJSON(out), nil
}

func inUSD(code string, daysAgo int64) *big.Rat {
	price, ok := new(big.Rat).SetString(assumedPrices[code])
	if !ok || code == "USD" || daysAgo <= 0 {
		return price
	}
	return price.Mul(price, big.NewRat(100, 100+daysAgo))
}

func decimalOf(n *big.Rat) capability.Decimal {
	places, exact := n.FloatPrec()
	if !exact {
		places = priceDecimals
	}
	return capability.Decimal(n.FloatString(places))
}
