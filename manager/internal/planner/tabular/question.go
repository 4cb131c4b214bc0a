package tabular

import (
	"slices"
	"strings"

	"souk/manager/internal/planner/lex"
)

// question is a request for figures over the rows.
type question struct {
	statistics []statistic
	// measures are what they are of. Each is one column, or two that are multiplied.
	measures [][]mention
	// group is the column for whose each value there is a figure, and subject one that is only named.
	group, subject   []int
	isCount, isShare bool
	// period is "month" or "year", if there is a figure for each.
	period string
	// counted is the column whose different values are counted.
	counted []int
	// isNested says that one statistic is of another, as in "the highest total" and "the highest revenue on average".
	isNested bool
	// rankedPeriod is "month" or "year" in "which month had the most".
	rankedPeriod string
	// isByAmount marks "the most" and "the fewest".
	isByAmount bool
	// transactions are words such as "spend".
	transactions lex.Tokens
	// isPer marks "per" before the groups.
	isPer bool
	// isMixed marks a count and a statistic in one question.
	isMixed bool
	// isRatio marks "per" before a column of amounts.
	isRatio bool
	// record is the word for the rows, if a column has it too: "order" in "the biggest order".
	record  lex.Token
	unknown lex.Tokens
}

// onlyMeasure gives the measure of a question that has one, of one factor.
func (q question) onlyMeasure() (mention, bool) {
	if len(q.measures) != 1 || len(q.measures[0]) != 1 {
		return mention{}, false
	}
	return q.measures[0][0], true
}

// measureOf makes the measures of a question that is about one of some columns.
func measureOf(columns []int) [][]mention {
	return [][]mention{{{columns: columns}}}
}

// namesRows spots the plural in "the most orders" and "the average orders per customer", which are about a count.
func (q question) namesRows() bool {
	return strings.HasSuffix(q.record.Text, "s")
}

func (r *reader) parseQuestion() (q question) {
	q.isCount = r.words.Opens(whichCues...) && len(r.conditions) > 0
	afterStatistic := -1
	for i := 0; i < len(r.words); {
		m := r.columnAt(i)
		at := slices.IndexFunc(statistics, func(s statistic) bool { return r.words[i:].Opens(s.phrases...) })
		measured := r.ofKind(m.columns, number)
		if !m.isExplicit && !r.words[i:max(i, m.end)].Has("id|no|nr|number") {
			measured = slices.DeleteFunc(measured, r.isIdentifier)
		}
		isWhich := r.words.Opens("which|what|who") && len(m.columns) == 0
		afterBy, isBy := r.words.Match(i, "grouped|broken? down? by|per", "for|of|in each|every")
		afterTimes, isTimes := r.words.Match(i, "times|*|x", "multiplied by")
		switch by, factor := r.columnAt(afterBy), r.columnAt(afterTimes); {
		case len(measured) > 0 && (at < 0 || m.isExplicit || len(q.statistics) > 0 && !r.words.At(i-1).Is("and", ",")):
			m.columns, i = measured, m.end
			r.takeMeasure(&q, m)
		case r.words[i:].Opens("number of") && r.words.At(i-1).Is("total", "average") && r.isTallyAt(i+2):
			i += 2
		case r.words[i:].Opens("single row"), r.words[i:].Opens("total number of") && !r.isTallyAt(i+3):
			i++
		case at >= 0:
			q.isNested = q.isNested || len(q.statistics) > 0 && !r.words[afterStatistic:i].Has("and|&|/|?|;") && !r.words.At(i-1).Is(",")
			q.statistics = append(q.statistics, statistics[at])
			i, _ = r.words.Match(i, statistics[at].phrases...)
			afterStatistic = i
		case isWhich && (q.subject != nil || q.rankedPeriod != "" || r.isMeasureAt(i+1) && r.words.At(1).In(rowNouns)) && r.words[i].Is("most", "least", "fewest"),
			len(m.columns) == 0 && r.words[i].Is("best", "worst") && r.isMoreBetter():
			name := "Lowest"
			if r.words[i].Is("most", "best") {
				name = "Highest"
			}
			q.statistics, q.isByAmount = append(q.statistics, statisticNamed(name)), !r.words[i].Is("best", "worst")
			i++
			afterStatistic = i
		case r.words[i:].Opens(shareCues...):
			i, q.isShare = r.words.Match(i, shareCues...)
		case r.words[i:].Opens(countCues...):
			i, q.isCount = r.words.Match(i, countCues...)
			if m, ok := r.distinctAt(i); ok {
				q.counted, i = m.columns, m.end
			}
		case r.words[i:].Opens("how much"):
			i += 2
		case isTimes && len(q.measures) > 0 && len(r.ofKind(factor.columns, number)) > 0:
			factor.columns, i = r.ofKind(factor.columns, number), factor.end
			q.measures[len(q.measures)-1] = append(q.measures[len(q.measures)-1], factor)
		case r.words[i].Is("per") && r.words[:i].Has("average|mean|avg|median") &&
			slices.ContainsFunc(by.columns, func(c int) bool { return r.isRecord(c) && r.isUnique(c) }):
			i = by.end // "The average hours per ticket" is one figure.
		case r.words[i].Is("by") && r.isMeasureAt(afterBy) && len(q.measures) == 0 && len(q.statistics) == 1 && q.statistics[0].pick != nil:
			i++ // "The largest region by revenue."
		case len(m.columns) == 0 && r.isMeasureNoun(i, q):
			i++
		case r.words[i].Is("month", "year") && len(m.columns) == 0 && len(r.dated()) > 0 &&
			(r.words.At(i-1).Is("which", "what") || i == afterStatistic):
			q.rankedPeriod, i = r.words[i].Text, i+1
		case isBy && len(by.columns) > 0 && q.group == nil && q.period == "":
			q.isRatio = r.words[i].Is("per") && slices.Contains(r.measures(), by.columns[0]) && !r.isGrade(by.columns[0]) && !r.isNamed(by.columns[0], "month week day quarter")
			q.isPer, q.group, i = r.words[i].Is("per"), by.columns, by.end
		case isBy && r.words.At(afterBy).Is("month", "year") && len(r.dated()) > 0 && q.group == nil && q.period == "":
			q.isPer, q.period, i = r.words[i].Is("per"), r.words[afterBy].Text, afterBy+1
		case len(m.columns) > 0 && !r.words[i].Is("ordered"):
			r.takeSubject(&q, m)
			i = m.end
		case columnWordsFor(r.words[i]) != "" && !r.isOpening(i) && !r.words[i:].Opens("pay me|us"):
			q.transactions = append(q.transactions, r.words[i])
			i++
		default:
			if !r.isPartOfQuestion(i, q) {
				q.unknown = append(q.unknown, r.words[i])
			}
			i++
		}
	}
	if r.words.Has("how many") && r.words.Has("in total") && len(q.statistics) == 1 && len(q.measures) == 0 {
		q.statistics = nil
	}
	if q.isCount && len(q.statistics) > 0 && (len(q.measures) == 0 || r.words.Has("number of")) && r.words.Has(countCues...) ||
		r.words.Has("how many") && len(q.statistics) > 0 && (len(q.measures) == 0 || !r.words.At(q.measures[0][0].start-1).Is("many", "total")) {
		q.isMixed = true
	}
	r.implyQuantity(&q)
	r.implyStatistic(&q)
	return q
}

