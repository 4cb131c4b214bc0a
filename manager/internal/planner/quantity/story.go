package quantity

import (
	"slices"
	"strings"

	"souk/manager/internal/plan"
	"souk/manager/internal/planner/lex"
)

// cues are the roles that only colour a request: whether it asks or tells, whether money is paid or received. Every
// other fact must be taken by a solver.
var cues = strings.Fields("asked told needed then past future priced exchange converted paying receiving grows loan dated apart pair its charged sum shared paired narrated framed vague naming")

// statement is a fact with its details. Reading a detail removes it, so that what no solver read is left over.
type statement struct {
	fact
	details []fact
	taken   bool
}

func (s *statement) get(role string) value {
	if s != nil {
		if i := slices.IndexFunc(s.details, func(f fact) bool { return f.role == role }); i >= 0 {
			v := s.details[i].value
			s.details = slices.Delete(s.details, i, i+1)
			return v
		}
	}
	return value{}
}

func (s *statement) has(role string) bool {
	if s == nil {
		return false
	}
	before := len(s.details)
	s.get(role)
	return len(s.details) < before
}

// mentions says whether there is a detail, without taking it.
func (s *statement) mentions(role string) bool {
	return slices.ContainsFunc(s.details, func(f fact) bool { return f.role == role })
}

// oneOf takes the first of some roles that the statement has.
func (s *statement) oneOf(roles ...string) string {
	if i := slices.IndexFunc(roles, s.has); i >= 0 {
		return roles[i]
	}
	return ""
}

// story is a telling that is being solved.
type story struct {
	*reader
	statements []*statement
	cues       lex.Set
	// prices are those that the request supposes, by currency.
	prices map[string]*supposed
	doubt  *Doubt
}

func (r *reader) newStory(facts []*fact) *story {
	s := &story{reader: r, cues: lex.Set{}, prices: map[string]*supposed{}}
	for _, f := range facts {
		switch {
		case slices.Contains(cues, f.role):
			s.cues[f.role] = true
		case opens(f.role) || len(s.statements) == 0:
			s.statements = append(s.statements, &statement{fact: *f})
		default:
			last := s.statements[len(s.statements)-1]
			if n := len(s.statements); f.role == "size" && last.role == "Value" && n > 1 { // "mark up $80 by 25%"
				last = s.statements[n-2]
			}
			last.details = append(last.details, *f)
		}
	}
	return s
}

// take gives the first statement with a role that has not been taken yet, or nil.
func (s *story) take(role string) *statement {
	for _, st := range s.statements {
		if st.role == role && !st.taken {
			st.taken = true
			return st
		}
	}
	return nil
}

func (s *story) takeAll(role string) []*statement {
	var all []*statement
	for st := s.take(role); st != nil; st = s.take(role) {
		all = append(all, st)
	}
	return all
}

// value takes a statement for its value alone.
func (s *story) value(role string) value {
	if st := s.take(role); st != nil {
		return st.value
	}
	return value{}
}

func (s *story) says(roles ...string) bool {
	return slices.ContainsFunc(s.statements, func(st *statement) bool { return slices.Contains(roles, st.role) })
}

// isSpent says whether all that the request states has been used.
func (s *story) isSpent() bool {
	if len(s.prices) > 0 {
		s.take("Rated")
	}
	for _, price := range s.prices {
		if !price.used {
			return false
		}
	}
	return !slices.ContainsFunc(s.statements, func(st *statement) bool { return !st.taken || len(st.details) > 0 })
}

// variants makes one telling of each question, where several are asked of the same premises: "BTC and ETH in yen and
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
			if opens(f.role) {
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

// solvers each work out one kind of question. The first that uses all of a story answers it.
var solvers = []func(s *story, ask *statement) value{solveLedger, solveTrade, solveChange, solveMarketChange, solveInterest, solvePortfolio, solveStatistic, solveRatio}

// solve gives the figure that a telling asks for, or a doubt about it.
func (r *reader) solve(facts []*fact) (value, *Doubt) {
	for _, solver := range solvers {
		s := r.newStory(facts)
		if r.effort += 10 * len(facts); !s.isQuestion() {
			break
		}
		v := solver(s, s.take("Ask"))
		if v.ok() && s.isMeant(v) {
			if v = s.finish(v); v.ok() && s.isSpent() {
				return v, s.doubt
			}
		}
	}
	return value{}, nil
}

// isQuestion says whether a story asks for a figure, and does not only tell some.
func (s *story) isQuestion() bool {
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
func (s *story) isMeant(v value) bool {
	switch {
	case s.cues["exchange"], s.says("Ask", "In", "Percentage", "Decimal", "Places"):
		return true
	case s.cues[framed]:
		return v.worked && !v.fraction && !s.cues["told"] && !s.says("Charge", "Move", "Price")
	}
	return v.worked || !s.cues["sum"]
}

// ask records a doubt. The solver goes on with either reading, since a doubt counts only if all else fits.
func (s *story) ask(question string, readings ...string) {
	if s.doubt == nil {
		s.doubt = &Doubt{Question: question, Readings: queries(readings...)}
	}
}

// askWhich offers the sums of several readings, each under its label. They cover so many charges.
func (s *story) askWhich(question string, covered int, readings ...value) {
	if s.doubt != nil {
		return
	}
	s.doubt = &Doubt{Question: question}
	charges := len(slices.DeleteFunc(slices.Clone(s.statements), func(st *statement) bool { return st.role != "Charge" }))
	for _, v := range readings {
		// A sum for the charge alone would leave out the rest of a longer request.
		if v.ok() && !v.t.has(opExchange) && !s.says("Split", "Step", "In", "Move") && charges == covered {
			s.doubt.Readings = append(s.doubt.Readings, plan.Suggestion{Text: v.figure.Label + ": " + v.t.String(), Query: v.t.String()})
		}
	}
}
