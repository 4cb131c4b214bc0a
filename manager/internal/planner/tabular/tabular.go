// Package tabular plans requests about the rows of a table or a list.
//
// It finds the table (source.go), and takes the conditions on rows out of the request (conditions.go). What is left asks
// for a figure over the rows (aggregate.go), for the worth of holdings (holdings.go), or for a job on each row, which package
// rules plans with a sentinel for the cell (jobs.go). A word that none of them uses declines the request (ignorable.go).
package tabular

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"souk/internal/model/capability"
	"souk/internal/platform/document"
	"souk/internal/platform/plaintext"
	"souk/manager/internal/plan"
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
		words := lex.Scan(s.instruction)
		isAboutRows := words.Has(rowCues...) || words.Has(countCues...) || hasStatistic(words) || words.Has("portfolio|sentiment")
		return declined(fmt.Sprintf("The table cannot be read: %v.", s.err)), isAboutRows && !s.isPasted
	}
	planned, doubt := s.read(request, s.instruction)
	if doubt != nil && (len(doubt.answers) == 0 || doubt.isPartial) {
		if both, ok := s.planBoth(request); ok {
			return both, true
		}
	}
	switch {
	case doubt == nil && len(planned.Steps) == 0 && s.wouldBeSummarized(request):
		return s.refuseSummary(request), true
	case doubt == nil && len(planned.Steps) == 0 && s.wouldBeResearched(request):
		return declined(fmt.Sprintf(`souk cannot answer that from the table. Name one of its columns: %s. To look outside it, start with "research".`,
			s.names(s.all()))), true
	case doubt == nil && len(planned.Steps) == 0, doubt != nil && s.IsList && (len(doubt.answers) == 0 || doubt.isPartial) && !doubt.isSure:
		return plan.Plan{}, false
	case doubt != nil && (len(doubt.answers) == 0 || doubt.isPartial) && isOnlyFigures(rules.Plan(request)):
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
	if len(questions) < 2 || lex.Scan(questions[1]).Has("their|them|those|these|its|it|that") {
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
	first.Notes = plan.AddNotes(first.Notes, second.Notes...)
	return first, true
}

// wouldBeSummarized spots a request for a summary of a whole file of rows, which would be some of its raw lines.
func (s source) wouldBeSummarized(request plan.Request) bool {
	isRows := len(s.Columns) > 1 && len(request.Files) > 0 && !slices.ContainsFunc(request.Files, func(f plan.File) bool { return f.Kind != document.Table })
	return isRows && request.Capability == "" && !strings.Contains(request.Query, "://") && slices.ContainsFunc(rules.Plan(request).Steps, func(step plan.Step) bool {
		return step.Capability == capability.Summarize && len(step.Needs) == 0
	})
}

// wouldBeResearched spots a question such as "what is still outstanding?", which the rules would take for a topic to look up.
func (s source) wouldBeResearched(request plan.Request) bool {
	words := lex.Scan(s.instruction)
	return len(s.Columns) > 1 && request.Capability == "" && words.Opens("what|which|who|where|when|why|how") && !words.Has("research|news|headlines") &&
		slices.ContainsFunc(rules.Plan(request).Steps, func(step plan.Step) bool { return step.Capability == capability.Research })
}

func (s source) refuseSummary(request plan.Request) plan.Plan {
	planned := declined(fmt.Sprintf("This is a table of %s, and no text to summarize. Ask for a figure, or for a summary of one column. The columns are %s.",
		plaintext.Count(len(s.Rows), "row"), s.names(s.all())))
	for _, column := range slices.Concat(s.columnsOf(prose), s.measures()) {
		text := "The average, lowest and highest of the " + s.quotedName(column) + " column"
		if s.profiles[column].kind == prose {
			text = "Summarize the " + s.quotedName(column) + " column"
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
