package quantity

import (
	"slices"
)

// variants makes one segmentation of each question, where several are asked of the same premises: "BTC and ETH in yen and
// rubles", "the tip and the total".
func variants(facts []*fact) [][]*fact {
	all := [][]*fact{facts}
	roles := []string{"Ask", "In", "On"}
	count := map[string]int{}
	for _, f := range facts {
		if count[f.role]++; f.role == "In" && f.unit != nil && f.unit.Place && !slices.ContainsFunc(facts, func(other *fact) bool {
			return other != f && other.role == "In" && other.unit != nil && other.unit.Code == f.unit.Code
		}) {
			count["place"]++
		}
	}
	switch {
	case count["apart"] > 0 && count["apart"] != count["Value"], count["original"] > 0 && count["worth"]+count["total"] > 0:
		return nil
	case count["In"] > count["place"] && count["place"] > 0: // "I paid 30 euros in Japan. What is that in dollars?"
		return nil
	case count["apart"] > 0:
		roles = append(roles, "Value")
	}
	for _, role := range roles {
		var next [][]*fact
		for _, facts := range all {
			next = append(next, eachAlone(facts, role)...)
		}
		if all = next; len(all) > maxFigures {
			return nil
		}
	}
	return all
}

const maxFigures = 12

func eachAlone(facts []*fact, role string) [][]*fact {
	var all [][]*fact
	for i, kept := range facts {
		if kept.role != role {
			continue
		}
		var variant []*fact
		dropping := false
		for j, f := range facts {
			if opensStatement(f.role) {
				dropping = f.role == role && j != i
			}
			if !dropping || slices.Contains(cues, f.role) {
				variant = append(variant, f)
			}
		}
		all = append(all, variant)
	}
	if all == nil {
		return [][]*fact{facts}
	}
	return all
}

// solvers each work out one kind of question. The first that uses all of a problem answers it.
var solvers = []func(s *problem, ask *statement) value{solveTotal, solveTrade, solveChange, solveMarketChange, solveInterest, solvePortfolio, solveStatistic, solveRatio}

// solve gives the figure that a segmentation asks for, or a doubt about it.
func (r *reader) solve(facts []*fact) (value, *Doubt) {
	for _, solver := range solvers {
		s := r.newProblem(facts)
		if r.effort += 10 * len(facts); !s.isQuestion() {
			break
		}
		v := solver(s, s.take("Ask"))
		if v.ok() && s.isMeant(v) {
			if v = s.finish(v); v.ok() && s.isAllUsed() {
				return v, s.doubt
			}
		}
	}
	return value{}, nil
}

// isQuestion says whether a problem asks for a figure, and does not only tell some.
func (s *problem) isQuestion() bool {
	isExplicit := s.says("Ask", "In", "Split", "Percentage", "Per")
	isAsked := isExplicit || s.cues["asked"]
	switch {
	case s.cues["told"] && !isAsked, s.cues["paired"] && !s.cues["exchange"]:
		return false
	case s.cues["needed"] && !s.says("Ask", "In") && !s.cues["exchange"] && !s.cues["sum"] && !s.cues[framed]: // "I need 20 dollars"
		return s.ts.Has("sum|product|average|median|root|difference of|between") && !s.cues[narrated]
	case !isAsked && s.says("Price", "Move") && !s.it.ok() && (!s.says("Value") || s.ts.Opens("if|when|suppose|assume|assuming|imagine|say")):
		return false // "If ETH is $2000" is the premise of some other question.
	case s.cues[narrated]:
		return isExplicit || s.says("Clock", "Height") || isAsked && (s.says("Charge") || s.cues["dated"])
	}
	return true
}

// isMeant rules out a value for which a loose frame, such as "help me with", is too little of a question.
func (s *problem) isMeant(v value) bool {
	switch {
	case s.cues["exchange"], s.says("Ask", "In", "Percentage", "Decimal", "Places"):
		return true
	case s.cues[framed]:
		return v.computed && !v.fraction && !s.cues["told"] && !s.says("Charge", "Move", "Price")
	}
	return v.computed || !s.cues["sum"]
}
