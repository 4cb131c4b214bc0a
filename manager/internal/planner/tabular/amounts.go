package tabular

import (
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

// superlatives say a statistic and a column in one phrase.
var superlatives = []struct{ phrase, statistic, column string }{
	{"cheapest", "lowest", "price"}, {"least expensive", "lowest", "price"}, {"most expensive", "highest", "price"},
	{"youngest", "lowest", "age"}, {"oldest", "highest", "age"},
	{"earns|makes the? most", "highest", "salary"}, {"earns|makes the? least", "lowest", "salary"},
}

// spellOut rewrites "who is the youngest" as "which name is the lowest age".
func (r *reader) spellOut() {
	for _, s := range superlatives {
		start, end, ok := r.words.Find(s.phrase)
		if ok && slices.ContainsFunc(r.measures(), func(c int) bool { return r.isNamed(c, s.column) }) {
			r.words = r.words.Replace(start, end, lex.Scan(" "+s.statistic+" "+s.column)...)
		}
	}
	if r.words.Opens("who") && hasStatistic(r.words) && slices.ContainsFunc(r.profiles, func(p profile) bool { return p.key == "name" }) {
		r.words = r.words.Replace(0, 1, lex.Scan("which name")...)
	}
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
	isOfQuantity := isOne && !only.isExplicit && !slices.ContainsFunc(only.columns, func(c int) bool { return !r.isQuantity(c) })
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
