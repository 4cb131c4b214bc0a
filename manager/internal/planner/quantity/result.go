package quantity

import (
	"encoding/json"
	"math/big"
	"slices"
	"strings"
	"time"

	"souk/internal/model/capability"
	"souk/manager/internal/plan"
)

// Result is a figure that a later request may speak of.
type Result struct {
	plan.Figure
	// Number is a decimal, or a piece of a template such as "250 * {{s1}}".
	Number string
	// Price is set if the figure is a plain conversion.
	Price capability.PriceInput
	// isOneOfSeveral says that it was given with others, so that "it" cannot mean it alone.
	isOneOfSeveral bool
	isRecalled     bool
}

// Recall gives the figures of an earlier query, as it answered them.
func Recall(earlier plan.Earlier) []Result {
	var results []Result
	for _, figure := range earlier.Plan.Figures {
		result := Result{Figure: figure, isOneOfSeveral: len(earlier.Plan.Figures) > 1, isRecalled: true}
		at := slices.IndexFunc(earlier.Plan.Steps, func(step plan.Step) bool { return step.ID == figure.Step })
		if sum, err := capability.Decode[capability.MathOutput](earlier.Outputs[figure.Step]); err == nil {
			result.Number = string(sum.Result)
		} else if price, err := capability.Decode[capability.PriceOutput](earlier.Outputs[figure.Step]); err == nil && at >= 0 {
			_ = json.Unmarshal(earlier.Plan.Steps[at].Input, &result.Price) // We wrote it.
			if result.Number = string(price.Price); result.Price.Amount != "" {
				result.Number = string(result.Price.Amount) + " * " + result.Number
			}
		}
		results = append(results, result)
	}
	return results
}

func (r Result) value() value {
	if r.Number == "" || r.Form == plan.FormRemainder {
		return value{}
	}
	v := number(r.Number)
	if count, price, ok := strings.Cut(r.Number, " * "); ok {
		v.t = apply("*", literal(count), literal(price))
	} else if size, ok := strings.CutPrefix(r.Number, "-"); ok {
		v.t = apply(opNegate, literal(size))
	}
	name, per, isRate := strings.Cut(r.Unit, " per ")
	switch {
	case r.Unit == "%":
		return percentOf(v)
	case r.Form == plan.FormDate:
		v.kind = date
	case isRate:
		v.unit, v.per = unitNamed(name), unitNamed(per)
	case subunits[name] != nil:
		v.t, v.unit = timesRatio(v.t, subunits[name].size, big.NewRat(1, 1)), moneyUnit(subunits[name].Code)
	case name != "":
		v.unit = unitNamed(name)
	}
	if r.Price.Symbol != "" {
		source := unitValue(moneyUnit(r.Price.Symbol))
		if r.Price.Amount != "" {
			source.t, source.bare = literal(string(r.Price.Amount)), false
		}
		v.source = &source
		v.sourceDay, _ = time.Parse(time.DateOnly, r.Price.Date)
	}
	return v
}

func unitNamed(name string) *unit {
	if u := units()[strings.ToLower(name)]; u != nil && (u.name == name || u.name == name+"s") {
		return u
	}
	for power, prefix := range map[int]string{2: "square ", 3: "cubic "} {
		if side, ok := strings.CutPrefix(name, prefix); ok && units()[side] != nil {
			return units()[side].raised(power)
		}
	}
	if name == strings.ToUpper(name) {
		return moneyUnit(name)
	}
	return &unit{dim: dimCount, name: name}
}
