package tabular

import (
	"path"
	"slices"
	"strings"

	"souk/manager/internal/planner/lex"
)

// transactionWords gives, for words that say what the numbers are, the words of a column's name that say the same.
var transactionWords = map[string]string{
	"sell sells sold": "sold sales revenue",
	"spend spends spent spending expense expenses pay": "spend spent spending expense",
	"work worked":                 "worked hours",
	"earn earns earned make made": "earned earnings income salary",
	"buy bought ordered":          "bought ordered order purchase",
}

// countingRows is the answer that has rows counted, whatever the request calls them.
const countingRows = "counting rows"

func columnWordsFor(t lex.Token) string {
	for words, names := range transactionWords {
		if t.Is(strings.Fields(words)...) {
			return names
		}
	}
	return ""
}

// namedBy keeps the columns whose names say what verbs such as "spend" among some words say.
func (s source) namedBy(words lex.Tokens, columns []int) []int {
	return slices.DeleteFunc(slices.Clone(columns), func(c int) bool {
		return slices.ContainsFunc(words, func(t lex.Token) bool { return columnWordsFor(t) != "" && !s.isNamed(c, columnWordsFor(t)) })
	})
}

// isFileOf says that the name of the one file has a word for these transactions, and none for others: expenses.csv.
func (r *reader) isFileOf(transactions lex.Tokens) bool {
	if len(r.request.Files) != 1 {
		return false
	}
	stems := lex.Scan(strings.NewReplacer("_", " ", ".", " ", "-", " ").Replace(path.Base(r.request.Files[0].Name))).Stems()
	var said []string
	for _, names := range transactionWords {
		if slices.ContainsFunc(lex.Scan(names).Stems(), func(stem string) bool { return slices.Contains(stems, stem) }) {
			said = append(said, names)
		}
	}
	return len(said) == 1 && !slices.ContainsFunc(transactions, func(t lex.Token) bool { return columnWordsFor(t) != said[0] })
}

// findTransactionColumn finds the column that "spend" or "earn" is about. If no name in the table says so, only the user can:
// the amounts of an unknown sheet may be either.
func (r *reader) findTransactionColumn(q *question, isCounting bool) *doubt {
	if len(q.transactions) == 0 || len(r.namedBy(q.transactions, r.tested)) > 0 || isCounting && (r.countsRows || r.isFileOf(q.transactions) && q.transactions.Has("expenses")) {
		return nil
	}
	d := doubtf("No column's name says %s. Which numbers are meant?", q.transactions.Quoted())
	if isCounting {
		d.answers = []string{countingRows}
		return d
	}
	columns := slices.DeleteFunc(r.measures(), func(c int) bool { return r.isRunningBalance(c) || r.isRate(c) && !r.isUnitPrice(c) })
	if len(q.measures) > 0 {
		columns = q.measures[0][0].columns
	}
	named, quantities := r.namedBy(q.transactions, columns), r.where(r.isQuantity)
	switch isChosen := slices.ContainsFunc(r.chosen, func(c int) bool { return slices.Contains(columns, c) }); {
	case len(q.measures) > 0 && (isChosen || len(named) > 0):
	case len(q.measures) > 0 && q.transactions.Has("spend|spent") && all(columns, func(c int) bool { return r.isNamed(c, durations) }):
	case len(q.measures) > 0 && len(columns) == 1 && r.isQuantity(columns[0]) && len(r.namedBy(q.transactions, r.all())) > 0: // Units beside revenue were sold.
	case isChosen:
		q.measures = measureOf(columns)
	case len(named) == 0 && len(columns) == 1 && r.isFileOf(q.transactions):
		r.note("The file's name says that the column %s is about %s.", r.name(columns[0]), q.transactions.Quoted())
		q.measures = measureOf(columns)
	case len(named) == 1 && (len(quantities) == 0 || slices.Equal(quantities, named)):
		q.measures = measureOf(named)
	default:
		if len(named) > 0 {
			d = doubtf("Which column is %s about? It could be %s.", q.transactions.Quoted(), r.names(columns))
		}
		d.answers = r.usings(columns)
		return d
	}
	return nil
}
