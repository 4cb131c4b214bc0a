package tabular

import (
	"math/big"
	"regexp"
	"slices"
	"strings"

	"souk/internal/platform/plaintext"
	"souk/manager/internal/planner/lex"
)

// maxValueTokens bounds a cell's value that is typed without quotation marks.
const maxValueTokens = 6

// condition keeps some rows.
type condition struct {
	start, end int
	column     int
	// isEquality marks one that another value of its column can join: "in Oslo or Bergen".
	isEquality bool
	// holds has an entry for each row, and unknown lists those whose cell could not be compared.
	holds   []bool
	unknown []int
	// negated is set if "not" keeps fewer than all other rows: a "maybe" is no "no".
	negated []bool
}

var (
	relations = []struct {
		phrases  []string
		relation relation
	}{
		{[]string{"> =", "≥", "at least", "no|not less|lower|fewer than", "since", "greater|more than or equal to"}, greater | equal},
		{[]string{"< =", "≤", "at most", "no|not more|higher than", "up to", "until", "less than or equal to"}, less | equal},
		{[]string{">", "above|over|after|exceeds", "more|greater|higher|larger|later than"}, greater},
		{[]string{"<", "below|under|before", "less|lower|fewer|smaller|earlier than"}, less},
		{[]string{"! =", "≠", "not equal? to?", "other than"}, less | greater},
		{[]string{"= =?", "equals|equal to?", "exactly"}, equal},
	}
	signs     = map[string]relation{"negative": less, "positive": greater}
	negations = []string{"except|excluding|exclude|without|skip|skipping|ignore|ignoring|not|non yet? been? for|in|from? the?", "other than", "apart from"}
	// oldest is beyond any age that "people over …" may mean.
	oldest = big.NewRat(100, 1)
	yearIn = regexp.MustCompile(`\b(19|20)\d\d\b`)
	isoDay = regexp.MustCompile(`^\d{4}-\d\d-\d\d`)
)

// opposite gives the rows that are kept if a negation leads the condition. A row with nothing to compare is not known to
// be "not above 5", but "except above 5" is no reason to leave it out.
func (c condition) opposite(negation lex.Token) []bool {
	if c.negated != nil && !negation.Is("except", "excluding", "exclude") {
		return c.negated
	}
	rows := make([]bool, len(c.holds))
	for row, holds := range c.holds {
		rows[row] = !holds
	}
	for _, row := range c.unknown {
		rows[row] = !negation.Is("not", "non")
	}
	return rows
}

// takeConditions narrows the rows by each condition that it can read. Any other stays in the request, and declines it.
func (r *reader) takeConditions(isFigure bool) *doubt {
	var found []condition
	for i := 0; i < len(r.words); i++ {
		c, d := r.conditionAt(i, isFigure, found)
		if d != nil {
			return d
		} else if c.holds == nil {
			if m := r.columnAt(i); len(m.columns) == 1 && r.profiles[m.columns[0]].kind == number {
				i = m.end - 1 // The year in "revenue in 2024" may be part of a column's name.
				for r.words[i].IsYear() && r.words.At(i+1).Is("and", "or", ",") && r.words.At(i+2).IsYear() {
					i += 2
				}
			}
			continue
		}
		if c.negated != nil && slices.Contains(r.tested, c.column) {
			return doubtf(`The request has two conditions on the column %s. Say "by %s" for a figure for each.`, r.name(c.column), plainName(r.Columns[c.column]))
		}
		if r.tested = append(r.tested, c.column); c.isEquality && r.profiles[c.column].kind == label && r.isCounted(c, found) && !r.isNounAt(c.end) &&
			(strings.HasSuffix(r.words[c.end-1].Text, "s") || r.isOfCoins(c.column) || r.isNamed(c.column, "item product")) {
			r.countedValues = append(r.countedValues, c.column)
		}
		if n := len(found) - 1; n >= 0 && r.continues(found[n], c) {
			for row := range c.holds {
				found[n].holds[row] = found[n].holds[row] || c.holds[row]
			}
			found[n].end = c.end
		} else {
			found = append(found, c)
		}
		i = c.end - 1
	}
	verb := r.shareVerb()
	for n, c := range slices.Backward(found) {
		from := 0
		if n > 0 {
			from = found[n-1].end
		}
		if rows := r.apply(c, from); c.end <= verb && found[len(found)-1].end > verb {
			if r.baseConditions++; r.base == nil {
				r.base = rows
			}
			intersect(r.base, rows)
		}
	}
	return r.takeRange()
}

