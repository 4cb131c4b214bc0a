package tabular

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"souk/internal/platform/plaintext"
	"souk/internal/platform/table"
	"souk/manager/internal/plan"
	"souk/manager/internal/planner/lex"
	"souk/manager/internal/planner/rules"
)

// reader is one request, being read. Each part of it that is understood is cut from words.
type reader struct {
	source
	request plan.Request
	words   lex.Tokens

	// mark is the decimal mark that the request gave, and chosen the columns that it said to use and that are not yet used.
	mark   table.Mark
	chosen []int
	// dayOrder is the place in dayOrders of the phrase that the request has, or 0.
	dayOrder int
	// countsRows and perGroup are the request's answers, if it has countingRows or one of perGroups.
	countsRows bool
	perGroup   string
	// isLastTry has the request read as a question about the rows, though no word says that it is one.
	isLastTry bool
	// kept says of each row whether the request's conditions keep it, and conditions words them.
	kept       []bool
	conditions []string
	notes      []string
	// tested are the columns of the conditions, and countedValues those whose value is what is counted: "how many chairs".
	tested, countedValues []int
	// base marks the rows that a share is of, and baseConditions counts the conditions that choose them.
	base           []bool
	baseConditions int
	// relaxed is what relaxedRoles gives.
	relaxed []plan.Role
}

func newReader(request plan.Request, from source, instruction string) *reader {
	return &reader{
		source: from, request: request, words: lex.Scan(instruction), notes: slices.Clone(from.Notes),
		kept: slices.Repeat([]bool{true}, len(from.Rows)),
	}
}

// read gives neither steps nor a doubt for a request that is not about the rows. One that asks for no job and no statistic,
// such as "the budget for IT", may still be for a figure.
func (s source) read(request plan.Request, instruction string) (plan.Plan, *doubt) {
	planned, d := newReader(request, s, instruction).read()
	if len(planned.Steps) > 0 || d != nil && (d.isSure || len(d.answers) > 0) || s.IsList {
		return planned, d
	}
	r := newReader(request, s, instruction)
	r.isLastTry = true
	last, lastDoubt := r.read()
	isRead := len(last.Steps) > 0 || lastDoubt != nil && len(lastDoubt.answers) > 0 && !lastDoubt.isPartial
	isOfOther := sync.OnceValue(func() bool { return len(rules.Plan(request).Steps) > 0 })
	switch {
	case isRead && (d != nil || len(r.tested) > 0 && !slices.ContainsFunc(r.tested, r.isOfCoins) || !isOfOther()):
		return last, lastDoubt
	case d == nil && lastDoubt != nil && r.namesTable() && !isOfOther():
		return last, lastDoubt
	}
	return planned, d
}

// namesTable says that the request names a column of numbers, or is a question with a column or a condition.
func (r *reader) namesTable() bool {
	isQuestion := r.words.Opens("what|which|who|how")
	for i := range r.words {
		if r.isMeasureAt(i) || isQuestion && len(r.columnAt(i).columns) > 0 {
			return true
		}
	}
	return isQuestion && len(r.tested) > 0
}

func (r *reader) read() (plan.Plan, *doubt) {
	if len(r.words) > maxWords || r.words.Count(lex.URL) > 0 || r.words.Has(otherParts...) {
		return plan.Plan{}, nil
	}
	words, budget := rules.TakeBudget(r.words)
	r.words = words
	r.takeOptions()
	r.spellOut()
	if d := r.takeWho(); d != nil {
		return plan.Plan{}, d
	}
	isCued := r.words.Has(rowCues...) || len(r.chosen) > 0
	isFigure := r.words.Has(countCues...) || r.words.Has(shareCues...) || r.words.Opens(whichCues...) || hasStatistic(r.words) ||
		!r.IsList && r.words.Has("how much") || r.isLastTry
	if !isCued && !isFigure && !r.words.Has(holdingCues...) && r.IsList && !r.isPlural() {
		return plan.Plan{}, nil
	}
	if len(r.Rows) == 0 && (isCued || isFigure || r.words.Has("sentiment|portfolio")) {
		return plan.Plan{}, doubtf("The table has a header, and no rows.")
	}
	d := r.takeConditions(isFigure)
	if d != nil && !isCued && !isFigure {
		return plan.Plan{}, nil
	}
	var planned plan.Plan
	readings := []func(bool) (plan.Plan, *doubt){r.readHoldings, r.readLabels, r.readAggregate, r.readJobs}
	if r.isLastTry {
		readings = readings[2:3]
	}
	for _, read := range readings {
		if d == nil && len(planned.Steps) == 0 {
			planned, d = read(isCued)
		}
	}
	if d != nil || len(planned.Steps) == 0 {
		return plan.Plan{}, d
	}
	if len(r.chosen) > 0 {
		return plan.Plan{}, doubtf("Nothing in the request has a use for the column %s.", r.name(r.chosen[0]))
	}
	planned.Planner, planned.BudgetCap, planned.Notes = plan.ByRules, budget, append(r.notes, planned.Notes...)
	planned.Table = cmp.Or(planned.Table, &plan.Table{})
	planned.Table.Columns, planned.Table.Rows, planned.Table.Cells, planned.Table.Separator = r.Columns, len(r.Rows), r.Rows, r.Separator
	for i := range planned.Steps {
		planned.Steps[i].Document = true
	}
	return planned, nil
}