// takeMeasure takes a column of numbers. "The star rating" is one measure, and "the cost of returns" is not two.
func (r *reader) takeMeasure(q *question, m mention) {
	if len(q.measures) > 0 {
		last := q.measures[len(q.measures)-1][0]
		switch {
		case r.words[last.end:m.start].Has("and|,|&|?|;"):
		case slices.Equal(last.columns, m.columns):
			return
		default:
			q.unknown = append(q.unknown, r.words[last.end:m.end]...)
		}
	}
	q.measures = append(q.measures, []mention{m})
}

// isMeasureNoun spots a word that adds nothing to the measure before it: "the VAT amount", "the math score".
func (r *reader) isMeasureNoun(i int, q question) bool {
	if len(q.measures) == 0 || !r.words[i].In(measureNouns) {
		return false
	}
	last := q.measures[len(q.measures)-1][0]
	mayBeGrade := all(last.columns, func(c int) bool { return !r.isAdditive(c) && !r.isRate(c) })
	return last.end == i && (mayBeGrade || r.words[i].Is("amount", "amounts", "figure", "figures"))
}

// takeSubject takes a column that is only named, as the region is in "which region sold the most".
func (r *reader) takeSubject(q *question, m mention) {
	words, isRecord := r.words[m.start:m.end], slices.ContainsFunc(m.columns, r.isRecord)
	if !r.isSubject(m, *q) && !r.isGroupedLater(m) {
		q.unknown = append(q.unknown, words...)
	}
	if isRecord {
		q.record = words.Last()
	}
	isSecond := len(r.ofKind(q.subject, label)) > 0 && len(q.statistics) > 0 && r.words.Opens("which|what") && !slices.Equal(q.subject, m.columns)
	if !isSecond {
		q.subject = m.columns
	} else if !isRecord && !words[0].Is("items") { // "Which agent has the most customers."
		q.unknown = append(q.unknown, words...)
	}
}

// isPartOfQuestion says whether a word that names no column and no statistic can be left out with no loss.
func (r *reader) isPartOfQuestion(i int, q question) bool {
	switch t := r.words[i]; {
	case r.countsRows && r.isCountedAt(i), t.In(recorded) && !r.words.At(i+1).Is("in", "on", "out", "off", "as"), t.In(people) && r.isOfPeople(), t.Is("transactions") && len(r.dated()) > 0 && r.isCountedAt(i),
		t.Is("hold") && slices.ContainsFunc(r.tested, r.isOfCoins), t.Is("which") && i == 0, t.Is("column") && len(r.Columns) == 1,
		t.Is("value", "values") && len(q.statistics) > 0 && r.isValueOf(i, q):
		return true
	case t.In(filler) && len(t.Raw) > 1 && t.IsCapitals() && r.isMeantAsValue(i): // "IT", "US"
		return false
	}
	return r.isIgnorable(i)
}

