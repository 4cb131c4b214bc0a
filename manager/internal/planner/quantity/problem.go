package quantity

import (
	"slices"
	"strings"

	"souk/manager/internal/plan"
	"souk/manager/internal/planner/lex"
)

// cues are the roles that only qualify a request: whether it asks or tells, whether money is paid or received. Every
// other fact must be taken by a solver.
var cues = strings.Fields(`asked told needed then past future priced exchange converted paying receiving grows dated apart pair
	charged sum shared paired narrated framed vague naming`)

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

// sign is the operator by which a change or a rate moves an amount.
func (s *statement) sign() string {
	if s.has("down") {
		return "-"
	}
	return "+"
}

// oneOf takes the first of some roles that the statement has.
func (s *statement) oneOf(roles ...string) string {
	if i := slices.IndexFunc(roles, s.has); i >= 0 {
		return roles[i]
	}
	return ""
}

// problem is a word problem: the statements of one segmentation, while a solver takes them.
type problem struct {
	*reader
	statements []*statement
	cues       lex.Set
	// prices are those that the request supposes, by currency.
	prices map[string]*supposedPrice
	doubt  *Doubt
}

func (r *reader) newProblem(facts []*fact) *problem {
	s := &problem{reader: r, cues: lex.Set{}, prices: map[string]*supposedPrice{}}
	for _, f := range facts {
		switch {
		case slices.Contains(cues, f.role):
			s.cues[f.role] = true
		case opensStatement(f.role) || len(s.statements) == 0:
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
func (s *problem) take(role string) *statement {
	for _, st := range s.statements {
		if st.role == role && !st.taken {
			st.taken = true
			return st
		}
	}
	return nil
}

// first gives the first statement with a role, without taking it, or nil.
func (s *problem) first(role string) *statement {
	if at := slices.IndexFunc(s.statements, func(st *statement) bool { return st.role == role }); at >= 0 {
		return s.statements[at]
	}
	return nil
}

func (s *problem) takeAll(role string) []*statement {
	var all []*statement
	for st := s.take(role); st != nil; st = s.take(role) {
		all = append(all, st)
	}
	return all
}

// value takes a statement for its value alone.
func (s *problem) value(role string) value {
	if st := s.take(role); st != nil {
		return st.value
	}
	return value{}
}

func (s *problem) says(roles ...string) bool {
	return slices.ContainsFunc(s.statements, func(st *statement) bool { return slices.Contains(roles, st.role) })
}

// isAllUsed says whether all that the request states has been used.
func (s *problem) isAllUsed() bool {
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

// ask records a doubt. The solver goes on with either reading, since a doubt counts only if all else fits.
func (s *problem) ask(question string, readings ...string) {
	if s.doubt == nil {
		s.doubt = &Doubt{Question: question, Readings: queries(readings...)}
	}
}

// askWhich offers the sums of several readings, each under its label. They cover so many charges.
func (s *problem) askWhich(question string, covered int, readings ...value) {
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
