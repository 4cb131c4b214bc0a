package tabular

import (
	"slices"
	"strings"

	"souk/manager/internal/planner/gate"
	"souk/manager/internal/planner/lex"
)

// dealings gives, for words that say what the numbers are, the words of a column's name that say the same.
var dealings = map[string]string{
	"sell sells sold": "sold sales revenue",
	"spend spends spent spending expense expenses": "spend spent spending expense",
	"earn earns earned make made":                  "earned earnings income salary",
	"buy bought ordered":                           "bought ordered order purchase",
}

// countingRows is the answer that has rows counted, whatever the request calls them.
const countingRows = "counting rows"

func dealingOf(t lex.Token) string {
	for words, names := range dealings {
		if t.Is(strings.Fields(words)...) {
			return names
		}
	}
	return ""
}

// namedBy keeps the columns whose names say what each dealing among some words says.
func (s source) namedBy(words lex.Tokens, columns []int) []int {
	return slices.DeleteFunc(slices.Clone(columns), func(c int) bool {
		return slices.ContainsFunc(words, func(t lex.Token) bool { return dealingOf(t) != "" && !s.isNamed(c, dealingOf(t)) })
	})
}

// groundDealings finds the column that "spend" or "earn" is about. If no name in the table says so, only the user can:
// the amounts of an unknown sheet may be either.
func (r *reader) groundDealings(q *question, isCounting bool) *doubt {
	if len(q.dealings) == 0 || len(r.namedBy(q.dealings, r.tested)) > 0 || isCounting && r.countsRows {
		return nil
	}
	d := doubtf("No column's name says %s. Which numbers are meant?", gate.Quote(q.dealings))
	if isCounting {
		d.answers = []string{countingRows}
		return d
	}
	columns := r.measures()
	if len(q.measures) > 0 {
		columns = q.measures[0][0].columns
	}
	named, quantities := r.namedBy(q.dealings, columns), r.where(r.isQuantity)
	switch isChosen := slices.ContainsFunc(r.chosen, func(c int) bool { return slices.Contains(columns, c) }); {
	case len(q.measures) > 0 && (isChosen || len(named) > 0):
	case len(q.measures) > 0 && len(columns) == 1 && r.isQuantity(columns[0]) && len(r.namedBy(q.dealings, r.all())) > 0: // Units beside revenue were sold.
	case isChosen:
		q.measures = [][]mention{{{columns: columns}}}
	case len(named) == 1 && (len(quantities) == 0 || slices.Equal(quantities, named)):
		q.measures = [][]mention{{{columns: named}}}
	default:
		if len(named) > 0 {
			d = doubtf("Which column is %s about? It could be %s.", gate.Quote(q.dealings), r.names(columns))
		}
		d.answers = r.usings(columns)
		return d
	}
	return nil
}