// distinctAt reads the column of "how many cities" or "how many different city", whose values are counted and not its rows.
func (r *reader) distinctAt(i int) (mention, bool) {
	at, isSaid := r.words.Match(i, "different|distinct|unique")
	m := r.columnAt(at)
	if named := r.where(r.isOfPersons); len(named) == 1 && len(m.columns) == 0 && r.words.At(at).Is("people") && !r.isUnique(named[0]) {
		return mention{end: at + 1, columns: named}, true
	}
	labels, last := r.ofKind(m.columns, label), r.words.At(m.end-1)
	if len(labels) != 1 {
		return m, false
	}
	isPlural := last.Kind == lex.Word && strings.HasSuffix(last.Text, "s")
	return mention{end: m.end, columns: labels}, isSaid || isPlural && !r.words.At(i).In(rowNouns) && !slices.Contains(r.tested, m.columns[0])
}

// isSubject says that a column's name only tells what the rows are, or which one is wanted. In "how many have shipped"
// it tells which rows, and must not be passed over.
func (r *reader) isSubject(m mention, q question) bool {
	last, isCount := r.words[m.end-1], q.isCount || q.isShare
	switch {
	case m.isExplicit, slices.ContainsFunc(m.columns, func(c int) bool { return slices.Contains(r.tested, c) }):
		return true
	case isParticiple(last), len(m.columns) == 1 && r.isFlag(m.columns[0]):
		return false
	case q.subject == nil && (r.words.At(m.start-1).Is("which", "what") || isCount && r.words.Opens(whichCues...)):
		return true
	case len(q.statistics) == 1 && q.statistics[0].pick != nil && len(q.measures) == 1 && q.measures[0][0].end == m.start:
		return len(r.ofKind(m.columns, label, prose)) > 0 // "The cheapest product."
	case len(q.statistics) == 1 && q.statistics[0].pick != nil && len(q.measures) == 0 && r.words.At(m.end).Is("by") && r.isMeasureAt(m.end+1):
		return len(r.ofKind(m.columns, label, prose)) > 0 // "The best product by revenue."
	case isCount:
		return (r.isCountedAt(m.start) || r.words.At(m.start-1).In(rowNouns)) && (slices.ContainsFunc(m.columns, r.isRowsColumn) || last.Is("items"))
	}
	return slices.ContainsFunc(m.columns, r.isRowsColumn) || last.Is("items") || len(q.measures) == 0 && len(r.ofKind(m.columns, empty)) > 0
}

// isGroupedLater spots "the average rating of products, by product".
func (r *reader) isGroupedLater(m mention) bool {
	_, after, ok := r.words[m.end:].Find("by")
	return ok && r.words.At(m.start-1).Is("of", "the") && slices.Equal(r.columnAt(m.end+after).columns, m.columns)
}

// isValueOf says that "value" is no measure of its own: "the highest value", "the highest value of price", "the stock value".
func (r *reader) isValueOf(i int, q question) bool {
	if after, ok := r.words.Match(i+1, "of|in the?"); ok && r.isMeasureAt(after) || len(q.measures) == 0 {
		return true
	}
	return slices.ContainsFunc(q.measures[0][0].columns, r.isQuantity)
}

// isCountedAt says whether a word stands where a count names what it counts.
func (r *reader) isCountedAt(i int) bool {
	for r.words.At(i-1).Is("of", "the", "these", "my", "our", "all") {
		i--
	}
	return r.words.At(i-1).Is("many", "much", "count", "number", "%", "percent", "percentage", "share", "fraction", "proportion")
}

// isRowsName says that a count names a column of numbers only for its rows, as in "how many ratings are from Oslo".
func (r *reader) isRowsName(measures [][]mention) bool {
	m := measures[0][0]
	isCounted := r.isCountedAt(m.start) && r.words[m.end-1].Is("ratings", "scores", "grades", "debits", "credits", "payments")
	return len(measures) == 1 && len(m.columns) == 1 && (isCounted || slices.Contains(r.tested, m.columns[0]))
}

// isRecord says that a column has a number, a code or a text for each row, so that its name is also a word for the rows.
func (s source) isRecord(column int) bool {
	return s.isIdentifier(column) || s.profiles[column].kind == prose ||
		records[s.profiles[column].key] && !s.isNamed(column, "customer employee store account") && s.isUnique(column)
}

func (r *reader) isMeasureAt(i int) bool {
	return slices.ContainsFunc(r.ofKind(r.columnAt(i).columns, number), func(c int) bool { return !r.isIdentifier(c) })
}

func (r *reader) isTallyAt(i int) bool {
	return r.isMeasureAt(i) && slices.ContainsFunc(r.columnAt(i).columns, r.isTally)
}

// isMoreBetter says that the request names a column in which the best is the highest. The best time or price is not.
func (r *reader) isMoreBetter() bool {
	for i := range r.words {
		if columns := r.columnAt(i).columns; r.isMeasureAt(i) {
			return all(columns, func(c int) bool {
				return r.isGrade(c) || r.isNamed(c, "revenue sales profit") && !r.isNamed(c, "price cost")
			})
		}
	}
	return false
}
