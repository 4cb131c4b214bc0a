package quantity

import (
	"strings"
	"time"

	"souk/internal/model/capability"
	"souk/manager/internal/plan"
	"souk/manager/internal/planner/currency"
)

// AddStep puts a step in a plan. The fields that it names hold references.
type AddStep func(role string, input any, templates ...string) plan.Reference

// Compile adds the steps that work out each figure: the prices that it needs, and then one sum. A plain conversion is
// its price step alone.
func (r Reading) Compile(add AddStep) []Result {
	var results []Result
	for _, v := range r.figures {
		result := Result{Figure: figureOf(v)}
		result.Request, result.isOneOfSeveral = r.request, len(r.figures) > 1
		if t := v.t; t.op == opExchange && isPlain(t.args[0]) {
			result.Price = priceInput(*t.exchange, t.args[0])
			result.Step = string(add(capability.Price, result.Price))
			result.Number = scaled(t.args[0], literal(plan.Reference(result.Step).Template())).String()
			result.Request = strings.TrimSuffix(t.args[0].text+" "+t.exchange.from+" in "+t.exchange.to+" on "+result.Price.Date, " on ")
		} else {
			if v.kind == percent {
				t = hundredfold(t)
			}
			input, templates := capability.MathInput{Expression: withPrices(t, add).String()}, []string(nil)
			if strings.Contains(input.Expression, "{{") {
				templates = []string{"expression"}
			}
			result.Step = string(add(capability.Math, input, templates...))
			result.Number = plan.Reference(result.Step).Template()
		}
		results = append(results, result)
	}
	return results
}

func isPlain(t *term) bool {
	return t.op == "" && t.exact() != nil
}

func hundredfold(t *term) *term {
	if t.op == "%" && t.args[0].op != "" {
		return t.args[0]
	}
	return apply("*", t, literal("100"))
}

func priceInput(e exchange, amount *term) capability.PriceInput {
	input := capability.PriceInput{Symbol: e.from, Currency: e.to}
	if isPlain(amount) && !amount.isOne() {
		input.Amount = capability.Decimal(amount.text)
	}
	if !e.day.IsZero() {
		input.Date = e.day.Format(time.DateOnly)
	}
	return input
}

// withPrices buys each rate, and puts a reference in its place.
func withPrices(t *term, add AddStep) *term {
	return t.rewrite(func(t *term) *term {
		if t.exchange == nil {
			return t
		}
		e, amount := *t.exchange, t.args[0]
		// A dollar's price in coins is a rounded quotient, and the coin's own price is exact.
		if currency.IsCoin(e.to) && !currency.IsCoin(e.from) {
			e.from, e.to = e.to, e.from
			return apply("/", amount, literal(add(capability.Price, priceInput(e, literal("1"))).Template()))
		}
		return scaled(amount, literal(add(capability.Price, priceInput(e, amount)).Template()))
	})
}

func figureOf(v value) plan.Figure {
	var figure plan.Figure
	if v.figure != nil {
		figure = *v.figure
	}
	switch {
	case v.kind == percent:
		figure.Unit = "%"
	case v.kind == date:
		figure.Form = plan.FormDate
	case v.unit != nil:
		if figure.Unit = v.unit.name; v.per != nil {
			figure.Unit += " per " + strings.TrimSuffix(v.per.name, "s")
		}
		if figure.Form == "" && v.unit.is(dimMoney) && !v.unit.Coin && v.unit.size == nil {
			figure.Form = plan.FormCash
		} else if v.is(dimTime) && v.unit.isUnderADay() && !v.converted {
			figure.Form = plan.FormDuration
		}
	}
	return figure
}