// shareVerb finds the verb of "what percent of the chairs were shipped", before which the whole is named. It gives 0 for none.
func (r *reader) shareVerb() int {
	if _, end, ok := r.words.Find(shareCues...); ok {
		if at, _, ok := r.words[end:].Find("is|are|was|were|have|has|had"); ok {
			return end + at
		}
	}
	return 0
}

// isCounted says that a condition is the noun of "how many chairs", "how many shipped chairs" or "total chairs".
func (r *reader) isCounted(c condition, before []condition) bool {
	at := c.start
	for _, other := range slices.Backward(before) {
		if other.end == at {
			at = other.start
		}
	}
	return r.isCountedAt(at) || r.words.At(at-1).Is("total")
}

func (r *reader) continues(last, next condition) bool {
	end, _ := r.words.Match(last.end, ",? and|or? in|from|for?")
	return last.isEquality && next.isEquality && last.column == next.column && end >= next.start
}

// apply cuts a condition out, with the negation and the words that lead into it, back to a position. It gives the rows that fit it.
func (r *reader) apply(c condition, from int) []bool {
	isNegated := false
	for start := max(c.start-3, from); start < c.start && !isNegated; start++ {
		if end, _ := r.words.Match(start, negations...); end == c.start {
			isNegated, c.start = true, start
		}
	}
	words := r.words[c.start:c.end]
	if isNegated && words[0].Is("not") { // "Haven't" has no "not" as it was typed.
		words = slices.Concat(lex.Scan("not"), words[1:])
	}
	r.conditions = slices.Insert(r.conditions, 0, words.Quoted())
	if isNegated {
		c.holds = c.opposite(r.words[c.start])
	}
	if len(c.unknown) > 0 {
		outcome := "does not hold"
		if c.holds[c.unknown[0]] {
			outcome = "does not leave that out"
		}
		r.note("In %s, the column %s has nothing to compare, so %s %s.", plaintext.Count(len(c.unknown), "row"), r.name(c.column), r.conditions[0], outcome)
	}
	intersect(r.kept, c.holds)
	for start := max(c.start-3, from); start < c.start; start++ {
		if end, _ := r.words.Match(start, leads[r.profiles[c.column].kind]...); end == c.start && !r.words.At(start-1).Is("from", "in", "for", "of") {
			c.start = start
		}
	}
	// "The 2024 reviews" keeps its article and its noun, and "in the 2024 rows" goes whole.
	c.end, _ = r.words.Match(c.end, "rows|ones|entries|lines")
	if r.isNounAt(c.end) {
		if at, _, ok := r.words[from:c.start].Find("only|just"); ok {
			r.words = slices.Concat(r.words[:from+at], r.words[from+at+1:c.start], r.words[c.end:])
			return c.holds
		}
		r.cut(c.start, c.end)
		return c.holds
	}
	c.end, _ = r.words.Match(c.end, "only")
	for c.start > from && r.words[c.start-1].In(connectives) {
		c.start--
	}
	// So does "only the rows where …".
	if start, end, ok := r.words[from:c.start].Find("but? only|just for|on|in? the? rows|ones|those"); ok && from+end == c.start {
		c.start = from + start
	}
	r.cut(c.start, c.end)
	return c.holds
}

func intersect(rows, with []bool) {
	for row, holds := range with {
		rows[row] = rows[row] && holds
	}
}

