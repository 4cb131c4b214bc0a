package tabular

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"souk/internal/platform/table"
	"souk/manager/internal/planner/lex"
)

// kind is what most of a column's cells are.
type kind int

const (
	empty kind = iota
	// label is a few words, such as a name or a category, and prose is a text to read.
	label
	prose
	number
	date
	link
)

// profile is what a request may know a column by.
type profile struct {
	kind kind
	// stems are those of the name's words.
	stems []string
	key   string
	// named remembers the answers of isNamed, since stemming is slow.
	named map[string]bool
}

var (
	datePattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(\d{4}[-/.]\d{1,2}[-/.]\d{1,2}|\d{1,2}[-/.]\d{1,2}[-/.]\d{2,4}|(\d{1,2}[ -])?\pL{3,9}\.?[ -](\d{1,2},? )?\d{4})($|[T, ]+\d)`)
	})
	// codePattern is a class or a seat, such as 7B, unless all have the same letter, which is then a unit.
	codePattern = regexp.MustCompile(`^\d+[A-J]$`)
	linkPattern = regexp.MustCompile(`^https?://[^\s{}]+$`)
	records     = lex.Words("order invoice ticket transaction customer account employee store index")
	proseNames  = plurals("review comment feedback text body message tweet post sentence content remark")
	// otherNames gives words of a column's name, for a word that no column has.
	otherNames = map[string]string{
		"rating": "stars", "ratings": "stars", "rated": "stars", "star": "rating", "stars": "rating",
		"units": "qty quantity stock", "quantity": "qty", "qty": "quantity", "payroll": "salary", "satisfaction": "satisfied",
	}
)

func profilesOf(t table.Table) []profile {
	profiles := make([]profile, len(t.Columns))
	for column, name := range t.Columns {
		words := lex.Scan(lex.SplitCamelCase(strings.ReplaceAll(name, `"`, " "))).Of(lex.Word, lex.Number, lex.Ordinal)
		profiles[column] = profile{kind: kindOf(t, column, words.Last().In(proseNames)), stems: words.Stems(), key: keyOf(words), named: map[string]bool{}}
	}
	return profiles
}

func kindOf(t table.Table, column int, isNamedProse bool) kind {
	counts, cells, words, distinct := map[kind]int{}, 0, 0, map[string]bool{}
	for i := 0; i < len(t.Rows) && cells < sampleCells; i++ {
		cell := t.Rows[i][column]
		switch {
		case cell == "":
			continue
		case codePattern.MatchString(cell) && slices.ContainsFunc(t.Rows[:min(len(t.Rows), sampleCells)], func(row []string) bool {
			return codePattern.MatchString(row[column]) && !strings.HasSuffix(row[column], cell[len(cell)-1:])
		}):
		case table.IsNumber(cell):
			counts[number]++
		case datePattern().MatchString(cell):
			counts[date]++
		case linkPattern.MatchString(cell):
			counts[link]++
		}
		cells, distinct[cell] = cells+1, true
		words += max(strings.Count(cell, " ")+1, len(cell)/12) // Some scripts have no spaces.
	}
	for _, k := range []kind{number, date, link} {
		if cells > 0 && 2*counts[k] >= cells {
			return k
		}
	}
	switch {
	case cells == 0:
		return empty
	case isNamedProse, 2*words >= 5*cells && 2*len(distinct) > cells, words >= 5*cells:
		return prose
	}
	return label
}

// keyOf is the same for some words however they are spaced or cased.
func keyOf(words lex.Tokens) string {
	var key strings.Builder
	for _, t := range words.Of(lex.Word, lex.Number, lex.Ordinal) {
		key.WriteString(t.Text)
	}
	return key.String()
}
