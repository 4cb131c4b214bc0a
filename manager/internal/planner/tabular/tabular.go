// Package tabular plans requests about the rows of a table or a list.
//
// It finds the table (source.go), and takes the conditions on rows out of the request (conditions.go). What is left asks
// for a figure over the rows (aggregate.go), for the worth of holdings (holdings.go), or for a job on each row, which package
// rules plans with a stand-in for the cell (jobs.go). A word that none of them uses declines the request (idle.go).
package tabular

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"souk/internal/model/capability"
	"souk/internal/platform/document"
	"souk/internal/platform/plaintext"
	"souk/internal/platform/table"
	"souk/manager/internal/plan"
	"souk/manager/internal/planner/gate"
	"souk/manager/internal/planner/lex"
	"souk/manager/internal/planner/rules"
)

const (
	maxSuggestions = 5
	// maxWords bounds the work on a request.
	maxWords = 120
	// maxQuestions is how many answers one suggestion may add to a request.
	maxQuestions = 2
)

// Plan reads a request about a table. It gives false if there is no table, or the request is not about its rows.
func Plan(request plan.Request) (plan.Plan, bool) {
	if sheets := sheetsOf(request); len(sheets) > 1 {
		return planSheets(request, sheets)
	}
	return planSources(request)
}

func planSources(request plan.Request) (plan.Plan, bool) {
	for _, from := range sourcesOf(request) {
		if planned, ok := from.plan(request); ok {
			return planned, true
		}
	}
	return plan.Plan{}, false
}

func (s source) plan(request plan.Request) (plan.Plan, bool) {
	if s.err != nil {
		words := lex.Scan(s.instruction, lex.Speller{})
		isAboutRows := words.Has(rowCues...) || words.Has(countCues...) || hasStatistic(words) || words.Has("portfolio|sentiment")
		return declined(fmt.Sprintf("The table cannot be read: %v.", s.err)), isAboutRows && !s.isPasted
	}
	r := newReader(request, s, s.instruction)
	planned, doubt := r.read()
	if doubt != nil && len(doubt.answers) == 0 {
		if both, ok := s.planBoth(request); ok {
			return both, true
		}
	}
	switch {
	case doubt == nil && len(planned.Steps) == 0 && s.wouldBeSummarized(request):
		return s.refuseSummary(request), true
	case doubt == nil && len(planned.Steps) == 0, doubt != nil && s.IsList && len(doubt.answers) == 0 && !doubt.isSure:
		return plan.Plan{}, false
	case doubt != nil && len(doubt.answers) == 0 && isOnlyFigures(rules.Plan(request)):
		return plan.Plan{}, false // As in "split $90 between 3 people, how much each".
	case doubt != nil:
		planned = declined(doubt.question)
		planned.Suggestions = s.suggestions(request, s.instruction, "", doubt, maxQuestions)
	}
	return planned, true
}

// nextQuestion stands between two questions.
var nextQuestion = regexp.MustCompile(`(?i)[,;?]? and (?:also )?`)

// planBoth reads a count and another question, each on its own. Figures join in one plan, but jobs for each row must be a plan of their own.
func (s source) planBoth(request plan.Request) (both plan.Plan, ok bool) {
	questions := nextQuestion.Split(s.instruction, 2)
	if len(questions) < 2 || lex.Scan(questions[1], lex.Speller{}).Has("their|them|those|these|its|it|that") {
		return both, false
	}
	first, _ := newReader(request, s, questions[0]).read()
	second, _ := newReader(request, s, questions[1]).read()
	switch {
	case len(first.Steps) == 0 || len(second.Steps) == 0, !strings.Contains(strings.ToLower(s.instruction), "how many"):
		return both, false
	case len(first.Figures) == 0 || len(second.Figures) == 0 || second.BudgetCap != first.BudgetCap || len(first.Steps)+len(second.Steps) > plan.MaxSteps:
		both = declined("That is two questions about the table. Ask one, and then follow it up with the other.")
		both.Suggestions = []plan.Suggestion{{Text: questions[0], Query: s.query(questions[0])}, {Text: questions[1], Query: s.query(questions[1])}}
		return both, true
	}
	for i, step := range second.Steps {
		step.ID = plan.StepID(len(first.Steps))
		second.Figures[i].Step = step.ID
		first.Steps, first.Figures = append(first.Steps, step), append(first.Figures, second.Figures[i])
	}
	for _, note := range second.Notes {
		if !slices.Contains(first.Notes, note) {
			first.Notes = append(first.Notes, note)
		}
	}
	return first, true
}

// wouldBeSummarized spots a request for a summary of a whole file of rows, which would be some of its raw lines.
func (s source) wouldBeSummarized(request plan.Request) bool {
	isRows := len(s.Columns) > 1 && len(request.Files) > 0 && !slices.ContainsFunc(request.Files, func(f plan.File) bool { return f.Kind != document.Table })
	return isRows && request.Capability == "" && !strings.Contains(request.Query, "://") && slices.ContainsFunc(rules.Plan(request).Steps, func(step plan.Step) bool {
		return step.Capability == capability.Summarize && len(step.Needs) == 0
	})
}