func (r *reader) conditionAt(i int, isFigure bool, before []condition) (condition, *doubt) {
	if m := r.columnAt(i); len(m.columns) > 0 {
		if c, d := r.afterColumn(m); c.holds != nil || d != nil || r.words[i].IsYear() && m.end > i+1 {
			return c, d
		}
	}
	for _, read := range []func(int) (condition, *doubt){r.inPeriod, r.mentioning, r.againstColumn} {
		if c, d := read(i); c.holds != nil || d != nil {
			return c, d
		}
	}
	if c := r.flagAt(i); c.holds != nil && (isFigure || r.isNounAt(c.end)) {
		return c, nil
	}
	if c := r.presenceAt(i); c.holds != nil && isFigure && !r.IsList && !hasStatistic(r.words) {
		return c, nil
	}
	rel, at := r.relationAt(i)
	value, end := r.numberAt(at)
	isLed := r.words[:i].Has("only|just") || slices.ContainsFunc(before, func(c condition) bool { return c.end+2 >= i }) ||
		r.words.At(i-1).Is("for", "on", "except", "excluding", "about") || isFigure || r.words.At(i-1).Is("my", "our") && r.words.Has("worth")
	isBeforeNoun := r.isNounAt(end)
	if after, ok := r.words.Match(end, "or more|higher|less|lower|fewer"); ok && value != nil && rel == 0 && len(r.columnAt(after).columns) > 0 {
		if rel, end = less|equal, after; r.words[after-1].Is("more", "higher") { // "4 or more stars"
			rel = greater | equal
		}
	}
	if m := r.columnAt(end); value != nil && len(r.ofKind(m.columns, number)) == 1 && (rel != 0 || isLed || r.words.At(i-1).Is("with", "each", "the")) {
		return r.compare(i, m.end, r.ofKind(m.columns, number)[0], rel, value) // "at least 4 stars"
	}
	if after, ok := r.words.Match(end, "in|for|on"); ok && value != nil && rel != 0 && !r.words.At(at).IsYear() {
		if m := r.columnAt(after); len(m.columns) == 1 && r.isMeasureAt(after) {
			return r.compare(i, m.end, m.columns[0], rel, value) // "below 60 in math"
		}
	}
	dated := r.where(func(c int) bool {
		return r.profiles[c].kind == date || r.profiles[c].kind == number && r.isNamed(c, "year")
	})
	if value != nil && len(dated) > 0 && r.words.At(at).IsYear() && (rel != 0 || isLed || isBeforeNoun || r.words.At(i-1).Is("in", "from", "of", "during")) {
		column, d := r.chooseDate(i, dated)
		if d != nil {
			return condition{}, d
		}
		return r.compareDates(i, at, column, rel)
	}
	if value != nil && len(dated) == 0 && len(r.dated()) > 0 && r.words.At(at).IsYear() && r.words.At(at-1).Is("in", "before", "after", "since", "until", "from") {
		return condition{}, r.serialDates(r.dated()[0])
	}
	if value != nil && rel != 0 && isFigure && len(r.Columns) == 1 && r.profiles[0].kind == number {
		return r.compare(i, end, 0, rel, value) // "how many are above 3"
	}
	if ages := r.ofKind(r.named("age"), number); value != nil && len(ages) == 1 && rel != 0 && r.words[i].Is("over", "under") && end == at+1 && !isBeforeNoun &&
		value.Cmp(oldest) < 0 && r.words[:i].Trim(lex.Words("who are is")).Last().In(people) {
		r.note("%s is taken to be about the column %s.", r.words[i:end].Quoted(), r.name(ages[0]))
		return r.compare(i, end, ages[0], rel, value) // "people under 35"
	}
	isOfMoney := r.words.At(at).Is("$", "€", "£") || r.words[:i].Has("earn|earns|spent")
	if value != nil && rel != 0 && !r.IsList && len(r.measures()) > 0 && (isOfMoney && isFigure || r.words.Has(countCues...)) &&
		!isBeforeNoun && !r.words.At(at).IsYear() && r.words[i:at].Has("over|above|under|below|least|most|more|less|>|<") && !r.words[at:end].Has("%") {
		return r.compareUnnamed(i, end, isOfMoney, rel, value)
	}
	return r.bareValue(i, isLed)
}

