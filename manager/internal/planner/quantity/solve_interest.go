package quantity

import (
	"slices"
)

var timesAYear = map[string]string{"twice": "2", "quarterly": "4", "monthly": "12", "weekly": "52", "daily": "365"}

// solveInterest works out simple and compound interest, growth at a steady rate, and the payment on a loan.
func solveInterest(s *problem, ask *statement) value {
	principal, rate, method := s.value("Value"), s.take("Rate"), s.take("Method")
	if rate == nil || principal.kind != amount || principal.per != nil || principal.bare {
		return value{}
	}
	for _, st := range s.statements {
		st.has("item")
	}
	wanted := ask.oneOf("interest", "payment", "total", "worth", "profit", "principal")
	term, period := s.value("Term"), units()["year"]
	if rate.has("monthly") {
		period = units()["month"]
	}
	if !s.says("Term") && wanted == "interest" && method == nil { // "5% interest on 2000"
		if !s.ts.Has("%|percent interest") {
			s.ask("For how long?", s.typed.Raw()+" for 1 year")
		}
		return times(rate.value, principal).labelled("Interest for one period")
	}
	periods := term.in(period)
	periods.unit = nil
	// Each has is called, since it also marks its detail as used.
	isSimple := slices.Contains([]bool{method.has("simple"), rate.has("simple"), ask.has("simple"), s.ts.Has("simple interest")}, true)
	isCompound := slices.Contains([]bool{method != nil && !isSimple, rate.has("compound"), ask.has("compound")}, true)
	r := number("1").with(rate.t)
	if wanted == "payment" {
		months := term.in(units()["month"])
		months.unit = nil
		if period.name == "years" {
			r = over(r, number("12"))
		}
		method.has("monthly")
		return over(times(principal, r), minus(number("1"), raise(growth("+", r), negate([]value{months})))).labelled("Monthly payment").when(!isSimple)
	}
	op := rate.sign()
	goal := principal
	if wanted == "principal" {
		principal = number("1")
	}
	simple := times(principal, growth(op, times(r, periods)))
	end := times(principal, raise(growth(op, r), periods))
	switch often := method.oneOf("twice", "quarterly", "monthly", "weekly", "daily", "continuously"); {
	case isSimple && isCompound, often != "" && period.name == "months" && often != "monthly", !periods.ok(),
		period.name == "months" && s.ts.Has("compounded|compounding annually|yearly"):
		return value{}
	case isSimple:
		end = simple
	case often == "continuously":
		end = times(principal, call("exp", times(r, periods)))
	case often != "" && period.name == "years":
		n := number(timesAYear[often])
		end = times(principal, raise(growth(op, over(r, n)), times(n, periods))).when(!s.ts.Has("apy"))
	case isCompound, periods.t.exact() != nil && periods.t.exact().RatString() == "1":
	case s.cues["grows"] && (wanted != "interest" || s.ts.Has("apy")) && end.ok():
		end.t = end.t.noting("The rate is taken to compound once a " + singular(period.name) + ".")
	default:
		often = map[string]string{"years": "annually", "months": "monthly"}[period.name]
		s.ask("Is the interest simple, or compound?", s.typed.Raw()+" compounded "+often, s.typed.Raw()+" with simple interest")
	}
	switch {
	case s.ts.Has("inflation"): // It may ask what things will cost, or what the money will buy.
		return value{}
	case wanted == "principal":
		return over(goal, end).labelled("Needed now")
	case wanted == "interest" && isSimple:
		return times(times(principal, r), periods).labelled("Interest")
	case wanted == "interest", wanted == "profit":
		return minus(end, principal).labelled("Interest")
	}
	return end.labelled("Final amount")
}
