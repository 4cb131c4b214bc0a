package tabular

import (
	"fmt"
	"slices"
	"strings"

	"souk/manager/internal/planner/lex"
)

// isQuantity says that a column gives how many things a row stands for.
func (s source) isQuantity(column int) bool {
	return s.profiles[column].kind == number && (s.isNamed(column, "qty quantity stock") || strings.HasPrefix(s.profiles[column].key, "units")) &&
		!s.isNamed(column, "price cost value") && !s.isIdentifier(column)
}

func (s source) isUnitPrice(column int) bool {
	return s.profiles[column].kind == number && !s.isNamed(column, "total") && (s.isNamed(column, "price") || s.isNamed(column, "cost") && s.isNamed(column, "unit"))
}

// durations are words of the columns that hold a length of time.
const durations = "time duration hours minutes days"

// idioms say a column and what to do with it in one phrase. The column is the first that has a word of columns. An idiom
// that needsName is read only if the request names that column too, since "the fastest run" is not the shortest.
var idioms = []struct {
	phrase, meaning, columns string
	needsName                bool
}{
	{"cheapest", "lowest %s", "price cost", false}, {"least expensive", "lowest %s", "price cost", false}, {"most expensive", "highest %s", "price cost", false},
	{"youngest", "lowest %s", "age", false}, {"oldest", "highest %s", "age", false},
	{"younger than", "%s under", "age", false}, {"older than", "%s over", "age", false},
	{"heaviest", "highest %s", "weight", false}, {"lightest", "lowest %s", "weight", false}, {"weigh|weighs|weighing", "%s", "weight", false},
	{"earns|makes the? most", "highest %s", "salary", false}, {"earns|makes the? least", "lowest %s", "salary", false},
	{"longest", "highest %s", durations + " distance length", true}, {"shortest", "lowest %s", durations + " distance length", true},
	{"slowest", "highest %s", durations, true}, {"fastest|quickest", "lowest %s", durations, true},
}

// spellOut rewrites "who is the youngest" as "who is the lowest age", and "the most common city" as a ranking by rows.
func (r *reader) spellOut() {
	for _, idiom := range idioms {
		start, end, ok := r.words.Find(idiom.phrase)
		if !ok {
			continue
		}
		names := slices.DeleteFunc(strings.Fields(idiom.columns), func(name string) bool { return len(r.ofKind(r.named(name), number)) == 0 })
		isNamed := false
		for i := end; i < len(r.words); i++ { // "The cheapest by unit cost", but not "the cheapest with a cost over 5".
			m := r.columnAt(i)
			isNamed = isNamed || r.isMeasureAt(i) && (i == end || r.words[i-1].Is("by")) && all(m.columns, func(c int) bool { return r.isNamed(c, idiom.columns) })
		}
		if isNamed {
			names = []string{""}
		}
		if len(names) > 0 && (isNamed || !idiom.needsName) {
			r.words = r.words.Replace(start, end, lex.Scan(" "+fmt.Sprintf(idiom.meaning, names[0]))...)
		}
	}
	if at, ok := r.words.Match(0, "what|which? is|was? the? most|least common|frequent"); ok && len(r.ofKind(r.columnAt(at).columns, label)) > 0 {
		end := r.columnAt(at).end
		r.words = slices.Concat(lex.Scan("which"), r.words[at:end], lex.Scan(" has the "+r.words[at-2].Text+" rows"), r.words[end:])
	}
}

// takeWho rewrites "who" as "which", with the column of people.
func (r *reader) takeWho() *doubt {
	isRanking := hasStatistic(r.words) || r.words.Has("most|least|fewest|best|worst")
	if r.IsList || !r.words.Opens("who") || !isRanking && (!r.isLastTry || len(r.where(r.isOfPersons)) != 1) {
		return nil
	}
	column, d := r.choose("the people", r.where(r.isOfPersons), r.columnsOf(label)...)
	if d == nil {
		r.words = r.words.Replace(0, 1, lex.Scan("which "+r.quotedName(column)+" column")...)
	}
	return d
}

// isOfPersons spots "Employee" and "Last Name", but not "Product Name" or "Customer Type".
func (s source) isOfPersons(column int) bool {
	known := lex.Scan(persons + " first last full sales").Stems()
	return s.profiles[column].kind == label && s.isNamed(column, persons) &&
		!slices.ContainsFunc(s.profiles[column].stems, func(stem string) bool { return !slices.Contains(known, stem) })
}

// isOfPeople says that each row is one person, so that "how many people" counts rows.
func (s source) isOfPeople() bool {
	for column := range s.Columns {
		if s.profiles[column].kind == number && s.isNamed(column, "population headcount guests attendees seats size count") ||
			s.profiles[column].kind == label && (s.isNamed(column, "customer client user employee reviewer author") || s.profiles[column].key == "name") &&
				!s.isUnique(column) {
			return false
		}
	}
	return len(s.named("age salary email gender department respondent rating stars")) > 0
}

// implyQuantity reads "how many chairs did we sell" and "how much BTC do I have" as the total of a column, since one row
// may be many of them. It reads "the total value of the stock" as that column times the price.
func (r *reader) implyQuantity(q *question) {
	quantities := r.where(r.isQuantity)
	prices := slices.DeleteFunc(r.measures(), func(c int) bool { return !r.isNamed(c, "price cost") || r.isNamed(c, "total") })
	only, isOne := q.onlyMeasure()
	isOfQuantity := isOne && !only.isExplicit && all(only.columns, r.isQuantity)
	if len(q.statistics) > 0 {
		if isOfQuantity && r.words.Has("value") {
			q.measures[0] = append(q.measures[0], mention{columns: prices})
		} else if len(q.measures) == 0 && len(r.countedValues) > 0 && len(quantities) > 0 && !q.isCount { // "Total chairs" may be pieces or money.
			q.measures = measureOf(r.measures())
		}
		return
	}
	isItems := r.words.Has("many items|products", "number of items|products") && (len(q.transactions)+len(r.chosen) > 0 || r.words.Has("total|altogether")) ||
		len(q.transactions) > 0 && r.words.Has("many did|do|were|have|has|was", "many sold|bought")
	if slices.ContainsFunc(r.countedValues, r.isOfCoins) {
		quantities = r.where(r.isOfAmounts)
	} else if !q.isCount || len(r.countedValues) == 0 && !isItems {
		return
	}
	if isOfQuantity {
		quantities = only.columns
	}
	if len(quantities) > 0 && !q.isShare && (isOfQuantity || len(q.measures) == 0) {
		q.statistics, q.measures, q.isCount, q.counted = []statistic{statisticNamed("Total")}, measureOf(quantities), false, nil
	}
}