// afterColumn reads "rating is above 3", "city is Oslo" and "comment mentions 'late'".
func (r *reader) afterColumn(m mention) (condition, *doubt) {
	linked, _ := r.words.Match(m.end, "that|which? is|are|was|were|of|:")
	rel, at := r.relationAt(linked)
	isLed := r.words[:m.start].Has("where|whose|with|have|has|only|if|when|how|which")
	column := preferred(r.ofKind(m.columns, number, date), m.columns)[0]
	switch value, end := r.numberAt(at); {
	case r.profiles[column].kind == number && !r.isNamed(column, "year") && r.words[linked:at].Has("before|after|since|until|earlier|later"):
	case len(m.columns) > 1 && len(r.ofKind(m.columns, number, date)) != 1:
	case r.profiles[column].kind == number && r.isIdentifier(column) && !m.isExplicit && !r.words[m.start:m.end].Has("id|ids|no|nr|number|numbers") &&
		(rel != 0 || strings.HasSuffix(r.words[m.end-1].Text, "s")): // "Orders over 200" is not about their numbers.
	case r.profiles[column].kind == date && value != nil:
		at, _ = r.words.Match(at, "in")
		return r.compareDates(m.start, at, column, rel)
	case r.profiles[column].kind == number && value != nil && (isLed || rel != 0 || r.words[m.start].Is("rated")):
		return r.compare(m.start, end, column, rel, value)
	case r.profiles[column].kind == number && rel == 0 && r.words.At(at).Is("negative", "positive"):
		return r.compare(m.start, at+1, column, signs[r.words[at].Text], new(big.Rat))
	case r.profiles[column].kind == number && rel == 0 && r.words.At(at).Is("between"):
		return r.compareBetween(m.start, at+1, column)
	}
	isNegated := rel == less|greater
	if len(m.columns) > 1 || rel != 0 && !isNegated && rel != equal {
		return condition{}, nil
	}
	if r.words.At(at).Is("empty", "blank", "missing") {
		return r.test(m.start, at+1, column, func(cell string) bool { return (cell == "") != isNegated }), nil
	}
	if word, end := r.mentionedAt(m.end); word != "" {
		start := m.start
		if !r.words.At(m.start-1).Is("where", "whose") {
			start = m.end // "Reviews that mention …" also says which column the job is for.
		}
		if r.isRecord(column) && r.profiles[column].kind != prose {
			return condition{}, nil // "Tickets that mention …" is not about their numbers.
		}
		return r.test(start, end, column, func(cell string) bool { return strings.Contains(strings.ToLower(cell), word) }), nil
	}
	value, end := r.valueAt(at, column)
	if end == at || at == m.end && !isLed && r.profiles[column].kind != label {
		return condition{}, nil
	}
	c := r.test(m.start, end, column, func(cell string) bool { return isValue(cell, value) != isNegated })
	c.isEquality = !isNegated
	return c, nil
}

// mentionedAt reads "that mention delivery", and gives the word in lower case.
func (r *reader) mentionedAt(i int) (word string, end int) {
	at, ok := r.words.Match(i, "that|which? contains|contain|containing|mentions|mention|mentioning|includes the? word?", "including the word")
	if r.words.At(i).Is("including") && r.words.At(i+1).Kind == lex.Quote { // "Staff including Tom" are not only Tom.
		at, ok = i+1, true
	}
	if t := r.words.At(at); ok && (t.Kind == lex.Quote || t.Kind == lex.Word && !t.In(filler)) {
		return strings.ToLower(lex.Tokens{t}.Name()), at + 1
	}
	return "", i
}

// mentioning reads "mention delivery" where no column stands before it.
func (r *reader) mentioning(i int) (condition, *doubt) {
	word, end := r.mentionedAt(i)
	if word == "" || r.IsList || !r.words[i:end].Has("mention|mentions|mentioning") {
		return condition{}, nil
	}
	column, d := r.choose("the texts to search", r.columnsOf(prose), r.columnsOf(prose, label)...)
	if d != nil {
		return condition{}, d
	}
	r.note("Only the column %s is searched.", r.name(column))
	return r.test(i, end, column, func(cell string) bool { return strings.Contains(strings.ToLower(cell), word) }), nil
}

func (r *reader) test(start, end, column int, holds func(cell string) bool) condition {
	c := condition{start: start, end: end, column: column, holds: make([]bool, len(r.Rows))}
	for i, row := range r.Rows {
		c.holds[i] = holds(row[column])
	}
	return c
}

// keptCount counts the rows that the conditions keep, and says so in a note.
func (r *reader) keptCount() (int, *doubt) {
	count := countOf(r.kept)
	switch conditions := strings.Join(r.conditions, " and "); {
	case count == 0:
		return 0, sureDoubtf("No row fits %s.", conditions)
	case conditions != "":
		r.note("%d of the %s fit %s, and the others are left out.", count, plaintext.Count(len(r.Rows), "row"), conditions)
	}
	return count, nil
}

func countOf(flags []bool) (count int) {
	for _, flag := range flags {
		if flag {
			count++
		}
	}
	return count
}