func (s source) refuseSummary(request plan.Request) plan.Plan {
	planned := declined(fmt.Sprintf("This is a table of %s, and no text to summarize. Ask for a figure, or for a summary of one column. The columns are %s.",
		plaintext.Count(len(s.Rows), "row"), s.names(s.all())))
	for _, column := range slices.Concat(s.ofKind(s.all(), prose), s.measures()) {
		text := `The average, lowest and highest of the "` + plainName(s.Columns[column]) + `" column`
		if s.profiles[column].kind == prose {
			text = `Summarize the "` + plainName(s.Columns[column]) + `" column`
		}
		if ready, _ := newReader(request, s, text).read(); len(ready.Steps) > 0 {
			planned.Suggestions = append(planned.Suggestions, plan.Suggestion{Text: text, Query: text})
		}
		if len(planned.Suggestions) == maxSuggestions {
			break
		}
	}
	return planned
}

// isOnlyFigures says that the grammar of quantities has read a whole request, which then needs no table.
func isOnlyFigures(p plan.Plan) bool {
	return len(p.Steps) > 0 && !p.Partial && len(p.Figures) > 0 && !slices.ContainsFunc(p.Steps, func(step plan.Step) bool {
		return step.Capability != capability.Math && step.Capability != capability.Price
	})
}

func declined(why string) plan.Plan {
	return plan.Plan{Planner: plan.ByRules, Steps: []plan.Step{}, Declined: why}
}

// doubt is why a request about rows cannot be bought as it stands.
type doubt struct {
	question string
	// answers are phrases, any of which would settle it if it were added to the request.
	answers []string
	// isSure says that the request is about rows, even if the table is only a list and might be prose.
	isSure bool
}

func doubtf(format string, args ...any) *doubt {
	return &doubt{question: fmt.Sprintf(format, args...)}
}

// suggestions adds each answer to the request, and keeps those that then have a plan.
func (s source) suggestions(request plan.Request, instruction, given string, d *doubt, questions int) (ready []plan.Suggestion) {
	for _, answer := range d.answers {
		longer := strings.TrimRight(instruction, " .?!:") + ", " + answer
		text := strings.TrimPrefix(given+", "+answer, ", ")
		r := newReader(request, s, longer)
		if planned, next := r.read(); len(planned.Steps) > 0 {
			ready = append(ready, plan.Suggestion{Text: strings.ToUpper(text[:1]) + text[1:], Query: s.query(longer)})
		} else if next != nil && questions > 1 {
			ready = append(ready, s.suggestions(request, longer, text, next, questions-1)...)
		}
		if len(ready) >= maxSuggestions {
			return ready[:maxSuggestions]
		}
	}
	return ready
}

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
		source: from, request: request, words: lex.Scan(instruction, lex.Speller{}), notes: slices.Clone(from.Notes),
		kept: slices.Repeat([]bool{true}, len(from.Rows)),
	}
}

// read gives neither steps nor a doubt for a request that is not about the rows.
func (r *reader) read() (plan.Plan, *doubt) {
	if len(r.words) > maxWords || r.words.Count(lex.URL) > 0 || r.words.Has(otherParts...) {
		return plan.Plan{}, nil
	}
	words, budget := rules.TakeBudget(r.words)
	r.words = words
	r.takeOptions()
	r.spellOut()
	isCued := r.words.Has(rowCues...) || len(r.chosen) > 0
	isFigure := r.words.Has(countCues...) || r.words.Has(shareCues...) || r.words.Opens(whichCues...) || hasStatistic(r.words) ||
		!r.IsList && r.words.Has("how much")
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
	for _, read := range []func(bool) (plan.Plan, *doubt){r.readHoldings, r.readLabels, r.readAggregate, r.readJobs} {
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
	if text := fmt.Sprintf(format, args...); !slices.Contains(r.notes, text) {
		r.notes = append(r.notes, text)
	}
}

// unused is the doubt about words that are left over.
func (r *reader) unused(words lex.Tokens) *doubt {
	return doubtf(`souk has no way to use %s on the rows. It can keep rows by a column, as in "where %s is …", or by their place, `+
		`as in "the first 10 rows". The columns are %s.`, gate.Quote(words), r.example(label, number), r.names(r.all()))
}

// example names a column of some kinds, or else the first, for a request that a refusal shows.
func (r *reader) example(kinds ...kind) string {
	fitting := slices.DeleteFunc(r.ofKind(r.all(), kinds...), r.isIdentifier)
	return plaintext.Line(plainName(r.Columns[preferred(fitting, r.all())[0]]), maxNameRunes)
}

// roleFor is the doubt about a role that has no worker.
func (r *reader) roleFor(name string) (plan.Role, *doubt) {
	role, listed := r.request.Role(name)
	if !listed {
		return role, &doubt{question: "No worker is listed for " + name + " right now.", isSure: true}
	}
	return role, nil
}
