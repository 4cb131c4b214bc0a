package evaluation

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"souk/internal/model/capability"
	"souk/internal/model/session"
	"souk/manager/internal/plan"
	"souk/manager/internal/planner/currency"
	"souk/manager/internal/planner/lex"
)

// tolerance is the relative error of a figure that was written down to eight digits.
const tolerance = 1e-6

// minutesIn lets a duration be told in another unit than the set's.
var minutesIn = map[string]float64{"seconds": 1.0 / 60, "minutes": 1, "hours": 60, "days": 24 * 60}

// result is a figure that an answer gives.
type result struct {
	plan.Figure
	value float64
}

// isAnsweredBy wants every figure or search of the request, and no other.
func (r request) isAnsweredBy(got outcome) bool {
	if len(r.News) > 0 {
		return len(got.steps) == len(r.News) && all(r.News, func(want capability.NewsInput) bool {
			return slices.ContainsFunc(got.steps, func(step session.Step) bool { return isSearch(step, want) })
		})
	}
	results := got.results()
	gives := func(want, unit string) bool {
		return slices.ContainsFunc(results, func(one result) bool { return one.is(want, unit) })
	}
	isWanted := func(one result) bool {
		return slices.ContainsFunc(slices.Concat(r.Figures, r.Or), func(want string) bool { return one.is(want, "") || one.is(want, r.Unit) })
	}
	return !r.Decline && len(got.Outputs) == len(got.steps) && all(results, isWanted) &&
		(all(r.Figures, func(want string) bool { return gives(want, r.Unit) }) || slices.ContainsFunc(r.Or, func(want string) bool { return gives(want, "") }))
}

func all[T any](list []T, holds func(T) bool) bool {
	return !slices.ContainsFunc(list, func(item T) bool { return !holds(item) })
}

// results are the plan's figures, and those of any other step that no later one uses.
func (o outcome) results() []result {
	var results []result
	for _, step := range o.steps {
		figure := plan.Figure{}
		if at := slices.IndexFunc(o.Plan.Figures, func(f plan.Figure) bool { return f.Step == step.ID }); at >= 0 {
			figure = o.Plan.Figures[at]
		} else if slices.ContainsFunc(o.steps, func(later session.Step) bool { return slices.Contains(later.Needs, step.ID) }) {
			continue
		}
		sum, _ := capability.Decode[capability.MathOutput](step.Output)
		price, _ := capability.Decode[capability.PriceOutput](step.Output)
		value, err := strconv.ParseFloat(string(cmp.Or(sum.Result, price.Value, price.Price)), 64)
		if err != nil {
			value = math.NaN()
		}
		figure.Unit = cmp.Or(price.Currency, figure.Unit)
		results = append(results, result{Figure: figure, value: value})
	}
	return results
}

// is compares a result with a decimal or a date. A result with no unit agrees with any.
func (r result) is(want, unit string) bool {
	if day, err := time.Parse(time.DateOnly, want); err == nil {
		return r.Form == plan.FormDate && r.value == float64(day.Unix()/(24*60*60))
	}
	value := r.value
	if unit == "min" {
		value *= minutesIn[r.Unit]
	} else if own, _, _ := strings.Cut(r.Unit, " per "); unit != "" && own != "" && unit != own {
		return false
	}
	if strings.HasPrefix(want, "-") && (strings.HasPrefix(r.Label, "Loss") || r.Label == "Decrease") {
		value = -value
	}
	wanted, err := strconv.ParseFloat(want, 64)
	return err == nil && math.Abs(value-wanted) <= tolerance*math.Abs(wanted)
}

func isSearch(step session.Step, want capability.NewsInput) bool {
	got, err := capability.Decode[capability.NewsInput](step.Input)
	// A plural or a coin's ticker names the same thing.
	same := func(a, b string) bool {
		if one, other := currency.Find(lex.Scan(a)), currency.Find(lex.Scan(b)); len(one) == 1 && len(other) == 1 {
			return one[0].Code == other[0].Code && len(strings.Fields(a)) == len(strings.Fields(b))
		}
		bare := func(text string) string {
			return strings.TrimRight(strings.TrimPrefix(strings.ToLower(text), "the "), "'s")
		}
		return bare(a) == bare(b)
	}
	if want.Since == assumedNow.Format(time.DateOnly) { // Today's news is that of the last 24 hours, wherever the user is.
		want.Since = assumedNow.AddDate(0, 0, -1).Format(time.RFC3339)
	}
	isSamePeriod := strings.HasPrefix(got.Since, want.Since) && (got.Since == "") == (want.Since == "")
	return err == nil && step.Capability == capability.News && same(got.Topic, want.Topic) && got.Tone == want.Tone && isSamePeriod &&
		slices.EqualFunc(got.Exclude, want.Exclude, same)
}