// takeOptions takes the phrases that suggestions add.
func (r *reader) takeOptions() {
	if start, end, ok := r.words.Find(",? " + leavingOut); ok && r.words.At(end).Kind == lex.Quote {
		quote := r.words[end : end+1]
		r.cut(start, end+1)
		for _, word := range lex.Scan(quote[0].Text) {
			if at := r.words.Index(lex.Set{word.Text: true}); at >= 0 {
				r.cut(at, at+1)
			}
		}
		r.note("The request is read without %q.", quote[0].Text)
	}
	if start, end, ok := r.words.Find(",? with|using? a? decimal comma|commas|point|points"); ok {
		if r.mark = table.Point; r.words[end-1].Is("comma", "commas") {
			r.mark = table.Comma
		}
		r.cut(start, end)
	}
	if start, end, ok := r.words.Find(",? " + countingRows); ok {
		r.countsRows = true
		r.cut(start, end)
	}
	for _, phrase := range perGroups {
		if start, end, ok := r.words.Find(",? " + phrase); ok {
			r.perGroup = phrase
			r.cut(start, end)
		}
	}
	for order, phrase := range dayOrders[1:] {
		if start, end, ok := r.words.Find(",? " + phrase); ok {
			r.dayOrder = order + 1
			r.cut(start, end)
		}
	}
	for i := 0; i < len(r.words); i++ {
		if after, ok := r.words.Match(i, ",? using|use the?"); ok {
			if m := r.columnAt(after); m.isExplicit && len(m.columns) == 1 {
				r.chosen = append(r.chosen, m.columns[0])
				r.cut(i, m.end)
				i--
			}
		}
	}
}

func (r *reader) cut(start, end int) {
	r.words = r.words.Replace(start, end)
}

func (r *reader) note(format string, args ...any) {
	r.notes = plan.AddNotes(r.notes, fmt.Sprintf(format, args...))
}

// leavingOut opens the answer by which the user, and never the planner, says that some words choose no rows.
const leavingOut = "with no regard to"

// unused is the doubt about words that are left over. It offers to go without a verb, as in "how many calories did I burn".
func (r *reader) unused(words lex.Tokens) *doubt {
	d := doubtf(`souk has no way to use %s on the rows. It can keep rows by a column, as in "where %s is …", or by their place, `+
		`as in "the first 10 rows". The columns are %s.`, words.Quoted(), r.example(label, number), r.names(r.all()))
	d.isPartial = true
	at := slices.Index(r.words, words[0])
	isVerb := at > 0 && (r.words[:at].Has("did|do|does") && !r.words[at-1].In(determiners, connectives) || r.words.Opens("which") && r.columnAt(1).end == at)
	if t := words[0]; len(words) == 1 && isVerb && t.Kind == lex.Word && !t.IsCapitalized() && !t.In(limiters, rowNouns) {
		d.answers = []string{leavingOut + " " + words.Quoted()}
	}
	return d
}

// example names a column of some kinds, or else the first, for a request that a refusal shows.
func (r *reader) example(kinds ...kind) string {
	fitting := slices.DeleteFunc(r.columnsOf(kinds...), r.isIdentifier)
	return plaintext.Line(plainName(r.Columns[preferred(fitting, r.all())[0]]), maxNameRunes)
}

// roleFor finds a role, or says that it has no worker.
func (r *reader) roleFor(name string) (plan.Role, *doubt) {
	role, listed := r.request.Role(name)
	if !listed {
		return role, sureDoubtf("No worker is listed for %s right now.", name)
	}
	return role, nil
}
